"""Heat maps as one HTML page."""

from collections.abc import Iterable, Iterator
from html import escape

from keras_uncertainty.explain.document import html_document
from keras_uncertainty.explain.heat import HeatMap, HeatRow, intensity

_STYLE = """
section { display: grid; grid-template-columns: 13rem 1fr; gap: .7rem 1rem; align-items: center; }
section > * { margin: 0; min-width: 0; overflow-wrap: anywhere; }
section p { font-size: 1.1rem; line-height: 1.8; white-space: pre-wrap; }
mark { color: inherit; border-radius: 3px; padding: .15em 0; }
@media (max-width: 40rem) { section { grid-template-columns: 1fr; } }
"""


def render_page(maps: Iterable[HeatMap]) -> str:
    """Return a self-contained page with a section for each sentence."""
    scale = " ".join(_mark(f"\u00a0{weight}\u00a0", weight) for weight in (0.01, 0.1, 0.3, 0.6, 1))
    sections = (f"<section>{''.join(map(_row, heat.rows))}</section>" for heat in maps)
    legend = f"<p>Weight of a word: {scale}<small>Point at a word to see its own.</small></p>"
    return html_document("Where the models look", "\n".join([legend, *sections]), _STYLE)


def _row(row: HeatRow) -> str:
    words = "".join(_words(row))
    lines = (*row.cue_lines(), *row.match_lines())
    cues = "".join(f"<small>{escape(line)}</small>" for line in lines)
    return (
        f"<div><b>{escape(row.mechanism)}</b>"
        f"<small>{escape(row.model)}</small><small>{escape(row.verdict)}</small></div>"
        f'<p dir="auto">{words}{cues}</p>'
    )


def _words(row: HeatRow) -> Iterator[str]:
    """Yield the sentence's markup. Pointing at a word shows its weight, and any cue it matches."""
    notes = {m.token.end: f', matches "{m.cue}", {m.similarity:.2f}' for m in row.matches[::-1]}
    end = 0
    for text, weight in row.pieces():
        end += len(text)
        yield escape(text) if weight is None else _mark(text, weight, notes.get(end, ""))


def _mark(text: str, weight: float, note: str = "") -> str:
    colour = f"rgb(var(--heat) / {intensity(weight):.2f})"
    title = escape(f"{weight:.3f}{note}")
    return f'<mark style="background: {colour}" title="{title}">{escape(text)}</mark>'

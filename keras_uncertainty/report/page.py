"""The report as one HTML page, which loads nothing from elsewhere."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import groupby
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from keras_uncertainty.escaping import printable
from keras_uncertainty.report.contents import DocumentReport, Report
from keras_uncertainty.report.marking import (
    KNOWN_KINDS,
    Mark,
    kind_tag,
    marked_sentence,
    marks_of,
    marks_style,
)
from keras_uncertainty.report.tables import TOP_CUES
from keras_uncertainty.spans import HEDGE, NEGATION

#: The most documents in the table, and the most skipped files and records that are named.
MAX_ROWS = 5_000
MAX_SKIPPED = 100
#: The table shows this many rows until the reader asks for all.
_FIRST_ROWS = 50
#: The browser lays out text in parts of this many sentences, and only those that are in sight.
_PART = 100


class _Paragraph(NamedTuple):
    """`place` is the page or the row that it starts, if it starts one."""

    role: str
    place: str | None
    sentences: list[Markup]


class _Kind(NamedTuple):
    name: str
    tag: str
    cues: int
    counts: bool


def render_page(report: Report) -> str:
    """Return the page. It is whole without its script, which adds sorting, filters and keys."""
    return page_template(str(_resource("page.html"))).render(page_values(report))


def page_template(source: str) -> jinja2.Template:
    """Return a template that escapes users' text, and that may extend `page.html`."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: str(_resource(name))),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment.from_string(source)


def page_values(report: Report) -> dict[str, Any]:
    """Return the values that `page.html` reads."""
    style, script = marks_style() + _resource("page.css"), _resource("page.js")
    is_hedges = report.label == "uncertain" and NEGATION not in report.kinds
    unnamed = HEDGE if report.label == "uncertain" else report.label
    shown = [prediction for document in report.documents for _, prediction in document.shown]
    marks = [mark for prediction in shown for mark in marks_of(prediction, unnamed)]
    return {
        "report": report,
        "hedged": "hedged" if is_hedges else "flagged",
        "sentences": sum(document.sentences for document in report.documents),
        "shown": len(shown),
        "uncertain": sum(document.uncertain for document in report.documents),
        "truncated": sum(document.truncated for document in report.documents),
        "kinds": _kinds(marks),
        "has_scopes": any(mark.cue.scope for mark in marks),
        "parts": lambda document: _parts(document, unnamed),
        "max_rows": MAX_ROWS,
        "first_rows": _FIRST_ROWS,
        "max_skipped": MAX_SKIPPED,
        "top_cues": TOP_CUES,
        "style": style,
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }


def _resource(name: str) -> Markup:
    return Markup(files(__package__).joinpath(name).read_text("utf-8"))


def _kinds(marks: list[Mark]) -> list[_Kind]:
    """Return the kinds on the page: first those that count, each group in the usual order."""
    cues = Counter(mark.kind for mark in marks)
    counting = {mark.kind for mark in marks if mark.counts}
    names = [name for name in dict.fromkeys([*KNOWN_KINDS, *sorted(cues)]) if name in cues]
    kinds = [_Kind(name, kind_tag(name), cues[name], name in counting) for name in names]
    return sorted(kinds, key=lambda kind: not kind.counts)


def _parts(document: DocumentReport, unnamed: str) -> Iterator[list[_Paragraph]]:
    part: list[_Paragraph] = []
    size = 0
    for paragraph in _paragraphs(document, unnamed):
        part.append(paragraph)
        size += len(paragraph.sentences)
        if size >= _PART:
            yield part
            part, size = [], 0
    if part:
        yield part


def _paragraphs(document: DocumentReport, unnamed: str) -> Iterator[_Paragraph]:
    """Yield the paragraphs. One is cut where a page ends, and where it would outgrow a part."""
    last_place = None
    for _, group in groupby(
        document.shown, lambda pair: (pair[0].paragraph, pair[0].page, pair[0].section)
    ):
        pairs = list(group)
        first = pairs[0][0]
        # A heading shows its own section's name, but a row or a PubMed record has none.
        place = f"page {first.page}" if first.page else None
        if first.role == "row" or (first.section or "").startswith("PMID "):
            place = first.section
        sentences = [marked_sentence(prediction, unnamed) for _, prediction in pairs]
        for start in range(0, len(sentences), _PART):
            new_place = None if place == last_place else place
            yield _Paragraph(first.role, new_place, sentences[start : start + _PART])
            last_place = place

"""One sentence as HTML, with its cues and their scopes marked. `marks.css` gives their looks."""

import re
from collections.abc import Iterator
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup, escape

from keras_uncertainty.escaping import printable
from keras_uncertainty.inference import Prediction
from keras_uncertainty.spans import HEDGE, NEGATION, SZEGED_KINDS, WEASEL, Cue

#: The kinds that have a colour of their own. Their first letters differ, and serve as tags.
KNOWN_KINDS = (*SZEGED_KINDS, NEGATION, WEASEL, HEDGE)

_LINE_BREAK = re.compile(r"[^\S ]")


class Mark(NamedTuple):
    """A cue as the page shows it.

    Attributes:
        probability: The cue's own, or else its sentence's.
        counts: Whether its kind counts towards the label.
    """

    cue: Cue
    kind: str
    probability: float
    counts: bool


def marks_of(prediction: Prediction, unnamed: str = HEDGE) -> list[Mark]:
    """Return the marks in order. A sentence with label 1 but no cue is one mark as a whole.

    Args:
        unnamed: The kind of a cue that has none.
    """
    whole = (Cue(prediction.text, 0, len(prediction.text)),) if prediction.label else ()
    marks = [
        Mark(cue, cue.kind or unnamed, _probability(cue, prediction), counts)
        for counts, cues in ((True, prediction.cues or whole), (False, prediction.other_cues or ()))
        for cue in cues
    ]
    return sorted(marks, key=lambda mark: (mark.cue.start, -mark.cue.end))


def _probability(cue: Cue, prediction: Prediction) -> float:
    return prediction.probability if cue.probability is None else cue.probability


def marked_sentence(prediction: Prediction, unnamed: str = HEDGE) -> Markup:
    """Return the sentence as HTML in which users' text is escaped.

    The cues' offsets must count from the start of `prediction.text`. Each cue is a `<mark>`, or
    several where another cue or a scope cuts it. Scopes may cross, so each is not one element
    but a pair of empty ones, which are drawn as brackets. All parts of a cue share `data-cue`.
    Those of a kind that does not count have the class `off`, and look like plain text.
    """
    text, marks = prediction.text, marks_of(prediction, unnamed)
    if not marks:
        return as_text(text)
    spans = [span for mark in marks for span in (mark.cue, mark.cue.scope) if span]
    cuts = sorted({0, len(text), *(edge for span in spans for edge in (span.start, span.end))})
    parts: list[str] = []
    for start, end in pairwise(cuts):
        piece = str(as_text(text[start:end]))
        for index, mark in reversed(list(enumerate(marks))):
            if mark.cue.start <= start < mark.cue.end:
                piece = _cue_part(index, mark, piece, is_last=end == mark.cue.end)
        parts += [*_brackets(marks, "open", start), piece, *_brackets(marks, "close", end)]
    return Markup(f'<span class="marked">{"".join(parts)}</span>')


def as_text(text: str) -> Markup:
    """Escape users' text, with line breaks as spaces and control characters spelt out."""
    return escape(printable(_LINE_BREAK.sub(" ", text)))


def kind_tag(kind: str) -> str:
    """Return what follows a cue of this kind, so that no reader has to rely on its colour."""
    return kind[0].upper() if kind in KNOWN_KINDS else kind


def marks_style() -> Markup:
    """Return the CSS that a page with marked sentences needs."""
    return Markup(files(__package__).joinpath("marks.css").read_text("utf-8"))


def _cue_part(index: int, mark: Mark, content: str, is_last: bool) -> str:
    attributes = _attributes(index, mark, "")
    attributes += f' title="{as_text(mark.kind)}, {mark.probability:.2f}"'
    if is_last:
        attributes += f' data-tag="{as_text(kind_tag(mark.kind))}" data-p="{mark.probability:.2f}"'
    return f"<mark {attributes}>{content}</mark>"


def _brackets(marks: list[Mark], side: str, offset: int) -> Iterator[str]:
    """Yield the brackets at an offset, so that those of a longer scope stand outside."""
    scopes = [(m.cue.scope, index, m) for index, m in enumerate(marks) if m.cue.scope]
    scopes.sort(key=lambda item: (item[0].start - item[0].end, item[1]), reverse=side == "close")
    for scope, index, mark in scopes:
        if offset == (scope.start if side == "open" else scope.end):
            yield f"<span {_attributes(index, mark, side)}></span>"


def _attributes(index: int, mark: Mark, name: str) -> str:
    classes = " ".join(filter(None, [name, "" if mark.counts else "off"]))
    shared = f'data-cue="{index}" data-kind="{as_text(mark.kind)}"'
    return f'class="{classes}" {shared}' if classes else shared

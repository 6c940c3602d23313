"""The table for people: a line for each sentence, with its cues, their kinds and their scopes."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from keras_uncertainty.escaping import printable
from keras_uncertainty.spans import Cue
from keras_uncertainty.streaming.formats import Format, encode
from keras_uncertainty.streaming.rows import Row

_HIGHLIGHT = "\x1b[1;30;43m{}\x1b[0m"
_FAINT = "\x1b[2m{}\x1b[0m"
_UNDERLINED = "\x1b[4m{}\x1b[0m"
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_CUES_WIDTH = 24


class _Shown(NamedTuple):
    """A cue, whether its kind counts, and the number that ties it to its scope's brackets."""

    cue: Cue
    counts: bool
    number: str


@dataclass
class Table(Format):
    """It streams, so its columns have fixed widths.

    Attributes:
        places: Whether a line ends with where its sentence is.
    """

    labels: tuple[str, ...]
    colour: bool
    places: bool
    keep_arrow = True

    def render(self, rows: list[Row]) -> bytes:
        return encode("".join(map(self._line, rows)))

    def header(self) -> bytes:
        return encode(self._cells("label", "probability", "cues".ljust(_CUES_WIDTH), "text"))

    def _line(self, row: Row) -> str:
        found, shown = row.found, _shown(row)
        text = self._marked(row.text, shown) if shown else _one_line(row.text)
        if found.truncated:
            text += " (truncated)"
        if self.places:
            text += f"  ({_one_line(_place(row))})"
        label, probability = self.labels[found.label], f"{found.probability:.3f}"
        return self._cells(label, probability, self._cue_list(shown), text)

    def _cells(self, label: str, probability: str, cues: str, text: str) -> str:
        width = max(map(len, (*self.labels, "label")))
        return f"{printable(label):{width}}  {probability:>11}  {cues}  {text}\n"

    def _cue_list(self, shown: list[_Shown]) -> str:
        """Return such as `may¹ (possibility); other: no² (negation)`."""
        counting = ", ".join([_name(item) for item in shown if item.counts])
        others = ", ".join([_name(item) for item in shown if not item.counts])
        if not others:
            return counting.ljust(_CUES_WIDTH)
        others = f"{'; ' if counting else ''}other: {others}"
        return (
            counting + self._styled(_FAINT, others) + " " * (_CUES_WIDTH - len(counting + others))
        )

    def _marked(self, text: str, shown: list[_Shown]) -> str:
        """Return the text with brackets around each scope, and in colour with each cue marked."""
        scoped = [(item.cue.scope, item) for item in shown if item.cue.scope]
        scoped.sort(key=lambda pair: (pair[0].start, -pair[0].end))
        opening, closing = defaultdict[int, str](str), defaultdict[int, str](str)
        for scope, item in scoped:
            style = "{}" if item.counts else _FAINT
            opening[scope.start] += self._styled(style, f"[{item.number}")
            closing[scope.end] = self._styled(style, f"]{item.number}") + closing[scope.end]

        cue_edges = (edge for item in shown for edge in (item.cue.start, item.cue.end))
        pieces = []
        for start, end in pairwise(sorted({0, len(text), *opening, *closing, *cue_edges})):
            within = [item.counts for item in shown if item.cue.start <= start < item.cue.end]
            style = _HIGHLIGHT if any(within) else _UNDERLINED if within else "{}"
            pieces += [
                opening[start],
                self._styled(style, _one_line(text[start:end])),
                closing[end],
            ]
        return "".join(pieces)

    def _styled(self, style: str, text: str) -> str:
        return style.format(text) if self.colour else text


def _shown(row: Row) -> list[_Shown]:
    """Return the cues. They are numbered, unless only one pair of brackets will be seen."""
    counted = row.found.cues or ()
    cues = [(cue, True) for cue in counted]
    # Many a hedge is a weasel word too. Saying so would only double its brackets.
    for cue in row.found.other_cues or ():
        if not any(cue.start < own.end and own.start < cue.end for own in counted):
            cues.append((cue, False))
    scopes = sum([cue.scope is not None for cue, _ in cues])
    numbered = len(cues) > 1 or "[" in row.text or "]" in row.text
    numbers = (str(number).translate(_RAISED) for number in range(1, scopes + 1))
    return [
        _Shown(cue, counts, next(numbers) if numbered and cue.scope else "") for cue, counts in cues
    ]


def _name(item: _Shown) -> str:
    kind = f" ({item.cue.kind})" if item.cue.kind else ""
    return _one_line(item.cue.text + item.number + kind)


def _place(row: Row) -> str:
    """Return such as `a.csv:3`, or `a.pdf:120-164, page 2`."""
    place = row.add_place({})
    text = place["source"] + (f":{place['line']}" if "line" in place else "")
    if "start" in place:
        text += f":{place['start']}-{place['end']}"
    if place.get("page"):
        return f"{text}, page {place['page']}"
    return f"{text}, {place['section']}" if place.get("section") else text


def _one_line(text: str) -> str:
    return printable(text.replace("\r\n", " ").replace("\n", " ").replace("\t", " "))

"""What the cues of a document say about given spans of it."""

import operator
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from keras_uncertainty.documents.sentence import Sentence
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.prediction import ProsePrediction
from keras_uncertainty.spans import NEGATION, NOT_DOUBT, Cue, Span
from keras_uncertainty.text import MAX_TOKENS

#: What may stand between a negation and a cue that it denies: "can not *be completely* ruled out".
_FILLER = re.compile(r"(?:\s+(?:be|been|yet|any|a|the|real|much|\w+ly))*\s+", re.IGNORECASE)
#: Denying one of these affirms what follows.
_DOUBT = re.compile(r"doubt|question|uncertain|dispute", re.IGNORECASE)
#: Denying one of these leaves what follows open. Other negations side by side only reinforce.
_EXCLUSION = re.compile(r"rul(e|ing)|exclu|impossible|dismiss", re.IGNORECASE)
_ABSENCE = re.compile(r"absent|without|free|lack|den[iy]|fail|negative", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Assessment:
    """What a document claims about one of its spans. All offsets are the document's.

    Attributes:
        uncertain: Whether it is in the scope of a doubt of a kind that counts.
        negated: Whether it is in the scope of a negation.
        conditional: Whether it is in the scope of a condition.
        cues: The cues that make it so.
    """

    text: str
    start: int
    end: int
    uncertain: bool
    negated: bool
    conditional: bool
    cues: tuple[Cue, ...]


class _Effect(NamedTuple):
    """A cue, and what it makes of its scope: `"doubt"`, or one of `NOT_DOUBT`."""

    cue: Cue
    meaning: str


def check_spans(spans: Iterable[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    """Return the spans as pairs of integers, or refuse one that is not within the text."""
    checked = []
    for span in spans:
        try:
            start, end = map(operator.index, span)
        except (TypeError, ValueError):
            start = end = -1
        if not 0 <= start < end <= length:
            raise KuzError(
                f"{span!r} is no span of this text. Give a list of (start, end) offsets, with "
                f"0 <= start < end <= {length}."
            )
        checked.append((start, end))
    return checked


def touching(span: tuple[int, int], sentences: Sequence[Sentence | ProsePrediction]) -> range:
    """Return the indices of the sentences that a span overlaps."""
    first = bisect_right(sentences, span[0], key=lambda sentence: sentence.end)
    return range(first, bisect_left(sentences, span[1], key=lambda sentence: sentence.start))


def assess(
    text: str, spans: Sequence[tuple[int, int]], predictions: Sequence[ProsePrediction]
) -> list[Assessment]:
    """Return an assessment of each span, given at least the sentences that the spans overlap."""
    touched = [touching(span, predictions) for span in spans]
    effects = {}
    for index in {index for indices in touched for index in indices}:
        if predictions[index].truncated:
            raise KuzError(
                f"The sentence at character {predictions[index].start:,} has more than "
                f"{MAX_TOKENS:,} tokens, so its scopes are unknown. Split it."
            )
        effects[index] = _effects(text, predictions[index])

    assessments = []
    for (start, end), indices in zip(spans, touched, strict=True):
        covering = [e for index in indices for e in effects[index] if _covers(e.cue, start, end)]
        meanings = {effect.meaning for effect in covering}
        flags = ("doubt" in meanings, NEGATION in meanings, "condition" in meanings)
        cues = tuple(effect.cue for effect in covering)
        assessments.append(Assessment(text[start:end], start, end, *flags, cues))
    return assessments


def _covers(cue: Cue, start: int, end: int) -> bool:
    return cue.scope is not None and cue.scope.start < end and start < cue.scope.end


def _effects(text: str, prediction: ProsePrediction) -> list[_Effect]:
    """Return what a sentence's cues mean. A negation and a cue that it denies are read as one."""
    others = [cue for cue in prediction.other_cues or () if cue.kind in NOT_DOUBT]
    effects: list[_Effect] = []
    for cue in sorted([*(prediction.cues or ()), *others], key=lambda cue: cue.start):
        effect = _Effect(cue, cue.kind if cue.kind in NOT_DOUBT else "doubt")
        before = effects[-1] if effects else None
        if before and before.meaning == "doubt" and cue.end <= before.cue.end:
            continue  # The "not" of "not sure", which another layer of tags has as a whole.
        is_denied = (
            before is not None
            and before.meaning == NEGATION
            and _FILLER.fullmatch(text, before.cue.end, cue.start)
        )
        if is_denied and _EXCLUSION.match(cue.text):
            effects.append(_Effect(_joined(text, effects.pop().cue, cue), "doubt"))
        elif is_denied and (_DOUBT.match(cue.text) or _ABSENCE.match(cue.text)):
            effects.pop()
        else:
            effects.append(effect)
    return effects


def _joined(text: str, first: Cue, second: Cue) -> Cue:
    """Return the one doubt that two cues make, as "cannot" and "rule out" do."""
    scopes = [cue.scope or cue for cue in (first, second)]
    start, end = min(scope.start for scope in scopes), max(scope.end for scope in scopes)
    return replace(
        first,
        text=text[first.start : second.end],
        end=second.end,
        kind="possibility",
        scope=Span(text[start:end], start, end),
    )

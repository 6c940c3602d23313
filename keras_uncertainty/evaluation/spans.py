"""Scores of cues and scopes, by exact match of their offsets."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keras_uncertainty.data import Example
from keras_uncertainty.inference import Detector, Prediction
from keras_uncertainty.spans import Cue, Span


@dataclass(frozen=True)
class CueScores:
    """Scores by exact match, on the sentences whose spans are known.

    Attributes:
        cues: The number of annotated cues.
    """

    cues: int
    precision: float
    recall: float
    f1: float


class CuePair(NamedTuple):
    """One sentence's annotated cues, and those that the model found."""

    text: str
    marked: Sequence[Cue]
    found: Sequence[Cue]


def cue_pairs(
    examples: Sequence[Example], predictions: Sequence[Prediction], kinds: Collection[str]
) -> Iterator[CuePair]:
    """Yield the cues of these kinds, or else those behind the label, where they are known."""
    for example, prediction in zip(examples, predictions, strict=True):
        layers = [layer for layer in example.layers if {*layer.kinds} & {*kinds}]
        if not kinds:
            if (marked := example.layers[0].cues) is not None:
                yield CuePair(example.text, marked, prediction.cues or ())
        elif layers and all(layer.cues is not None for layer in layers):
            found = (*(prediction.cues or ()), *(prediction.other_cues or ()))
            yield CuePair(
                example.text,
                [cue for layer in layers for cue in layer.cues or () if cue.kind in kinds],
                [cue for cue in found if cue.kind in kinds],
            )


def score_cues(pairs: Iterable[CuePair]) -> CueScores | None:
    """Return the scores of the cues' offsets, or `None` if none is annotated."""
    return _score(pairs, lambda cue: (cue.start, cue.end))


def score_scopes(pairs: Iterable[CuePair]) -> CueScores | None:
    """Return the scores by the rule of CoNLL-2010's task 2: cue and scope must both be exact.

    That task takes the parts of a split cue, as in "either … or", for one cue. Here each part
    counts by itself. Sentences with a cue whose scope is unknown are left out.
    """
    known = [pair for pair in pairs if all(cue.scope for cue in pair.marked)]
    return _score(known, lambda cue: (cue.start, cue.end, cue.scope and _edges(cue.scope)))


def exact_scope_rate(detector: Detector, pairs: Iterable[CuePair]) -> float | None:
    """Return the share of the annotated scopes that the model finds when it is given their cues."""
    pairs = [pair for pair in pairs if any(cue.scope for cue in pair.marked)]
    if not pairs:
        return None
    results = detector.runner.run([pair.text for pair in pairs], explain=True, kinds=detector.kinds)
    assert results.find_scopes
    exact = []
    for pair, start, stop in zip(pairs, results.bounds, results.bounds[1:], strict=False):
        offsets = detector.vocabulary.tokenizer.offsets(pair.text)[: stop - start]
        cues = [cue for cue in pair.marked if cue.scope]
        tokens = np.searchsorted([end for _, end in offsets], [cue.start for cue in cues], "right")
        firsts, lasts = results.find_scopes(start + tokens.clip(max=len(offsets) - 1))
        for cue, first, last in zip(cues, firsts - start, lasts - start, strict=True):
            assert cue.scope
            exact.append(_edges(cue.scope) == (offsets[first][0], max(offsets[last][1], cue.end)))
    return float(np.mean(exact))


def _edges(scope: Span) -> tuple[int, int]:
    """Return a scope's offsets, without any white space at its ends."""
    start = scope.end - len(scope.text.lstrip())
    return start, start + len(scope.text.strip())


def _score(pairs: Iterable[CuePair], identity: Callable[[Cue], Hashable]) -> CueScores | None:
    hits = marked = found = 0
    for pair in pairs:
        gold, predicted = ({*map(identity, cues)} for cues in (pair.marked, pair.found))
        hits, marked, found = (
            hits + len(gold & predicted),
            marked + len(gold),
            found + len(predicted),
        )
    if not marked:
        return None
    return CueScores(marked, hits / max(found, 1), hits / marked, 2 * hits / (marked + found))

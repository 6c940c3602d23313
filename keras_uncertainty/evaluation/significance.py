"""Whether two systems' scores on the same sentences differ by more than chance."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from keras_uncertainty.errors import KuzError, check_choice
from keras_uncertainty.evaluation.scores import METRICS, as_class_numbers, macro_mean

#: This many counts are drawn at a time, which bounds the memory.
_COUNTS_AT_ONCE = 8_000_000


@dataclass(frozen=True)
class Comparison:
    """The scores of two systems, and the evidence for a difference.

    Attributes:
        difference: `first - second`.
        interval: The difference's 95% percentile bootstrap interval.
        p_value: Two-sided, from the paired approximate randomisation test.
    """

    metric: str
    first: float
    second: float
    difference: float
    interval: tuple[float, float]
    p_value: float


def compare(
    labels: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    *,
    metric: str = "f1",
    rounds: int = 10_000,
    seed: int = 0,
) -> Comparison:
    """Compare two systems' predicted labels.

    A score depends only on how many sentences have each combination of the three labels, so both
    tests draw those counts, which is the same as drawing sentences and far faster.

    Args:
        metric: `"f1"`, of class 1 of two; or `"accuracy"` or `"macro_f1"`, for any number.
    """
    check_choice("metric", metric, METRICS)
    truth, a, b = as_class_numbers(labels, first, second, classes=2 if metric == "f1" else None)
    if not len(truth) or rounds < 1:
        raise KuzError("A comparison needs at least one sentence and one round.")
    # The combinations that occur, and those that swapping the two outputs would give.
    seen_and_swapped = np.stack([np.r_[truth, truth], np.r_[a, b], np.r_[b, a]], axis=1)
    combinations, which = np.unique(seen_and_swapped, axis=0, return_inverse=True)
    seen, swapped = which.reshape(2, -1)
    counts = np.bincount(seen, minlength=len(combinations))
    partner = np.empty_like(counts)
    partner[seen], partner[swapped] = swapped, seen
    disagreeing = np.flatnonzero(combinations[:, 1] < combinations[:, 2])
    disagreements = counts[disagreeing] + counts[partner[disagreeing]]

    def scores(counts: np.ndarray) -> list[np.ndarray]:
        return [_score(metric, combinations[:, 0], combinations[:, n], counts) for n in (1, 2)]

    rng, at_once = np.random.default_rng(seed), _COUNTS_AT_ONCE // len(counts)
    after_swapping, after_resampling = [], []
    for done in range(0, rounds, at_once):
        drawn = np.tile(counts, (min(at_once, rounds - done), 1))
        drawn[:, disagreeing] = rng.binomial(disagreements, 0.5, (len(drawn), len(disagreeing)))
        drawn[:, partner[disagreeing]] = disagreements - drawn[:, disagreeing]
        after_swapping.append(np.subtract(*scores(drawn)))
        drawn = rng.multinomial(len(truth), counts / len(truth), len(drawn))
        after_resampling.append(np.subtract(*scores(drawn)))

    of_first, of_second = map(float, scores(counts))
    as_extreme = np.abs(np.concatenate(after_swapping)) >= abs(of_first - of_second) - 1e-12
    low, high = np.quantile(np.concatenate(after_resampling), [0.025, 0.975])
    return Comparison(
        metric,
        first=of_first,
        second=of_second,
        difference=of_first - of_second,
        interval=(float(low), float(high)),
        p_value=(int(as_extreme.sum()) + 1) / (rounds + 1),
    )


def _score(metric: str, truth: np.ndarray, predicted: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the score of pairs of labels that occur `counts` times, along its last axis."""
    if metric == "accuracy":
        return counts @ (truth == predicted) / counts.sum(axis=-1)
    classes = [1] if metric == "f1" else np.union1d(truth, predicted)
    is_true, is_predicted = (
        (labels[:, None] == classes).astype(float) for labels in (truth, predicted)
    )
    sizes = counts @ (is_true + is_predicted)
    return macro_mean(2 * (counts @ (is_true * is_predicted)) / np.maximum(sizes, 1), sizes > 0)

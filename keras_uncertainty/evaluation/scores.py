"""Sentence-level scores, and the threshold that makes the most of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from keras_uncertainty.errors import KuzError, check_choice

_THRESHOLDS = np.arange(2, 99) / 100
#: The spread of the window that smooths a score over neighbouring thresholds.
_SMOOTHING = 0.06


@dataclass(frozen=True)
class Scores:
    """Counts, and scores as fractions. Precision, recall and F1 are those of class 1."""

    sentences: int
    positives: int
    precision: float
    recall: float
    f1: float
    accuracy: float


def score(labels: ArrayLike, predictions: ArrayLike) -> Scores:
    """Compare predicted labels (0 or 1) with the true ones. An undefined ratio counts as 0."""
    truth, flagged = as_classes(labels, predictions)
    hits = int((truth & flagged).sum())
    return Scores(
        sentences=len(truth),
        positives=int(truth.sum()),
        precision=hits / max(int(flagged.sum()), 1),
        recall=hits / max(int(truth.sum()), 1),
        f1=float(metric_of("f1", truth, flagged)),
        accuracy=float(metric_of("accuracy", truth, flagged)),
    )


def average_precision(labels: ArrayLike, probabilities: ArrayLike) -> float:
    """Return the mean of the precisions at the probabilities of the sentences of class 1."""
    (truth,), values = as_classes(labels), np.asarray(probabilities, float)
    positives = np.sort(values[truth])
    flagged = len(values) - np.searchsorted(np.sort(values), positives)
    hits = len(positives) - np.searchsorted(positives, positives)
    return float((hits / flagged).sum() / max(len(positives), 1))


def as_classes(*columns: ArrayLike) -> list[np.ndarray]:
    """Return equally long columns of 0 and 1 as boolean arrays."""
    arrays = [np.ravel(np.asarray(column)) for column in columns]
    if len({len(array) for array in arrays}) > 1 or not np.isin(arrays, (0, 1)).all():
        raise KuzError("Labels and predictions must be equally many, and each 0 or 1.")
    return [array.astype(bool) for array in arrays]


def metric_of(metric: str, truth: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """Return `"f1"` or `"accuracy"` along the last axis of two boolean arrays."""
    check_choice("metric", metric, ("f1", "accuracy"))
    if metric == "accuracy":
        return (truth == flagged).sum(-1) / max(truth.shape[-1], 1)
    return 2 * (truth & flagged).sum(-1) / np.maximum(truth.sum(-1) + flagged.sum(-1), 1)


def choose_threshold(
    labels: ArrayLike, probabilities: ArrayLike, metric: str = "f1"
) -> tuple[float, float]:
    """Return the threshold at which the smoothed metric peaks, and the metric's value there.

    The raw curve's peak moves with a handful of sentences. Of equally good thresholds, the one
    nearest to 0.5 is taken.
    """
    (truth,) = as_classes(labels)
    curve = metric_of(metric, truth, np.asarray(probabilities) >= _THRESHOLDS[:, None])
    window = np.exp(-0.5 * ((_THRESHOLDS[:, None] - _THRESHOLDS) / _SMOOTHING) ** 2)
    smoothed = window @ curve / window.sum(axis=1)
    best = np.argmax(smoothed - 1e-6 * np.abs(_THRESHOLDS - 0.5))
    return float(_THRESHOLDS[best]), float(smoothed[best])

"""Sentence-level scores, and the threshold that makes the most of them."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from keras_uncertainty.data.classes import MOST_CLASSES
from keras_uncertainty.errors import KuzError, check_choice

METRICS = ("f1", "accuracy", "macro_f1")
_THRESHOLDS = np.arange(2, 99) / 100
#: The spread of the window that smooths a score over neighbouring thresholds.
_SMOOTHING = 0.06


@dataclass(frozen=True)
class Scores:
    """Counts, and scores as fractions. Precision, recall and F1 are those of class 1.

    With more than two classes they are means over the classes, and each sentence is a positive of
    its own class.
    """

    sentences: int
    positives: int
    precision: float
    recall: float
    f1: float
    accuracy: float


def score(labels: ArrayLike, predictions: ArrayLike, classes: int = 2) -> Scores:
    """Compare predicted labels with the true ones. An undefined ratio counts as 0.

    Args:
        classes: With more than two, the means are over those that occur on either side.
    """
    if classes > 2:
        return _macro_scores(*as_class_numbers(labels, predictions, classes=classes))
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


def _macro_scores(truth: np.ndarray, predicted: np.ndarray) -> Scores:
    each = [score(truth == label, predicted == label) for label in np.union1d(truth, predicted)]
    ratios = [(scores.precision, scores.recall, scores.f1) for scores in each] or [(0, 0, 0)]
    precision, recall, f1 = np.mean(ratios, axis=0).tolist()
    accuracy = int((truth == predicted).sum()) / max(len(truth), 1)
    return Scores(len(truth), len(truth), precision, recall, f1, accuracy)


def macro_mean(values: np.ndarray, occurs: np.ndarray) -> np.ndarray:
    """Return the mean along the last axis, over the classes that occur."""
    return (values * occurs).sum(axis=-1) / np.maximum(occurs.sum(axis=-1), 1)


def named_scores(scores: Scores, classes: int) -> dict[str, Any]:
    """Return scores as a manifest or a report has them. Over several classes, F1 is `macro_f1`."""
    return asdict(scores) | ({"macro_f1": scores.f1} if classes > 2 else {})


def average_precision(labels: ArrayLike, probabilities: ArrayLike) -> float:
    """Return the mean of the precisions at the probabilities of the sentences of class 1."""
    (truth,), values = as_classes(labels), np.asarray(probabilities, float)
    positives = np.sort(values[truth])
    flagged = len(values) - np.searchsorted(np.sort(values), positives)
    hits = len(positives) - np.searchsorted(positives, positives)
    return float((hits / flagged).sum() / max(len(positives), 1))


def as_classes(*columns: ArrayLike) -> list[np.ndarray]:
    """Return equally long columns of 0 and 1 as boolean arrays."""
    return [array.astype(bool) for array in as_class_numbers(*columns, classes=2)]


def as_class_numbers(*columns: ArrayLike, classes: int | None) -> list[np.ndarray]:
    """Return equally long columns of labels as integer arrays. `None` allows any class."""
    arrays = [np.ravel(np.asarray(column)) for column in columns]
    allowed = range(classes or MOST_CLASSES)
    if len({len(array) for array in arrays}) > 1 or not np.isin(arrays, allowed).all():
        each = "0 or 1" if classes == 2 else f"from 0 to {allowed[-1]}"
        raise KuzError(f"Labels and predictions must be equally many, and each {each}.")
    return [array.astype(int) for array in arrays]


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

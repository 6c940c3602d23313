"""Whether probabilities mean what they say, and the correction that makes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from keras_uncertainty.evaluation.scores import as_classes
from keras_uncertainty.inference.decoding import logit, sigmoid

_BINS = 10
_MOST_STEPS, _LEAST_STEP = 200, 1e-7


def calibration_error(labels: ArrayLike, probabilities: ArrayLike) -> float:
    """Return the expected calibration error of class 1's probability, over ten equal bins."""
    (truth,) = as_classes(labels)
    values = np.asarray(probabilities, float)
    bins = np.minimum(values * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, values - truth)).sum() / max(len(values), 1))


class Platt(NamedTuple):
    """The correction `logit ← scale · logit + offset`. It keeps the sentences' order."""

    scale: float
    offset: float

    @classmethod
    def fit(cls, labels: ArrayLike, probabilities: ArrayLike) -> "Platt":
        """Maximise the likelihood, with a prior that keeps a small dev split near no change."""
        (truth,), logits = as_classes(labels), logit(probabilities)

        def loss(values: np.ndarray) -> float:
            corrected = np.exp(values[0]) * logits + values[1]
            return (np.logaddexp(0, corrected) - truth * corrected).sum() + 2 * values @ values

        # Gauss-Newton steps on the scale's logarithm and the offset, each halved until it helps.
        values = np.zeros(2)
        for _ in range(_MOST_STEPS):
            slopes = np.stack([np.exp(values[0]) * logits, np.ones_like(logits)])
            fitted = sigmoid(slopes[0] + values[1])
            curvature = (slopes * fitted * (1 - fitted)) @ slopes.T + 4 * np.eye(2)
            step = np.linalg.solve(curvature, slopes @ (fitted - truth) + 4 * values).clip(-1, 1)
            while loss(values - step) > loss(values) and np.abs(step).max() > _LEAST_STEP:
                step /= 2
            values -= step
            if np.abs(step).max() <= _LEAST_STEP:
                break
        return cls(float(np.exp(values[0])), float(values[1]))

    def after(self, first: Sequence[float]) -> "Platt":
        """Return the one correction that does `first` and then this."""
        scale, offset = first
        return Platt(float(self.scale * scale), float(self.scale * offset + self.offset))

    def __call__(self, probabilities: ArrayLike) -> np.ndarray:
        return sigmoid(self.scale * logit(probabilities) + self.offset)

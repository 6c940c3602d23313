"""Whether probabilities mean what they say, and the correction that makes them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from keras_uncertainty.evaluation.scores import as_classes

_BINS = 10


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
        from scipy.optimize import minimize

        (truth,), logits = as_classes(labels), _logit(probabilities)

        def loss(values: np.ndarray) -> float:
            corrected = np.exp(values[0]) * logits + values[1]
            return (np.logaddexp(0, corrected) - truth * corrected).sum() + 2 * values @ values

        log_scale, offset = minimize(loss, np.zeros(2)).x
        return cls(float(np.exp(log_scale)), float(offset))

    def __call__(self, probabilities: ArrayLike) -> np.ndarray:
        return 1 / (1 + np.exp(-self.scale * _logit(probabilities) - self.offset))


def _logit(probabilities: ArrayLike) -> np.ndarray:
    values = np.clip(np.asarray(probabilities, float), 1e-7, 1 - 1e-7)
    return np.log(values / (1 - values))

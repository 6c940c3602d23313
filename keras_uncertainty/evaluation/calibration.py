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


def logit_drift(before: ArrayLike, after: ArrayLike, threshold: float) -> float:
    """Return what to take from the logits `after`, for them to flag as many as those `before`.

    A sentence near the threshold counts in part. Where few are near, a standard normal prior keeps
    the result small.
    """
    from scipy.optimize import brentq

    old, new = (logit(probabilities) - logit(threshold) for probabilities in (before, after))

    def surplus(drift: float) -> float:
        return sigmoid(new - drift).sum() - sigmoid(old).sum() - drift

    return float(brentq(surplus, -len(old) - 1, len(old) + 1))


class ClassCorrection(NamedTuple):
    """`Platt` for more than two classes: one scale for all logits, and an offset for each."""

    scale: float
    offsets: list[float]

    @classmethod
    def fit(cls, labels: ArrayLike, probabilities: np.ndarray) -> "ClassCorrection":
        """Maximise the likelihood, with the same prior as `Platt.fit`."""
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        logits, classes = _log(probabilities), probabilities.shape[1]
        truth = np.eye(classes)[np.asarray(labels, int)]

        def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
            scaled = np.exp(values[0]) * logits
            fitted = log_softmax(scaled + values[1:], axis=1)
            errors = np.exp(fitted) - truth
            gradient = np.r_[(errors * scaled).sum(), errors.sum(axis=0)] + 4 * values
            return 2 * values @ values - (truth * fitted).sum(), gradient

        best = minimize(loss_and_gradient, np.zeros(1 + classes), jac=True, method="L-BFGS-B").x
        return cls(float(np.exp(best[0])), best[1:].tolist())

    def labels(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the likeliest class of each sentence, once it is corrected."""
        return (self.scale * _log(probabilities) + self.offsets).argmax(axis=1)


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities.astype(float), 1e-30))

"""Precision against recall, over every threshold."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from keras_uncertainty.atomic import staged
from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.evaluation.scores import Scores, as_classes


class Curve(NamedTuple):
    """The precision and recall at each distinct probability, the highest threshold first."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray

    @classmethod
    def of(cls, labels: ArrayLike, probabilities: ArrayLike) -> Self:
        (truth,) = as_classes(labels)
        if not truth.any():
            raise KuzError("Precision and recall need sentences of class 1, and there are none.")
        negated, groups = np.unique(-np.asarray(probabilities, float), return_inverse=True)
        hits, flagged = np.bincount(groups, truth).cumsum(), np.bincount(groups).cumsum()
        return cls(-negated, hits / flagged, hits / truth.sum())

    def threshold_for(self, precision: float = 0.0, recall: float = 0.0) -> float:
        """Return the threshold that meets what is asked, and does best on the other score."""
        (good,) = np.nonzero((self.precision >= precision) & (self.recall >= recall))
        if not good.size:
            best = self.precision[self.recall >= recall].max(initial=0)
            raise KuzError(f"The best precision here is {best:.3f}. Ask for no more than that.")
        other = self.recall if precision else self.precision
        return float(self.thresholds[good[other[good].argmax()]])

    def save_plot(self, path: Path, chosen: Scores) -> None:
        """Draw the curve, with a dot at the scores of the threshold in use."""
        figure = import_extra("matplotlib.figure", "plot").Figure((4.8, 4.4), layout="constrained")
        axes = figure.subplots()
        axes.plot(self.recall, self.precision)
        axes.plot(chosen.recall, chosen.precision, "o", label=f"F1 {100 * chosen.f1:.1f}")
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")
        with staged(path) as draft:
            figure.savefig(draft, dpi=150)

"""What the dev split says of a model's probabilities."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from keras_uncertainty.data import Example
from keras_uncertainty.evaluation.calibration import ClassCorrection
from keras_uncertainty.evaluation.scores import choose_threshold, named_scores, score
from keras_uncertainty.manifest import Manifest


class Judgement(NamedTuple):
    """The best threshold, the score by which epochs and settings are chosen, and all scores."""

    threshold: float
    score: float
    scores: dict[str, Any]


def judge(
    dev: Sequence[Example], probabilities: np.ndarray, metric: str, *, calibrated: bool = True
) -> Judgement:
    """Score the probabilities of class 1, or those of each of more than two classes.

    Args:
        calibrated: Whether the model will be calibrated, which can change the likeliest class.
    """
    labels = [example.label for example in dev]
    if probabilities.ndim == 1:
        threshold, smoothed = choose_threshold(labels, probabilities, metric)
        scores = score(labels, probabilities >= threshold)
        return Judgement(threshold, smoothed, named_scores(scores, 2))
    classes, chosen = probabilities.shape[1], probabilities.argmax(axis=1)
    if calibrated:
        chosen = ClassCorrection.fit(labels, probabilities).labels(probabilities)
    named = named_scores(score(labels, chosen, classes), classes)
    return Judgement(Manifest.threshold, named[metric], named)

"""Scores, thresholds, calibration and significance."""

from keras_uncertainty.evaluation.calibration import calibration_error
from keras_uncertainty.evaluation.report import CueScores, Evaluation, evaluate
from keras_uncertainty.evaluation.scores import Scores, choose_threshold, score
from keras_uncertainty.evaluation.significance import Comparison, compare

__all__ = [
    "Comparison",
    "CueScores",
    "Evaluation",
    "Scores",
    "calibration_error",
    "choose_threshold",
    "compare",
    "evaluate",
    "score",
]

"""Scores, thresholds, calibration and significance."""

from keras_uncertainty.evaluation.calibration import calibration_error
from keras_uncertainty.evaluation.recalibration import calibrate
from keras_uncertainty.evaluation.report import Evaluation, KindScores, evaluate
from keras_uncertainty.evaluation.scores import Scores, average_precision, choose_threshold, score
from keras_uncertainty.evaluation.significance import Comparison, compare
from keras_uncertainty.evaluation.spans import CueScores

__all__ = [
    "Comparison",
    "CueScores",
    "Evaluation",
    "KindScores",
    "Scores",
    "average_precision",
    "calibrate",
    "calibration_error",
    "choose_threshold",
    "compare",
    "evaluate",
    "score",
]

"""`Detector`, and a runner for each stored format, which imports its library only when used."""

from keras_uncertainty.inference.detector import Detector
from keras_uncertainty.inference.prediction import Cue, Explanation, Prediction, ProsePrediction

__all__ = ["Cue", "Detector", "Explanation", "Prediction", "ProsePrediction"]

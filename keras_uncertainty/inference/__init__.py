"""`Detector`, and a runner for each stored format, which imports its library only when used."""

from keras_uncertainty.inference.assessing import Assessment
from keras_uncertainty.inference.detector import Detector
from keras_uncertainty.inference.prediction import Explanation, Prediction, ProsePrediction
from keras_uncertainty.spans import Cue, Span

__all__ = ["Assessment", "Cue", "Detector", "Explanation", "Prediction", "ProsePrediction", "Span"]

"""Tell hedged sentences from factual ones. Importing this package imports no Keras."""

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import (
    Assessment,
    Cue,
    Detector,
    Explanation,
    Prediction,
    ProsePrediction,
    Span,
)

__version__ = "0.1.0"
__all__ = [
    "Assessment",
    "Cue",
    "Detector",
    "Explanation",
    "KuzError",
    "Prediction",
    "ProsePrediction",
    "Span",
]

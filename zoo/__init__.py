"""Named models, and how they are trained. Keras is imported only when a model is built."""

from keras_uncertainty.zoo.models.lexicons import replace_cues
from keras_uncertainty.zoo.models.registry import create_model, list_models, register_model
from keras_uncertainty.zoo.training.fine_tuning import fine_tune
from keras_uncertainty.zoo.training.run import train
from keras_uncertainty.zoo.training.tuning import tune

__all__ = [
    "create_model",
    "fine_tune",
    "list_models",
    "register_model",
    "replace_cues",
    "train",
    "tune",
]

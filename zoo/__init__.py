"""Named models, and how they are trained. Keras is imported only when a model is built."""

# These register the models.
from keras_uncertainty.zoo import baseline_models, paper_models, tagger_models  # noqa: F401
from keras_uncertainty.zoo.fine_tuning import fine_tune
from keras_uncertainty.zoo.registry import create_model, list_models, register_model
from keras_uncertainty.zoo.training import train
from keras_uncertainty.zoo.tuning import tune

__all__ = ["create_model", "fine_tune", "list_models", "register_model", "train", "tune"]

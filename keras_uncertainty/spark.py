"""The released import path of `keras_uncertainty.integrations.spark`."""

from keras_uncertainty.integrations.spark import add_predictions

__all__ = ["add_predictions"]

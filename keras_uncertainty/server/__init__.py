"""The HTTP server of `kuz serve`. It needs the extra `serve`, and neither TensorFlow nor Keras."""

from keras_uncertainty.server.app import create_app

__all__ = ["create_app"]

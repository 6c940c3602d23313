"""Runs a SavedModel in this process."""

from pathlib import Path

import numpy as np
import tensorflow as tf

from keras_uncertainty.inference.runner import TextRunner
from keras_uncertainty.manifest import Manifest, damaged


class SavedModelRunner(TextRunner):
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        try:
            self._model = tf.saved_model.load(str(folder))
        except Exception as error:  # TensorFlow and protobuf raise errors with no common base.
            raise damaged(folder, error) from error

    def run_signature(self, name: str, texts: list[str]) -> dict[str, np.ndarray]:
        outputs = self._model.signatures[name](text=tf.constant(texts, tf.string))
        return {key: output.numpy() for key, output in outputs.items() if key != "tokens"}

"""Runs a TFLite export with LiteRT alone: no TensorFlow, no Keras."""

import threading
from pathlib import Path

import numpy as np

from keras_uncertainty.errors import import_extra
from keras_uncertainty.inference.runner import IdRunner
from keras_uncertainty.manifest import Manifest, damaged
from keras_uncertainty.text import Vocabulary

TFLITE_FILE = "model.tflite"


class TFLiteRunner(IdRunner):
    def __init__(self, folder: Path, manifest: Manifest, vocabulary: Vocabulary) -> None:
        super().__init__(manifest, vocabulary)
        path = folder / TFLITE_FILE
        litert = import_extra("ai_edge_litert.interpreter", "tflite")
        try:
            self._signature = litert.Interpreter(str(path)).get_signature_runner()
            batch, _time = self._signature.get_input_details()["ids"]["shape_signature"]
        except (ValueError, RuntimeError, KeyError) as error:
            raise damaged(path, error) from error
        self._one_at_a_time = batch == 1
        self._lock = threading.Lock()  # An interpreter has one set of buffers.

    def run_ids(self, ids: np.ndarray, explain: bool) -> dict[str, np.ndarray]:
        with self._lock:
            if not self._one_at_a_time:
                return self._signature(ids=ids)
            rows = [self._signature(ids=row[np.newaxis]) for row in ids]
        return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}

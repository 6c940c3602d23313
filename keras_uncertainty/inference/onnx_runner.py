"""Runs an ONNX export with ONNX Runtime alone: no TensorFlow, no Keras."""

import os
from pathlib import Path
from types import ModuleType

import numpy as np

from keras_uncertainty.errors import import_extra
from keras_uncertainty.inference.runner import IdRunner
from keras_uncertainty.manifest import Manifest, damaged
from keras_uncertainty.text import Vocabulary

ONNX_FILE = "model.onnx"
_ONLY_FATAL_LOGS = 4


def import_runtime() -> ModuleType:
    """Import ONNX Runtime, which would send usage data to its makers unless told not to."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return import_extra("onnxruntime", "onnx")


class OnnxRunner(IdRunner):
    def __init__(self, folder: Path, manifest: Manifest, vocabulary: Vocabulary) -> None:
        super().__init__(manifest, vocabulary)
        runtime, path = import_runtime(), folder / ONNX_FILE
        options = runtime.SessionOptions()
        # One thread, as for TFLite and NumPy: `kuz predict` gives each core a process of its own.
        options.intra_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL_LOGS
        try:
            self._session = runtime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime raises errors with no common base.
            raise damaged(path, error) from error
        by_sentence = [name for name, out in manifest.outputs.items() if out.level == "sentence"]
        #: By whether the token-level outputs are wanted.
        self._names = {True: list(manifest.outputs), False: by_sentence}

    def run_ids(self, ids: np.ndarray, explain: bool) -> dict[str, np.ndarray]:
        names = self._names[explain]
        return dict(zip(names, self._session.run(names, {"ids": ids}), strict=True))

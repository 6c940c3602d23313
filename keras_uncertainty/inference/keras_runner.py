"""Runs a Keras model, on any back end."""

from pathlib import Path

import keras
import numpy as np

from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.inference.declared import named_outputs
from keras_uncertainty.inference.runner import IdRunner
from keras_uncertainty.manifest import KERAS_FILE, Manifest, damaged
from keras_uncertainty.text import Vocabulary

#: Under XLA a batch is padded to at least this, as a small one takes less time than compiling it.
_LEAST_WIDTH, _LEAST_TOKENS = 32, 1024


class KerasRunner(IdRunner):
    def __init__(self, model: keras.Model, manifest: Manifest, vocabulary: Vocabulary) -> None:
        super().__init__(manifest, vocabulary)
        self._network = model
        everything = named_outputs(model)
        by_sentence = {
            name: tensor
            for name, tensor in everything.output.items()
            if name in manifest.outputs and manifest.outputs[name].level == "sentence"
        }
        #: By whether the token-level outputs are wanted, of which the scopes take time.
        self._models = {True: everything, False: keras.Model(everything.input, by_sentence)}
        for part in self._models.values():
            part.jit_compile = model.jit_compile

    @property
    def keras_model(self) -> keras.Model:
        return self._network

    def run_ids(self, ids: np.ndarray, explain: bool) -> dict[str, np.ndarray]:
        model, rows = self._models[explain], len(ids)
        if model.jit_compile:  # XLA compiles each new shape, so keep to a few.
            width = max(_power_of_two(ids.shape[1]), _LEAST_WIDTH)
            height = max(_power_of_two(rows), _LEAST_TOKENS // width)
            ids = np.pad(ids, [(0, height - rows), (0, width - ids.shape[1])])
        return {name: output[:rows] for name, output in model.predict_on_batch(ids).items()}


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()


def load_keras_model(folder: Path) -> keras.Model:
    """Load a model folder's network, without running any code that is stored in it."""
    path = folder / KERAS_FILE
    try:
        # Not `resolve`: the Hub's cache links to files that lack the suffix that Keras needs.
        return keras.saving.load_model(path.absolute(), compile=False, safe_mode=True)
    except Exception as error:  # Keras, zipfile and h5py raise errors with no common base.
        if "keras_hub" in str(error):
            import_extra("keras_hub", "transformer")
        if "Could not locate" in str(error) or "safe_mode" in str(error):
            raise KuzError(
                f"{path} needs a layer or function that Keras does not know. Register it with "
                "keras.saving.register_keras_serializable, and import its module first."
            ) from error
        raise damaged(path, error) from error

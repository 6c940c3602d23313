"""Runs a Keras model, on any back end."""

from pathlib import Path

import keras
import numpy as np

from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.inference.runner import IdRunner
from keras_uncertainty.layers.core import AttentionCore
from keras_uncertainty.layers.cue_verdict import CueVerdict
from keras_uncertainty.manifest import KERAS_FILE, damaged
from keras_uncertainty.text import Vocabulary


class KerasRunner(IdRunner):
    def __init__(self, model: keras.Model, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary)
        self._network = model
        self._model = named_outputs(model)

    @property
    def keras_model(self) -> keras.Model:
        return self._network

    def run_ids(self, ids: np.ndarray) -> dict[str, np.ndarray]:
        rows = len(ids)
        if keras.backend.backend() == "jax":  # It compiles each new shape, so keep to a few.
            ids = np.pad(ids, [(0, (1 << (size - 1).bit_length()) - size) for size in ids.shape])
        return {name: output[:rows] for name, output in self._model.predict_on_batch(ids).items()}


def load_keras_model(folder: Path) -> keras.Model:
    """Load a model folder's network, without running any code that is stored in it."""
    path = folder / KERAS_FILE
    try:
        return keras.saving.load_model(path.resolve(), compile=False, safe_mode=True)
    except Exception as error:  # Keras, zipfile and h5py raise errors with no common base.
        if "keras_hub" in str(error):
            import_extra("keras_hub", "transformer")
        if "Could not locate" in str(error) or "safe_mode" in str(error):
            raise KuzError(
                f"{path} needs a layer or function that Keras does not know. Register it with "
                "keras.saving.register_keras_serializable, and import its module first."
            ) from error
        raise damaged(path, error) from error


def named_outputs(model: keras.Model) -> keras.Model:
    """Return a model that shares the weights of `model`, and whose outputs are a dict.

    It holds `"probability"`, `(batch,)`, and `"attention"`, `(batch, time)`, where a layer named
    "attention" returns its weights. Several heads are averaged. A `CueVerdict` adds
    `"cue_probability"` and `"cue_start"`, shaped like the attention.
    """
    if isinstance(model, keras.Function):
        ids, probability = model.input, model.output
    else:
        ids = keras.Input((None,), dtype="int32")
        probability = model(ids)
    shapes = [
        [tensor.shape[1:] for tensor in keras.tree.flatten(end)] for end in (ids, probability)
    ]
    if shapes != [[(None,)], [(1,)]]:
        raise KuzError(
            f"{model.name} maps the shapes {shapes[0]} to {shapes[1]}, batch aside. Give a model "
            "from word ids of any length, (None,), to one probability, (1,)."
        )
    [ids], [probability] = keras.tree.flatten(ids), keras.tree.flatten(probability)
    # Keras's automatic names could clash with those of a model that another process saved.
    flatten = keras.layers.Reshape((), dtype="float32", name="named_probability")
    outputs = {"probability": flatten(probability)}
    if (weights := _attention_weights(model)) is not None:
        mean = keras.layers.GlobalAveragePooling1D if weights.ndim == 3 else keras.layers.Identity
        outputs["attention"] = mean(dtype="float32", name="named_attention")(weights)
    if verdict := cue_verdict(model):
        for name, tags in zip(("cue_probability", "cue_start"), verdict.output[1:], strict=True):
            outputs[name] = keras.layers.Identity(dtype="float32", name=f"named_{name}")(tags)
    return keras.Model(ids, outputs, name=model.name)


def cue_verdict(model: keras.Model) -> CueVerdict | None:
    """Return the layer through which a functional model finds cues, if it has one."""
    found = model.layers if isinstance(model, keras.Function) else []
    return next((layer for layer in found if isinstance(layer, CueVerdict)), None)


def _attention_weights(model: keras.Model) -> keras.KerasTensor | None:
    if isinstance(model, keras.Function):
        for layer in model.layers:
            if isinstance(layer, AttentionCore) and layer.name == "attention":
                _weighted, *weights = keras.tree.flatten(layer.output)
                return weights[0] if weights else None
    return None

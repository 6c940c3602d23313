"""What an export is made from: a detector's Keras model, words and manifest."""

from dataclasses import replace
from pathlib import Path

import keras
import tensorflow as tf

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector
from keras_uncertainty.inference.keras_runner import named_outputs
from keras_uncertainty.inference.loading import BASELINE_FORMATS
from keras_uncertainty.manifest import VOCABULARY_FILE


def exportable_model(detector: Detector) -> keras.Model:
    """Return the detector's model in float32 and with named outputs, or say why there is none."""
    if not isinstance(detector, Detector):
        raise KuzError(
            f"Expected a Detector, not a {type(detector).__name__}. "
            "Pass Detector.load(folder) or Detector.from_model(model, vocabulary)."
        )
    name, model = detector.manifest.model, detector.keras_model
    if detector.manifest.format in BASELINE_FORMATS:
        raise KuzError(
            f"Export does not apply to {name}, which is not a neural network. "
            "Use its model folder as it is."
        )
    if model is None:
        raise KuzError(f"This {name} is an export already. Give the folder that kuz train wrote.")
    if keras.backend.backend() != "tensorflow":
        raise KuzError(
            f"Export runs on TensorFlow, but Keras is using {keras.backend.backend()}. Save "
            "the model, and export it in a process with KERAS_BACKEND=tensorflow."
        )
    return named_outputs(_in_float32(model))


def _in_float32(model: keras.Model) -> keras.Model:
    """Return a mixed-precision model's float32 twin, which is the faster of the two on a CPU."""
    if all(layer.compute_dtype == layer.variable_dtype for layer in model.layers):
        return model
    config = model.to_json()
    for policy in ('"mixed_float16"', '"mixed_bfloat16"'):
        config = config.replace(policy, '"float32"')
    twin = keras.models.model_from_json(config)
    twin.set_weights(model.get_weights())
    return twin


def write_description(
    detector: Detector, format: str, folder: Path, quantize: str | None = None
) -> None:
    """Write the manifest and the vocabulary of an export."""
    manifest = replace(
        detector.manifest,
        format=format,
        labels=detector.labels,
        threshold=float(detector.threshold),
        export={"quantize": quantize, "tensorflow": tf.__version__},
    )
    folder.mkdir(exist_ok=True)
    manifest.save(folder)
    detector.vocabulary.save(folder / VOCABULARY_FILE)

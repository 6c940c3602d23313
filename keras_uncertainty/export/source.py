"""What an export is made from: a detector's Keras model, words and manifest."""

from dataclasses import replace
from pathlib import Path

import keras
import tensorflow as tf

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector
from keras_uncertainty.inference.declared import describe_model, named_outputs
from keras_uncertainty.inference.loading import BASELINE_FORMATS
from keras_uncertainty.manifest import NO_CALIBRATION, VOCABULARY_FILE


def exportable_model(detector: Detector) -> keras.Model:
    """Return the detector's model in float32, or say why there is none."""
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
    if detector.rules:
        raise KuzError("An export cannot hold rules. Give them when you load the export instead.")
    if keras.backend.backend() != "tensorflow":
        raise KuzError(
            f"Export runs on TensorFlow, but Keras is using {keras.backend.backend()}. Save "
            "the model, and export it in a process with KERAS_BACKEND=tensorflow."
        )
    return _in_float32(model)


def with_named_outputs(model: keras.Model, detector: Detector) -> keras.Model:
    """Return the model whose outputs the export has, with any calibration of the manifest's."""
    named, (scale, offset) = named_outputs(model), detector.manifest.calibration
    if detector.kinds or (scale, offset) == NO_CALIBRATION:
        return named
    raw = keras.ops.clip(named.output["probability"], 1e-7, 1 - 1e-7)
    calibrated = keras.ops.sigmoid(scale * keras.ops.log(raw / (1 - raw)) + offset)
    return keras.Model(named.input, named.output | {"probability": calibrated}, name=named.name)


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
    # A graph's own probability is calibrated already. `kind_logit`, and NumPy's arrays, are not.
    is_applied = format != "numpy" and not detector.kinds
    manifest = replace(
        detector.manifest,
        format=format,
        outputs=describe_model(detector.keras_model, detector.labels)["outputs"],
        kinds=detector.kinds,
        calibration=NO_CALIBRATION if is_applied else detector.manifest.calibration,
        files={},
        labels=detector.labels,
        threshold=float(detector.threshold),
        export={"quantize": quantize, "tensorflow": tf.__version__},
    )
    folder.mkdir(exist_ok=True)
    manifest.save(folder)
    detector.vocabulary.save(folder / VOCABULARY_FILE)

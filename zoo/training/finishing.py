"""The last step for a fitted Keras model: calibration, inside its weights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from keras.activations import sigmoid

from keras_uncertainty.evaluation.calibration import Platt
from keras_uncertainty.inference.declared import describe_model, set_verdict
from keras_uncertainty.layers import CueVerdict
from keras_uncertainty.manifest import Manifest
from keras_uncertainty.zoo.training.fitting import Fit, device_name


def finish(
    fit: Fit, manifest: Manifest, dev_labels: Sequence[int], dev_probabilities: np.ndarray
) -> Manifest:
    """Calibrate the model, and return its manifest. The threshold moves along, so no label does."""
    platt = Platt.fit(dev_labels, dev_probabilities)
    calibrated = _calibrate(fit.model, platt, manifest.kinds)
    facts = {
        "best_epoch": fit.epochs,
        "device": device_name(),
        "calibration": platt._asdict() if calibrated else None,
    }
    return replace(
        manifest,
        threshold=round(float(platt(manifest.threshold)), 6) if calibrated else manifest.threshold,
        training=manifest.training | facts,
        **describe_model(fit.model),
    )


def _calibrate(model: keras.Model, platt: Platt, kinds: Sequence[str]) -> bool:
    """Put the correction into the last layer, and return whether that has a logit to correct."""
    last: Any = model.operations[-1] if isinstance(model, keras.Function) else None
    if kinds:
        set_verdict(model, kinds, platt)
    elif isinstance(last, CueVerdict):
        last.set_weights([np.array(platt.after(last.get_weights()[0]))])
    elif type(last) is keras.layers.Dense and last.use_bias and last.activation is sigmoid:
        kernel, bias = last.get_weights()
        last.set_weights([platt.scale * kernel, platt.scale * bias + platt.offset])
    else:
        return False
    return True

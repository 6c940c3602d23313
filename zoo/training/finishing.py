"""The last step for a fitted Keras model: calibration, inside its weights."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from keras.activations import sigmoid, softmax

from keras_uncertainty.data import Example
from keras_uncertainty.evaluation.calibration import ClassCorrection, Platt, logit_drift
from keras_uncertainty.inference.declared import describe_model, set_verdict
from keras_uncertainty.layers import CueVerdict
from keras_uncertainty.manifest import Manifest
from keras_uncertainty.zoo.training.fitting import Fit, device_name

#: The two fits of a run are compared on at most this many sentences.
_SENTENCES_TO_COMPARE = 4000


def refit_drift(first: Fit, refit: Fit, core: Sequence[Example], threshold: float) -> float:
    """Return how much higher the refit's logits are than the first fit's, around the threshold.

    Dev judges only the first fit, and two fits can end with very different biases. Both have
    trained on the core, so there they should flag equally many sentences.
    """
    sample = core[:: math.ceil(len(core) / _SENTENCES_TO_COMPARE)]
    return logit_drift(first.probabilities(sample), refit.probabilities(sample), threshold)


def finish(
    fit: Fit,
    manifest: Manifest,
    dev_labels: Sequence[int],
    dev_probabilities: np.ndarray,
    drift: float = 0.0,
) -> Manifest:
    """Calibrate the model, and return its manifest. The threshold moves along with the logits.

    Args:
        drift: How much higher this fit's logits are than those behind `dev_probabilities`.
    """
    correction: Platt | ClassCorrection
    threshold = manifest.threshold
    if manifest.is_multiclass:
        correction = ClassCorrection.fit(dev_labels, dev_probabilities)
        calibrated = _correct_dense(fit.model, softmax, *correction)
    else:
        on_dev = Platt.fit(dev_labels, dev_probabilities)
        correction = on_dev.after((1.0, -drift))
        calibrated = _calibrate(fit.model, correction, manifest.kinds)
        threshold = round(float((on_dev if calibrated else Platt(1.0, drift))(threshold)), 6)
    facts = {
        "best_epoch": fit.epochs,
        "device": device_name(),
        "calibration": correction._asdict() if calibrated else None,
    }
    return replace(
        manifest,
        threshold=threshold,
        training=manifest.training | facts,
        **describe_model(fit.model, manifest.labels),
    )


def _calibrate(model: keras.Model, platt: Platt, kinds: Sequence[str]) -> bool:
    """Put the correction into the last layer, and return whether that has a logit to correct."""
    last: Any = model.operations[-1] if isinstance(model, keras.Function) else None
    if kinds:
        set_verdict(model, kinds, platt)
    elif isinstance(last, CueVerdict):
        last.set_weights([np.array(platt.after(last.get_weights()[0]))])
    else:
        return _correct_dense(model, sigmoid, *platt)
    return True


def _correct_dense(model: keras.Model, activation: Any, scale: float, offset: Any) -> bool:
    last: Any = model.operations[-1] if isinstance(model, keras.Function) else None
    if type(last) is not keras.layers.Dense or not last.use_bias or last.activation != activation:
        return False
    kernel, bias = last.get_weights()
    last.set_weights([scale * kernel, scale * bias + np.array(offset)])
    return True

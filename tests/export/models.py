"""Tiny untrained models, and the sentences to try them on."""

import keras
import numpy as np
import pytest

from keras_uncertainty import Detector
from keras_uncertainty.text import MAX_TOKENS
from keras_uncertainty.zoo import create_model
from keras_uncertainty.zoo.models.registry import get_model

needs_tensorflow = pytest.mark.skipif(
    keras.backend.backend() != "tensorflow", reason="export runs on the TensorFlow back end"
)

SIZES = {"filters": 6, "rnn_units": 3, "attention_units": 5, "hidden_units": 7, "units": 4}
SENTENCES = [
    "The old town might be closed on Sundays, far from the sea.",
    "",
    "Ana",
    "A CAFÉ -LRB-zzz-RRB- probably is new",
    "It is",
]
OVERLONG = "It may be new. " + "zzz " * MAX_TOKENS


def with_random_weights(model):
    """Move every trainable weight, so that no bias is zero and no attention is flat."""
    random = np.random.default_rng(0)
    for weight in model.trainable_weights:
        weight.assign(random.normal(scale=0.3, size=weight.shape))
    return model


def tiny_model(name, vocabulary, **settings):
    cues = vocabulary.embed(["may", "might", "probably is"])
    sizes = {key: size for key, size in SIZES.items() if key in get_model(name).defaults}
    model = create_model(name, vocabulary, cue_vectors=cues, **sizes | settings)
    return with_random_weights(model)


def own_model(vocabulary, *layers):
    """Return a user's model: an embedding, `layers`, and a probability."""
    ids = keras.Input((None,), dtype="int32")
    x = keras.layers.Embedding(len(vocabulary), 8, mask_zero=True)(ids)
    for layer in layers:
        x = layer(x)
    return with_random_weights(keras.Model(ids, keras.layers.Dense(1, "sigmoid")(x), name="own"))


def write_folder(model, vocabulary, folder, **options):
    folder.mkdir()
    Detector.from_model(model, vocabulary, **options).manifest.save(folder)
    vocabulary.save(folder / "vocabulary.json")
    model.save(folder / "model.keras")
    return folder


def assert_matches(export, model, vocabulary, tolerance=1e-4):
    """Compare an export, on each sentence alone and on a mixed batch, with the Keras model."""
    expected = model.predict_on_batch(vocabulary.encode(SENTENCES))[:, 0]
    alone = [export.predict_proba([text])[0] for text in SENTENCES]
    assert np.ptp(expected) > 1e-3
    np.testing.assert_allclose(alone, expected, atol=tolerance, rtol=0)
    np.testing.assert_allclose(export.predict_proba(SENTENCES), expected, atol=tolerance, rtol=0)

"""What each released format version has stored still opens, and gives what it gave."""

import json
from dataclasses import asdict
from pathlib import Path

import keras
import numpy as np
import pytest

import keras_uncertainty.layers  # noqa: F401
from keras_uncertainty import Detector
from keras_uncertainty.manifest import FORMAT_VERSION

VERSIONS = [Path(__file__).with_name("stored") / str(n + 1) for n in range(FORMAT_VERSION)]
MODELS = {
    f"{folder.name}/{name}": (folder / name, predictions)
    for folder in VERSIONS
    for name, predictions in json.loads((folder / "predictions.json").read_bytes()).items()
}


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model(name):
    folder, stored = MODELS[name]
    predictions = Detector.load(folder).predict(row["text"] for row in stored)
    for row, prediction in zip(stored, predictions, strict=True):
        found = json.loads(json.dumps(asdict(prediction)))
        expected = row | {"probability": pytest.approx(row["probability"], abs=1e-4)}
        assert {field: found[field] for field in row} == expected


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_stored_keras_file_with_every_layer(folder):
    model = keras.saving.load_model(folder / "layers.keras")
    with np.load(folder / "layer_inputs.npz") as ids, np.load(folder / "layer_outputs.npz") as old:
        for found, expected in zip(model(list(ids.values())), old.values(), strict=True):
            np.testing.assert_allclose(keras.ops.convert_to_numpy(found), expected, atol=1e-4)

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
from keras_uncertainty.zoo import fine_tune
from tests.conftest import some_quick

VERSIONS = [Path(__file__).with_name("stored") / str(n + 1) for n in range(FORMAT_VERSION)]
MODELS = {
    f"{folder.name}/{name}": (folder / name, predictions)
    for folder in VERSIONS
    for name, predictions in json.loads((folder / "predictions.json").read_bytes()).items()
}
TRAINABLE = [
    name
    for name, (folder, _) in MODELS.items()
    if (folder / "model.keras").exists() or (folder / "tagger.npz").exists()
    # Other tests export and fine-tune new models, which are of the latest format.
    if folder.parent != VERSIONS[-1] or folder.name in ("export_numpy", "transformer")
]


def assert_holds(found, stored):
    """Fail unless `found` has all that was stored. A later release may have more fields."""
    if isinstance(stored, dict):
        for field, value in stored.items():
            assert_holds(found[field], value)
    elif isinstance(stored, list):
        for item, value in zip(found, stored, strict=True):
            assert_holds(item, value)
    else:
        assert found == (pytest.approx(stored, abs=1e-4) if isinstance(stored, float) else stored)


def assert_predicts(folder, stored):
    predictions = Detector.load(folder).predict(row["text"] for row in stored)
    assert_holds(list(map(asdict, predictions)), stored)


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model(name):
    folder, stored = MODELS[name]
    assert_predicts(folder, stored)
    for row in stored:
        assert_predicts(folder, [row])


@pytest.mark.parametrize("name", some_quick(TRAINABLE, "1/export_numpy"))
def test_a_stored_model_exports_and_fine_tunes(name, exports, toy_corpus, tmp_path):
    folder, stored = MODELS[name]
    detector = Detector.load(folder)
    writers = [exports.export_savedmodel, exports.export_tflite]
    for export in writers + [exports.export_numpy] * (detector.manifest.model == "cue_tagger"):
        assert_predicts(export(detector, tmp_path / export.__name__).path, stored)

    tuned = Detector.load(fine_tune(folder, toy_corpus, out=tmp_path / "m", epochs=1, refit=False))
    texts = [row["text"] for row in stored]
    assert tuned.vocabulary.encode(texts).tolist() == detector.vocabulary.encode(texts).tolist()
    assert tuned.manifest.all_kinds == detector.manifest.all_kinds
    assert tuned.predict_proba(texts).tolist() != detector.predict_proba(texts).tolist()


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_stored_keras_file_with_every_layer(folder):
    model = keras.saving.load_model(folder / "layers.keras")
    with np.load(folder / "layer_inputs.npz") as ids, np.load(folder / "layer_outputs.npz") as old:
        for found, expected in zip(model(list(ids.values())), old.values(), strict=True):
            np.testing.assert_allclose(keras.ops.convert_to_numpy(found), expected, atol=1e-4)

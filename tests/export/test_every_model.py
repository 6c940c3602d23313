"""Each Keras model of the zoo, and users' own, as SavedModel, ONNX and TFLite."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import keras
import pytest
from ai_edge_litert import schema_py_generated as schema

from keras_uncertainty import Detector, layers
from keras_uncertainty.zoo import list_models
from keras_uncertainty.zoo.models.registry import get_model
from tests.conftest import some_quick
from tests.export.models import (
    SENTENCES,
    assert_matches,
    own_model,
    tiny_model,
    with_random_weights,
)


def assert_exports(exports, model, vocabulary, folder, tolerance=1e-4):
    pytest.importorskip("tf2onnx")
    detector = Detector.from_model(model, vocabulary)
    for export in (exports.export_savedmodel, exports.export_onnx, exports.export_tflite):
        report = export(detector, folder / export.__name__)
        assert report.difference <= 1e-4
        assert_matches(Detector.load(report.path), model, vocabulary, tolerance)
    file = schema.ModelT.InitFromPackedBuf((report.path / "model.tflite").read_bytes())
    assert schema.BuiltinOperator.CUSTOM not in [op.builtinCode for op in file.operatorCodes]


@pytest.mark.parametrize(
    "name",
    some_quick([name for name in list_models() if get_model(name).neural], "cnn_ext_word_perpos"),
)
def test_zoo_model(exports, toy_vocabulary, offline_settings, tmp_path, name):
    model = tiny_model(name, toy_vocabulary, **offline_settings(name))
    assert_exports(exports, model, toy_vocabulary, tmp_path)


def test_a_subclassed_model_is_exported_unfolded(exports, toy_vocabulary, tmp_path):
    class Own(keras.Model):
        def __init__(self):
            super().__init__()
            self.words = keras.layers.Embedding(len(toy_vocabulary), 16, mask_zero=True)
            self.attend = layers.ExternalAttention(toy_vocabulary.embed(["may", "might"]), 4)
            self.average, self.drop = layers.AttentionAverage(), keras.layers.Dropout(0.5)
            self.decide = keras.layers.Dense(1, "sigmoid")

        def call(self, ids):
            return self.decide(self.drop(self.average(self.attend(self.words(ids)))))

    model = Own()
    model(toy_vocabulary.encode(["It is"]))
    assert_exports(exports, with_random_weights(model), toy_vocabulary, tmp_path)


def test_a_model_of_stock_layers(exports, toy_vocabulary, tmp_path):
    model = own_model(toy_vocabulary, keras.layers.LSTM(3), keras.layers.Dropout(0.5))
    assert_exports(exports, model, toy_vocabulary, tmp_path)


def test_a_mixed_precision_model_is_exported_in_float32(exports, toy_vocabulary, tmp_path):
    keras.config.set_dtype_policy("mixed_float16")
    try:
        model = tiny_model("cnn", toy_vocabulary)
    finally:
        keras.config.set_dtype_policy("float32")
    assert_exports(exports, model, toy_vocabulary, tmp_path, tolerance=1e-2)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_a_model_from_another_back_end(exports, model_folder, tmp_path, backend):
    if not find_spec(backend):
        pytest.skip(f"needs {backend}")
    script = """
import sys
from pathlib import Path
from keras_uncertainty import Detector
from tests.export.models import SENTENCES, write_folder
detector = Detector.load(sys.argv[1])
model, vocabulary = detector.keras_model, detector.vocabulary
model.compile("sgd", "binary_crossentropy")
ids = vocabulary.encode(SENTENCES)
model.train_on_batch(ids, ids[:, :1] % 2)
write_folder(model, vocabulary, Path(sys.argv[2]))
print(*detector.predict_proba(SENTENCES))
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script, model_folder, tmp_path / "model"],
        env=os.environ | {"KERAS_BACKEND": backend},
        cwd=Path(__file__).parents[2],
    )
    report = exports.export_savedmodel(Detector.load(tmp_path / "model"), tmp_path / "out")
    found = Detector.load(report.path).predict_proba(SENTENCES)
    assert found == pytest.approx(list(map(float, output.split())), abs=1e-4)

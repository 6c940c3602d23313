"""Each Keras model of the zoo, and users' own, as SavedModel, ONNX and TFLite."""

import keras
import pytest
from ai_edge_litert import schema_py_generated as schema

from keras_uncertainty import Detector, layers
from keras_uncertainty.zoo import list_models
from keras_uncertainty.zoo.models.registry import get_model
from tests.conftest import some_quick
from tests.export.models import (
    assert_matches,
    own_model,
    tiny_model,
    with_random_weights,
)

FORMATS = ("savedmodel", "onnx", "tflite")
#: Every layer of these models is in another model too, so each is exported to one format only.
RECOMBINATIONS = {
    "rnn": "onnx",
    "rnn_att_only": "tflite",
    "rnn_int_word": "onnx",
    "rnn_ext_hidden": "savedmodel",
    "rnn_ext_word": "tflite",
    "cnn": "savedmodel",
    "cnn_int_hidden": "onnx",
    "cnn_int_word": "tflite",
}


def assert_exports(exports, model, vocabulary, folder, tolerance=1e-4, formats=FORMATS):
    pytest.importorskip("tf2onnx")
    detector = Detector.from_model(model, vocabulary)
    for format in formats:
        report = getattr(exports, f"export_{format}")(detector, folder / format)
        assert report.difference <= 1e-4
        assert_matches(Detector.load(report.path), model, vocabulary, tolerance)
        if format == "tflite":
            file = schema.ModelT.InitFromPackedBuf((report.path / "model.tflite").read_bytes())
            codes = [operator.builtinCode for operator in file.operatorCodes]
            assert schema.BuiltinOperator.CUSTOM not in codes


@pytest.mark.parametrize(
    "name",
    some_quick([name for name in list_models() if get_model(name).neural], "cnn_ext_word_perpos"),
)
def test_zoo_model(exports, toy_vocabulary, offline_settings, tmp_path, name):
    model = tiny_model(name, toy_vocabulary, **offline_settings(name))
    formats = [RECOMBINATIONS[name]] if name in RECOMBINATIONS else FORMATS
    assert_exports(exports, model, toy_vocabulary, tmp_path, formats=formats)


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

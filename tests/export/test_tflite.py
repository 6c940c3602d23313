import shutil

import keras
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.layers import AttentionAverage
from keras_uncertainty.text import Vocabulary
from tests.export.models import assert_matches, own_model, tiny_model


def test_the_folder_and_the_signature(tflite):
    names = sorted(path.name for path in tflite.iterdir())
    assert names == ["README.md", "manifest.json", "model.tflite", "vocabulary.json"]
    run = Interpreter(str(tflite / "model.tflite")).get_signature_runner("serving_default")
    assert run.get_input_details()["ids"]["shape_signature"].tolist() == [-1, -1]
    outputs = run(ids=np.array([[2, 1, 3], [4, 0, 0]], np.int32))
    assert {k: v.shape for k, v in outputs.items()} == {"probability": (2,), "attention": (2, 3)}


@pytest.mark.parametrize(("quantize", "share"), [("int8", 0.3), ("float16", 0.55)])
def test_quantisation_shrinks_the_tables(exports, toy_vocabulary, tmp_path, quantize, share):
    words = [*toy_vocabulary.words, *(f"w{number}" for number in range(8000))]
    vectors = np.random.default_rng(0).normal(size=(len(words), 16)).astype(np.float32)
    vocabulary = Vocabulary(words, vectors)
    model = tiny_model("cnn_ext_word", vocabulary, filters=16, pool_k=1)
    detector = Detector.from_model(model, vocabulary)
    report = exports.export_tflite(detector, tmp_path, quantize=quantize)
    float_tables = 4 * len(words) * (16 + 3 * 16 + 1)
    assert (tmp_path / "model.tflite").stat().st_size < share * float_tables
    assert 0 < report.difference < 0.05
    assert_matches(Detector.load(tmp_path), model, vocabulary, 0.05)


def test_replaces_only_an_export_and_only_on_request(exports, detector, tflite, tmp_path):
    out = shutil.copytree(tflite, tmp_path / "out")
    (out / "model.tflite").write_text("old")
    with pytest.raises(KuzError, match="--overwrite"):
        exports.export_tflite(detector, out)
    with pytest.raises(KuzError, match="not a TFLite export"):
        exports.export_tflite(detector, tmp_path, overwrite=True)
    exports.export_tflite(detector, out, overwrite=True, fold_convolution=False)
    assert_matches(Detector.load(out), detector.keras_model, detector.vocabulary)


def test_names_an_op_that_is_not_built_in(exports, toy_vocabulary, tmp_path):
    import tensorflow as tf

    odd = keras.layers.Lambda(lambda x: tf.math.bessel_i0e(x), output_shape=(8,))
    detector = Detector.from_model(
        own_model(toy_vocabulary, AttentionAverage(), odd), toy_vocabulary
    )
    with pytest.raises(KuzError, match=r"built-in ops .*\(BesselI0e\)"):
        exports.export_tflite(detector, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []

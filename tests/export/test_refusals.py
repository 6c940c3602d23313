"""What must not be exported, and the check that finds it."""

from dataclasses import replace

import keras
import numpy as np
import pytest

from keras_uncertainty import Detector, KuzError, layers
from keras_uncertainty.inference.declared import named_outputs
from tests.export.models import own_model, tiny_model


def parity_of(model, vocabulary):
    from keras_uncertainty.export.parity import Parity

    return Parity(named_outputs(model), vocabulary)


@pytest.mark.parametrize(
    ("layer", "output"), [("hidden", "probabilities"), ("attention", "weights")]
)
def test_the_check_notices_a_small_change(exports, toy_vocabulary, layer, output):
    model = tiny_model("cnn_int_word", toy_vocabulary)
    parity = parity_of(model, toy_vocabulary)
    weight = model.get_layer(layer).trainable_weights[0]
    weight.assign(1.02 * weight)
    with pytest.raises(KuzError, match=f"{output} differ"):
        parity.check(Detector.from_model(model, toy_vocabulary))


@pytest.mark.parametrize("tied", [True, False])
def test_a_stray_sentence_passes_only_at_a_near_tie(exports, toy_vocabulary, monkeypatch, tied):
    from keras_uncertainty.export import parity

    odd = "may is may" if tied else "may is new"
    monkeypatch.setattr(parity, "probe_sentences", lambda _: [odd, *["ana"] * 19])
    model = own_model(toy_vocabulary, layers.KMaxPerDim(1), keras.layers.Flatten())
    check = parity_of(model, toy_vocabulary).check
    embedding = model.layers[1].embeddings
    table = embedding.numpy()
    table[toy_vocabulary.ids("may")] += 1
    embedding.assign(table)
    if tied:
        assert check(Detector.from_model(model, toy_vocabulary)) == (pytest.approx(0, abs=1e-6), 1)
    else:
        with pytest.raises(KuzError, match="probabilities differ"):
            check(Detector.from_model(model, toy_vocabulary))


def test_a_quantised_model_that_is_far_off_is_refused(exports, toy_vocabulary):
    model = tiny_model("cnn", toy_vocabulary)
    parity = parity_of(model, toy_vocabulary)
    model.get_layer("probability").bias.assign([5.0])
    with pytest.raises(KuzError, match="more bits"):
        parity.check_quantized(Detector.from_model(model, toy_vocabulary))


@pytest.mark.filterwarnings("ignore:Layer .* mask")
def test_a_model_that_padding_leaks_into_is_refused(exports, toy_vocabulary, tmp_path):
    leaky = keras.layers.Conv1D(4, 3, padding="same"), keras.layers.GlobalAveragePooling1D()
    detector = Detector.from_model(own_model(toy_vocabulary, *leaky), toy_vocabulary)
    with pytest.raises(KuzError, match="Padding changes"):
        exports.export_savedmodel(detector, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


def test_a_model_that_gives_nan_is_refused(exports, toy_vocabulary, tmp_path):
    model = tiny_model("cnn", toy_vocabulary)
    model.get_layer("probability").bias.assign([np.nan])
    with pytest.raises(KuzError, match="NaN"):
        exports.export_tflite(Detector.from_model(model, toy_vocabulary), tmp_path / "out")


def test_only_a_keras_model_on_tensorflow_exports(
    exports, model_folder, tflite, tmp_path, monkeypatch
):
    detector = Detector.load(model_folder)
    with pytest.raises(KuzError, match="Expected a Detector"):
        exports.export_savedmodel(detector.keras_model, tmp_path)
    with pytest.raises(KuzError, match="an export already"):
        exports.export_savedmodel(Detector.load(tflite), tmp_path)
    with pytest.raises(KuzError, match="Unknown quantisation"):
        exports.export_tflite(detector, tmp_path, quantize="int4")
    monkeypatch.setattr(keras.backend, "backend", lambda: "jax")
    with pytest.raises(KuzError, match="KERAS_BACKEND=tensorflow"):
        exports.export_savedmodel(detector, tmp_path)
    detector.manifest = replace(detector.manifest, format="svm", model="svm")
    with pytest.raises(KuzError, match="does not apply to svm"):
        exports.export_savedmodel(detector, tmp_path)

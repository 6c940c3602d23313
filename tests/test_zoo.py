"""Every registered model is tested by being registered."""

from functools import partial
from unittest.mock import Mock

import keras
import numpy as np
import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.evaluation import score
from keras_uncertainty.zoo import create_model, list_models, register_model, train
from keras_uncertainty.zoo.experiments.paper import CONTROL, ROWS
from keras_uncertainty.zoo.models import registry
from keras_uncertainty.zoo.training import fitting
from tests.conftest import some_quick

QUICK = {"epochs": 7, "batch_size": 8, "learning_rate": 0.008, "word_dropout": 0.0}


def test_the_zoo_has_every_row_of_the_paper():
    assert set(list_models()) == set(ROWS) - {CONTROL} | {
        "cnn_ext_match",
        "cue_tagger",
        "transformer",
    }


@pytest.mark.parametrize(
    "name", some_quick(list_models(), "cnn_ext_word", "rnn", "svm_cues", "crf_cues", "hmm_cues")
)
def test_a_model_learns_saves_reloads_and_ignores_padding(
    name, toy_corpus, toy_vectors, offline_settings, tmp_path
):
    settings = QUICK | offline_settings(name) if registry.get_model(name).neural else {}
    folder = train(
        name, toy_corpus, out=tmp_path / "m", vectors=toy_vectors, refit=False, **settings
    )
    assert {path.suffix for path in folder.iterdir()} <= {".json", ".keras", ".crfsuite", ".md"}

    detector = Detector.load(folder)
    texts = [example.text for example in toy_corpus.examples]
    labels = [prediction.label for prediction in detector.predict(texts)]
    assert score([example.label for example in toy_corpus.examples], labels).f1 > 0.95

    mixed = ["", "may", "Ana may be new.", "far from the sea " * 9]
    alone = [detector.predict_proba([text])[0] for text in mixed]
    assert np.isfinite(alone).all()
    np.testing.assert_allclose(detector.predict_proba(mixed), alone, atol=1e-5)
    if model := detector.keras_model:
        padded = model(np.pad(detector.vocabulary.encode(mixed), [(0, 0), (0, 5)]))
        np.testing.assert_allclose(keras.ops.convert_to_numpy(padded)[:, 0], alone, atol=1e-5)


def test_a_created_model_is_plain_keras(toy_vocabulary, tmp_path):
    cues = toy_vocabulary.embed(["may", "it is thought"])
    model = create_model("cnn_ext_word", toy_vocabulary, cue_vectors=cues, filters=8)
    model.compile("adam", "binary_crossentropy")
    ids = toy_vocabulary.encode(["Ana may be new.", "It is new.", ""])
    model.fit(ids, np.array([1, 0, 0]), epochs=2, verbose=0)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert np.isfinite(model.predict_on_batch(ids)).all()
    np.testing.assert_array_equal(loaded.predict_on_batch(ids), model.predict_on_batch(ids))


def test_an_empty_sentence_is_finite_under_mixed_precision(toy_vocabulary):
    keras.config.set_dtype_policy("mixed_float16")
    try:
        model = create_model("cnn_att_only", toy_vocabulary, filters=4)
    finally:
        keras.config.set_dtype_policy("float32")
    assert np.isfinite(model.predict_on_batch(toy_vocabulary.encode(["", "It may"]))).all()


def test_sizes_follow_the_corpus():
    def sizes(corpus):
        settings = registry.get_model("cnn_ext_word").settings(corpus, {})
        return [settings[name] for name in ("filters", "hidden_units", "attention_units")]

    assert sizes("wiki") == [100, 200, 200]
    assert sizes("bio") == sizes("mine.csv") == [200, 50, 100]
    assert registry.get_model("cnn").settings("sst2", {})["filter_widths"] == (3, 4, 5)


def test_the_papers_gru_follows_equations_1_to_4(toy_vocabulary):
    model = create_model("rnn", toy_vocabulary, gru="paper", rnn_units=3)
    (both,) = (layer for layer in model.layers if isinstance(layer, keras.layers.Bidirectional))
    (w_z, w_r, w), (u_z, u_r, u) = (np.split(m, 3, 1) for m in both.forward_layer.get_weights())
    words, h = toy_vocabulary.vectors[2:6], np.zeros(3)

    def sigmoid(value):
        return 1 / (1 + np.exp(-value))

    for x in words:
        r, z = sigmoid(x @ w_r + h @ u_r), sigmoid(x @ w_z + h @ u_z)
        h = z * h + (1 - z) * sigmoid(x @ w + (r * h) @ u)
    np.testing.assert_allclose(keras.ops.convert_to_numpy(both(words[None])[1])[0], h, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("cnn_ext_wrod", {}, "Did you mean cnn_ext_word"),
        ("cnn", {"filter": 3}, "Did you mean filters"),
        ("cnn", {"filters": 0}, "at least 1"),
        ("cnn", {"attention_only": True}, "needs attention"),
        ("cnn_int_word", {"disagreement": 0.1}, "at least 2 heads"),
        ("cnn_ext_word", {}, "cue_vectors"),
        ("svm_cues", {}, "not a Keras model"),
    ],
)
def test_mistakes_are_named(toy_vocabulary, name, settings, message):
    with pytest.raises(KuzError, match=message):
        create_model(name, toy_vocabulary, **settings)


def test_a_users_model_trains_like_any_other(toy_corpus, toy_vectors, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_MODELS", dict(registry._MODELS))

    @register_model
    def bag(vocabulary, width=4):
        ids = keras.Input((None,), dtype="int32")
        words = keras.layers.Embedding(len(vocabulary), width, mask_zero=True)(ids)
        mean = keras.layers.GlobalAveragePooling1D()(words)
        return keras.Model(ids, keras.layers.Dense(1, "sigmoid")(mean))

    folder = train("bag", toy_corpus, out=tmp_path / "m", vectors=toy_vectors, width=9, **QUICK)
    manifest = Detector.load(folder).manifest
    assert manifest.settings == {"width": 9}
    assert manifest.dev["f1"] > 0.9
    with pytest.raises(KuzError, match="registered already"):
        register_model(bag)


def test_a_users_model_is_checked_before_it_is_trained(
    toy_corpus, toy_vectors, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(registry, "_MODELS", dict(registry._MODELS))
    monkeypatch.setattr(fitting, "run_epoch", Mock(side_effect=KeyboardInterrupt))

    class Unregistered(keras.layers.Dense):
        pass

    @register_model
    def own(vocabulary, fault=""):
        ids = keras.Input((None,), dtype="int32")
        words = keras.layers.Embedding(len(vocabulary), 4, "normal", mask_zero=True)(ids)
        if fault == "padding":
            words = keras.layers.Conv1D(4, 3, padding="same")(words)
        decide = (Unregistered if fault == "loading" else keras.layers.Dense)(1, "sigmoid")
        return keras.Model(ids, decide(keras.layers.GlobalAveragePooling1D()(words)))

    start = partial(train, "own", toy_corpus, out=tmp_path / "m", vectors=toy_vectors)
    with pytest.raises(KuzError, match="could not be loaded again"):
        start(fault="loading")
    for fault in ("", "padding"):
        with pytest.raises(KeyboardInterrupt):
            start(fault=fault)
        assert ("Padding changes" in caplog.text) == bool(fault)


@pytest.mark.parametrize("name", ["svm_cues", "crf_cues", "hmm_cues"])
def test_a_damaged_baseline_is_named_as_such(name, toy_corpus, tmp_path):
    folder = train(name, toy_corpus, out=tmp_path / "m")
    for path in folder.iterdir():
        if path.name not in ("manifest.json", "vocabulary.json", "crf.json"):
            path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(KuzError, match="damaged"):
        Detector.load(folder)

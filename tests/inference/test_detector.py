import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.inference.runner import BATCH_TOKENS, length_batches
from keras_uncertainty.text import MAX_TOKENS
from tests.export.models import (
    OVERLONG,
    SENTENCES,
    assert_matches,
    own_model,
    tiny_model,
    write_folder,
)

ODD = [OVERLONG, "It \ud800 may\x00be", "\u00ad", "new " * MAX_TOKENS]


@pytest.fixture(scope="module", params=["model_folder", "savedmodel", "tflite", "endpoint"])
def any_format(request):
    return Detector.load(request.getfixturevalue(request.param))


def test_a_model_folder_gives_the_models_probabilities(detector):
    assert_matches(detector, detector.keras_model, detector.vocabulary, 1e-5)


def test_every_format_gives_the_same_records(any_format, detector):
    texts = [*SENTENCES * 8, *ODD]
    assert (any_format.threshold, any_format.labels) == (0.55, ("a", "b"))
    assert any_format.vocabulary.words == detector.vocabulary.words
    columns = any_format.predict(texts), any_format.explain(texts), detector.explain(texts)
    for text, prediction, explanation, expected in zip(texts, *columns, strict=True):
        for found in (prediction, explanation.prediction):
            assert found.probability == pytest.approx(expected.prediction.probability, abs=1e-4)
            assert found.label == expected.prediction.label
            assert (found.text, found.truncated) == (text, text == OVERLONG)
        assert explanation.tokens == expected.tokens
        assert explanation.attention == pytest.approx(expected.attention, abs=1e-4)


def test_no_sentences_give_no_results(any_format):
    assert any_format.predict([]) == any_format.explain(iter([])) == []
    assert any_format.predict_proba([]).shape == (0,)


def test_an_overlong_sentence_is_scored_on_its_first_tokens(detector):
    [explanation] = detector.explain([OVERLONG])
    [cut] = detector.predict([OVERLONG[: explanation.tokens[-1].end]])
    assert len(explanation.tokens) == len(explanation.attention) == MAX_TOKENS
    assert (cut.probability, cut.truncated) == (explanation.prediction.probability, False)


def test_the_label_follows_the_threshold(model_folder):
    detector = Detector.load(model_folder)
    detector.threshold = probability = detector.predict(["Ana"])[0].probability
    assert detector.predict(["Ana"])[0].label == 1
    detector.threshold = probability + 1e-6
    assert detector.predict(["Ana"])[0].label == 0


@pytest.mark.parametrize(("name", "heads"), [("cnn_int_word", 3), ("cnn", 1)])
def test_explain_averages_heads_and_has_no_weights_without_attention(toy_vocabulary, name, heads):
    model = tiny_model(name, toy_vocabulary, heads=heads)
    [found] = Detector.from_model(model, toy_vocabulary).explain([" Café is"])
    assert found.tokens == (("cafe", 1, 5), ("is", 6, 8))
    assert found.attention is None if name == "cnn" else sum(found.attention) == pytest.approx(1)


@pytest.mark.parametrize(("texts", "message"), [("Ana", "in a list"), (["a", None], "Sentence 1")])
def test_refuses_what_is_not_a_list_of_strings(detector, texts, message):
    with pytest.raises(KuzError, match=message):
        detector.predict(texts)


def test_refuses_a_model_with_two_outputs(toy_vocabulary):
    ids = keras.Input((None,), dtype="int32")
    x = keras.layers.GlobalAveragePooling1D()(keras.layers.Embedding(len(toy_vocabulary), 2)(ids))
    with pytest.raises(KuzError, match="one probability"):
        Detector.from_model(keras.Model(ids, x), toy_vocabulary)


@given(lengths=st.lists(st.integers(0, 5000)), most=st.integers(1, 50))
def test_batches_are_bounded_and_hold_every_sentence_once(lengths, most):
    batches = list(length_batches(lengths, most))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert 1 <= len(batch) <= most
        assert len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= BATCH_TOKENS


@pytest.mark.parametrize(
    ("stored", "name"),
    [
        ("model_folder", "model.keras"),
        ("model_folder", "vocabulary.json"),
        ("savedmodel", "saved_model.pb"),
        ("savedmodel", "variables/variables.data-00000-of-00001"),
        ("tflite", "model.tflite"),
    ],
)
def test_a_file_that_was_cut_short_is_named_as_damaged(request, tmp_path, stored, name):
    folder = shutil.copytree(request.getfixturevalue(stored), tmp_path / "copy")
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(KuzError, match="missing or damaged"):
        Detector.load(folder)


def test_names_an_unknown_format_and_a_missing_folder(model_folder, tmp_path):
    with pytest.raises(KuzError, match="No model at"):
        Detector.load(tmp_path / "absent")
    manifest = shutil.copytree(model_folder, tmp_path / "copy") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": "coreml"}))
    with pytest.raises(KuzError, match="format 'coreml'"):
        Detector.load(manifest.parent)


def test_loading_runs_no_stored_code(toy_vocabulary, tmp_path):
    model = own_model(toy_vocabulary, keras.layers.GRU(2), keras.layers.Lambda(lambda x: x + 1))
    with pytest.raises(KuzError, match="register_keras_serializable"):
        Detector.load(write_folder(model, toy_vocabulary, tmp_path / "model"))


def test_threads_can_share_a_tflite_detector(tflite):
    detector, batches = Detector.load(tflite), [SENTENCES[:n] * 20 for n in range(1, 6)] * 8
    with ThreadPoolExecutor(4) as pool:
        for found, batch in zip(pool.map(detector.predict_proba, batches), batches, strict=True):
            np.testing.assert_array_equal(found, detector.predict_proba(batch))


def test_tflite_needs_neither_tensorflow_nor_keras(tflite, model_folder, detector):
    script = """
import sys
sys.modules.update(tensorflow=None, keras=None)
from keras_uncertainty import Detector, KuzError
print(Detector.load(sys.argv[1]).predict_proba(["It may be new."])[0])
try:
    Detector.load(sys.argv[2])
except KuzError as error:
    print(error)
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script, tflite, model_folder], text=True
    )
    probability, refusal = output.splitlines()
    assert float(probability) == pytest.approx(detector.predict_proba(["It may be new."])[0], 1e-4)
    assert "needs keras, which is not installed" in refusal

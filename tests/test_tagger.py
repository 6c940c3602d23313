"""The cue tagger: spans, domains, calibration, distillation, fine-tuning and its NumPy format."""

import json
from dataclasses import replace

import numpy as np
import pytest

from keras_uncertainty import Cue, Detector, KuzError
from keras_uncertainty.data import Corpus, Example
from keras_uncertainty.evaluation import evaluate
from keras_uncertainty.text import Vocabulary
from keras_uncertainty.zoo import fine_tune, train
from tests.export.models import OVERLONG, SENTENCES, tiny_model

QUICK = {"epochs": 6, "batch_size": 8, "learning_rate": 0.01, "refit": False}


@pytest.fixture(scope="module")
def tagger(toy_corpus, toy_vectors, tmp_path_factory):
    out = tmp_path_factory.mktemp("tagger")
    return train(
        "cue_tagger", toy_corpus, out=out, vectors=toy_vectors, members=2, units=8, **QUICK
    )


def test_cues_point_into_the_text_as_it_was_given(tagger, toy_corpus):
    detector = Detector.load(tagger)
    hedged, plain = detector.predict(["A cafe\u0301  MI\u00adGHT be new.", "A café is new."])
    assert (hedged.cues, plain.cues) == ((Cue("MI\u00adGHT", 9, 15),), ())
    result = evaluate(detector, toy_corpus.examples)
    assert (result.cue_scores.cues, result.cue_scores.f1) == (90, 1)
    assert result.calibration_error < 0.05


def test_evaluation_counts_exact_spans_and_ranks_mistakes(tagger):
    examples = [
        Example("It may be new.", 1, ((3, 6),)),
        Example("It might be new.", 1, ((3, 11),)),
        Example("It probably is new.", 1, None),
        Example("Ana may be zzz.", 0, ()),
        Example("Ana is new.", 1, ((4, 6),)),
    ]
    result = evaluate(Detector.load(tagger), examples)
    assert (result.cue_scores.precision, result.cue_scores.recall) == pytest.approx((1 / 3, 1 / 3))
    assert result.unknown_word_rate == 1 / 24
    errors = [p.probability if p.label else 1 - p.probability for p in result.mistakes]
    assert {p.text for p in result.mistakes} == {"Ana may be zzz.", "Ana is new."}
    assert errors == sorted(errors, reverse=True)


def test_each_domain_keeps_its_own_idea_of_a_cue(toy_corpus, toy_vectors, tmp_path):
    def in_domain(example):
        if example.text.startswith(("Ana", "It", "A café")):
            return replace(example, domain="loose")
        strict = example.label and "probably" not in example.text
        return replace(example, domain="strict", label=int(strict), cues=example.cues * strict)

    corpus = Corpus(list(map(in_domain, toy_corpus.examples)))
    arguments = {"vectors": toy_vectors, "dilations": (1,), "word_dropout": 0.0} | QUICK
    folder = train(
        "cue_tagger", corpus, out=tmp_path / "m", domains=("loose", "strict"), **arguments
    )
    found = Detector.load(folder).predict(["Ana probably is new.", "The old town probably is new."])
    assert [prediction.label for prediction in found] == [1, 0]
    with pytest.raises(KuzError, match="the domain 'news'"):
        train("cue_tagger", corpus, out=tmp_path / "n", domains=("loose", "news"), **arguments)


@pytest.mark.parametrize("name", ["cnn", "cue_tagger"])
def test_calibration_is_in_the_weights(name, toy_corpus, toy_vectors, tmp_path, monkeypatch):
    from keras_uncertainty.evaluation.calibration import Platt

    def run(platt):
        monkeypatch.setattr(Platt, "fit", lambda *_: platt)
        out = tmp_path / str(platt.scale)
        return Detector.load(
            train(name, toy_corpus, out=out, vectors=toy_vectors, epochs=1, refit=False)
        )

    platt = Platt(0.5, -1.0)
    raw, calibrated = run(Platt(1.0, 0.0)), run(platt)
    expected = platt(raw.predict_proba(SENTENCES[2:]))
    np.testing.assert_allclose(calibrated.predict_proba(SENTENCES[2:]), expected, atol=1e-5)
    assert calibrated.threshold == pytest.approx(platt(raw.threshold), abs=1e-6)


def test_a_student_learns_from_unlabelled_text(tagger, toy_corpus, toy_vectors, tmp_path):
    labelled = Corpus([e for e in toy_corpus.examples if "probably" not in e.text])
    more = [example.text for example in toy_corpus.examples]
    arguments = {"vectors": toy_vectors, "teachers": [tagger], "unlabelled": more} | QUICK
    student = Detector.load(train("cue_tagger", labelled, out=tmp_path / "m", units=8, **arguments))
    assert student.predict(["It probably is new."])[0].cues == (Cue("probably", 3, 11),)
    assert student.manifest.training["unlabelled"] == 30  # None of them is a dev sentence.


def test_a_tagger_commits_to_a_cue_where_no_span_is_known(toy_corpus, toy_vectors, tmp_path):
    corpus = Corpus([replace(example, cues=None) for example in toy_corpus.examples])
    folder = train("cue_tagger", corpus, out=tmp_path / "m", vectors=toy_vectors, **QUICK)
    [hedged] = Detector.load(folder).explain(["The old town may be far from the sea."])
    assert max(hedged.cue_probability) > 0.9


def test_fine_tuning_a_preset_moves_it_to_the_new_labels(kuz, toy_corpus, tmp_path):
    rows = [
        {"text": e.text, "label": int("will" in e.text or e.label)} for e in toy_corpus.examples
    ]
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, rows)))
    kuz("train", "--from", "fast", "--data", "own.jsonl", "--out", "own", "--no-refit")
    texts = ["The new bridge will be closed.", "The data suggest otherwise.", "It is closed."]
    assert [p.label for p in Detector.load("fast").predict(texts)] == [0, 1, 0]
    assert [p.label for p in Detector.load("own").predict(texts)] == [1, 1, 0]
    [denied] = Detector.load("own").predict(["The town is not far from the sea."])
    assert [(cue.text, cue.kind) for cue in denied.other_cues] == [("not", "negation")]


def test_only_a_keras_model_is_fine_tuned(toy_corpus, tmp_path):
    with pytest.raises(KuzError, match="no Keras model"):
        fine_tune(train("hmm_cues", toy_corpus, out=tmp_path / "m"), toy_corpus)


@pytest.mark.parametrize(
    "settings",
    [
        {"members": 3, "domains": ("a", "b"), "dilations": (3, 1, 2)},
        {"members": 2, "kinds": ("a", "negation"), "scopes": True, "scope_units": 3},
        {"kinds": ("a", "b"), "skip_words": True},
    ],
)
def test_the_numpy_kernel_is_the_keras_model(exports, toy_vocabulary, tmp_path, settings):
    model = tiny_model("cue_tagger", toy_vocabulary, **settings)
    model.get_layer("cues").calibration.assign([0.3, -1.0])
    if "skip_words" in settings:
        model.get_layer("candidates").set_weights(
            [np.random.default_rng(0).integers(2, size=(len(toy_vocabulary), 2))]
        )
    detector = Detector.from_model(model, toy_vocabulary)
    report = exports.export_numpy(detector, tmp_path / "out", quantize="int8")
    assert report.difference < 0.02
    stored = Detector.load(report.path)
    twin = Detector.from_model(stored.keras_model, stored.vocabulary, stored.threshold)
    texts = [*SENTENCES, OVERLONG, OVERLONG, *SENTENCES]
    for found, expected in zip(stored.explain(texts), twin.explain(texts), strict=True):
        assert found.cue_probability == pytest.approx(expected.cue_probability, abs=1e-5)
        probability = pytest.approx(expected.prediction.probability, abs=1e-5)
        assert found.prediction == replace(expected.prediction, probability=probability)
    assert stored.predict([]) == []


def test_quantising_keeps_each_words_own_vector(exports, tmp_path):
    words = ["[PAD]", "[UNK]", *map(str, range(4000))]
    vocabulary = Vocabulary(words, np.zeros((len(words), 2), np.float32))
    detector = Detector.from_model(tiny_model("cue_tagger", vocabulary), vocabulary)
    report = exports.export_tflite(detector, tmp_path / "out", quantize="int8")
    expected = detector.predict_proba(words[2::50])
    found = Detector.load(report.path).predict_proba(words[2::50])
    assert abs(found - expected).max() < 0.1 * np.ptp(expected)


def test_the_numpy_format_is_for_taggers(exports, toy_vocabulary, tmp_path):
    detector = Detector.from_model(tiny_model("cnn", toy_vocabulary), toy_vocabulary)
    with pytest.raises(KuzError, match="holds a cue_tagger"):
        exports.export_numpy(detector, tmp_path / "out")

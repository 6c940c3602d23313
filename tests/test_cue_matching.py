"""`cnn_ext_match`: its matches, its exports, and replacing its lexicon."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.explain import cue_matches
from keras_uncertainty.zoo import create_model, replace_cues, train
from keras_uncertainty.zoo.audit.probe import Probe
from keras_uncertainty.zoo.training.job import Job
from tests.conftest import CUES

TEXTS = ["Ana MIGHT be new.", "", "It really is old, it may be.", "zzz"]


@pytest.fixture(scope="module")
def matcher(toy_corpus, toy_vectors, tmp_path_factory):
    quick = {"epochs": 3, "batch_size": 16, "learning_rate": 0.01, "filters": 4, "refit": False}
    out = tmp_path_factory.mktemp("matcher")
    return train("cnn_ext_match", toy_corpus, out=out, vectors=toy_vectors, cues=CUES, **quick)


def test_each_word_is_matched_with_its_nearest_cue(matcher):
    detector = Detector.load(matcher)
    table = detector.keras_model.get_layer("words").get_weights()[0] / 4
    cues = table[[detector.vocabulary.index[cue] for cue in CUES]]
    for text, matches in zip(TEXTS, cue_matches(detector, TEXTS), strict=True):
        cosines = table[detector.vocabulary.ids(text)] @ cues.T
        assert [match.cue for match in matches] == [CUES[i] for i in cosines.argmax(1)]
        assert [match.similarity for match in matches] == pytest.approx(cosines.max(1), abs=1e-5)
    with pytest.raises(KuzError, match="matches no cues"):
        cue_matches(Detector.load("fast"), TEXTS)


def test_explain_names_the_match(kuz, matcher):
    arguments = ("explain", "--model", matcher, "--text", TEXTS[0])
    assert 'MIGHT: matches "might", 1.00' in kuz(*arguments).out
    kuz(*arguments, "--out", "a.html")
    assert 'matches &quot;might&quot;, 1.00">MIGHT</mark>' in Path("a.html").read_text("utf-8")


def test_the_lexicon_can_be_replaced_without_training(kuz, matcher):
    Path("cues.txt").write_text("Really\nmay\nzzz\n")
    assert kuz("lexicon", "--model", matcher).out.split() == CUES
    assert "zzz" in kuz("lexicon", "--model", matcher, "--cues", "cues.txt", "--out", "new").err
    old, new = Detector.load(matcher), Detector.load("new")
    assert cue_matches(new, ["really"])[0][0][1:] == ("really", pytest.approx(1))
    texts = ["Ana really is new.", "Ana might be new."]
    gain, loss = new.predict_proba(texts) - old.predict_proba(texts)
    assert gain > 0.2 and loss < 0
    restored = Detector.load(replace_cues("new", CUES, "restored"))
    np.testing.assert_allclose(restored.predict_proba(TEXTS), old.predict_proba(TEXTS), atol=1e-6)
    assert "--rules" in kuz("lexicon", "--model", "fast", status=1).err
    with pytest.raises(KuzError, match="no vector for any"):
        replace_cues(matcher, ["zzz"], "none")


@pytest.mark.slow
@pytest.mark.parametrize("writer", ["export_savedmodel", "export_tflite"])
def test_an_export_gives_the_same_matches(exports, matcher, tmp_path, writer):
    detector = Detector.load(matcher)
    export = Detector.load(getattr(exports, writer)(detector, tmp_path / "export").path)
    for found, expected in zip(*(cue_matches(d, TEXTS) for d in (export, detector)), strict=True):
        assert found == tuple(
            m._replace(similarity=pytest.approx(m.similarity, abs=1e-5)) for m in expected
        )


@pytest.mark.usefixtures("exports")
def test_folding_leaves_no_cue_in_the_graph(matcher):
    import tensorflow as tf

    from keras_uncertainty.export.folding import fold
    from keras_uncertainty.inference.declared import named_outputs

    folded = fold(named_outputs(Detector.load(matcher).keras_model))
    graph = tf.function(folded).get_concrete_function(tf.TensorSpec((None, None), tf.int32)).graph
    assert "TopKV2" not in {operation.type for operation in graph.get_operations()}


def test_the_audit_can_replace_its_attention(matcher):
    detector = Detector.load(matcher)
    probe, ids = Probe(detector.keras_model), [detector.vocabulary.ids(TEXTS[0])]
    own = probe.probabilities(ids)
    assert probe.probabilities_under(lambda w: w, ids) == pytest.approx(own, abs=1e-5)
    assert probe.probabilities_under(lambda w: np.ones_like(w) / w.size, ids) < own - 0.2


def test_the_lexicon_has_the_first_100_known_cues_or_all_of_the_users(toy_corpus, toy_vocabulary):
    many = ["zzz", *map(" ".join, product(toy_vocabulary.words[2:14], repeat=2))]
    corpus = replace(toy_corpus, cues=many)
    for given, expected in ((None, many[1:101]), (many, many[1:])):
        job = Job.plan("cnn_ext_match", corpus, {}, cues=given)
        assert job.lexicon(corpus.examples, toy_vocabulary) == expected


def test_a_created_model_numbers_its_cues(toy_vocabulary):
    cues = toy_vocabulary.embed(CUES)
    model = create_model("cnn_ext_match", toy_vocabulary, cue_vectors=cues, filters=2, heads=2)
    assert cue_matches(Detector.from_model(model, toy_vocabulary), ["might"])[0][0].cue == "#1"
    with pytest.raises(KuzError, match="focus=word"):
        create_model("cnn_ext_match", toy_vocabulary, cue_vectors=cues, focus="hidden")

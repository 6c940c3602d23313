"""The presets' making, on toy data, and the text that the real ones learn from."""

import json
from dataclasses import replace

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances_argmin_min

from keras_uncertainty import Detector
from keras_uncertainty.data import Annotation, Corpus, load_corpus
from keras_uncertainty.data.joining import sentence_key
from keras_uncertainty.text.vectors import load_vectors
from keras_uncertainty.zoo.presets import building, model_labels, sources, teachers
from keras_uncertainty.zoo.training import run as training
from tests.hard_cases import HARD_CASES

SMALL = {"units": 8, "dilations": (1,), "scope_units": 4, "scope_dilations": (1,)}
QUICK = SMALL | {"scope_members": 1, "epochs": 6, "batch_size": 16, "learning_rate": 0.02}


def with_weasel_layer(example):
    """Only that layer takes "closed" for a cue."""
    layer = (
        Annotation(("weasel",), 1, None)
        if "closed" in example.text
        else Annotation(("weasel",), 0, ())
    )
    return replace(example, annotations=(*example.annotations, layer))


@pytest.mark.slow
def test_presets_share_their_weights_and_count_their_own_kinds(
    kinds_corpus, toy_vectors, tmp_path, monkeypatch
):
    corpus = Corpus(list(map(with_weasel_layer, kinds_corpus.examples)))
    presets = {"general": ("possibility", "belief"), "wiki": ("weasel",)}
    monkeypatch.setattr(sources, "labelled_corpus", lambda: corpus)
    monkeypatch.setattr(sources, "unlabelled_text", lambda: ["Ana is Ana.", "It is new."])
    monkeypatch.setattr(training, "load_vectors", lambda _, *rest: load_vectors(toy_vectors, *rest))
    monkeypatch.setattr(teachers, "MODEL", "cue_tagger")
    monkeypatch.setattr(teachers, "SETTINGS", QUICK)
    monkeypatch.setitem(building.RUNS, "accurate", building.PresetRun(QUICK, presets))
    general, wiki = map(Detector.load, building.build_presets("accurate", tmp_path))

    texts = ["It may be new.", "It is new, but it is closed."]
    assert [p.label for p in (*general.predict(texts), *wiki.predict(texts))] == [1, 0, 0, 1]
    assert general.manifest.files == wiki.manifest.files
    assert general.manifest.training["unlabelled"] == 1


def test_markup_gives_each_cue_the_innermost_scope():
    text, cues = model_labels.parse_markup("[{c If} it does [{n not} leak]], go.")
    assert text == "If it does not leak, go."
    assert [(cue.text, cue.kind, cue.scope.text) for cue in cues] == [
        ("If", "condition", "If it does not leak"),
        ("not", "negation", "not leak"),
    ]


def too_near(texts, tests, distance):
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit(texts + tests)
    _, distances = pairwise_distances_argmin_min(
        vectorizer.transform(texts), vectorizer.transform(tests), metric="cosine"
    )
    return [text for text, found in zip(texts, distances, strict=True) if found < distance]


def test_no_written_sentence_is_a_version_of_a_hard_case():
    written = [example.text for example in model_labels.written_sentences()]
    assert len(written) > 4000
    assert too_near(written, list(HARD_CASES), 0.5) == []


@pytest.mark.slow
def test_no_test_sentence_is_in_the_training_text(real_data):
    labelled = [example.text for example in sources.labelled_corpus().examples]
    tests = [e.text for name in sources.CORPORA for e in load_corpus(name, "test").examples]
    for path in real_data.glob("domains/*.jsonl"):
        tests += [json.loads(line)["text"] for line in path.read_bytes().splitlines()]
    # Any two texts share some short sentences, such as "I don't think so."
    keys = {sentence_key(text) for text in tests if len(text) > 40}
    assert len(labelled) > 35_000
    assert [t for t in (*labelled, *sources.unlabelled_text()) if sentence_key(t) in keys] == []

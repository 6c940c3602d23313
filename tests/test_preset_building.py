"""The presets' making, on toy data, and the text that the real ones learn from."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances_argmin_min

from keras_uncertainty import Detector
from keras_uncertainty.data import Corpus, load_corpus, split_dev
from keras_uncertainty.inference.tagger_arrays import TaggerArrays
from keras_uncertainty.text.vectors import load_vectors
from keras_uncertainty.zoo import train
from keras_uncertainty.zoo.presets import building, heads, sources, teachers
from keras_uncertainty.zoo.training import run as training
from tests.export.models import tiny_model

QUICK = {"members": 2, "units": 8, "epochs": 10, "batch_size": 16, "learning_rate": 0.02}


@pytest.fixture
def toy_domains(toy_corpus, toy_vectors, monkeypatch):
    """Each sentence ends in its domain's name, and only wiki takes "will" for a cue."""

    def corpus(domain):
        def relabel(example):
            if domain == "wiki" and "will" in example.text:
                example = replace(example, label=1, cues=None)
            return replace(example, text=example.text + f" {domain}" * 4, doc=domain + example.doc)

        return Corpus(list(map(relabel, toy_corpus.examples)), domain)

    for name in teachers.DOMAINS:
        texts = [corpus(name).examples[0].text, f"Ana is Ana. {name}"]
        monkeypatch.setitem(
            teachers.DOMAINS, name, teachers.Domain(partial(corpus, name), texts.copy)
        )
    monkeypatch.setattr(training, "load_vectors", lambda _, *rest: load_vectors(toy_vectors, *rest))
    monkeypatch.setattr(teachers, "TEACHER_SEEDS", (0,))
    monkeypatch.setattr(teachers, "train", lambda _, *a, **k: train("cue_tagger", *a, **k, **QUICK))


@pytest.mark.usefixtures("toy_domains")
def test_rebuilding_gives_each_preset_its_own_head(tmp_path, monkeypatch):
    settings, names = building.RUNS["accurate"]
    monkeypatch.setitem(building.RUNS, "accurate", (settings | QUICK, names))
    built = building.build_presets("accurate", teachers.courses(tmp_path), tmp_path)
    presets = {folder.name: Detector.load(folder) for folder in built}

    texts = ["It will be new." + " hedges" * 4, "It will be new." + " wiki" * 4]
    labels = {name: [p.label for p in preset.predict(texts)] for name, preset in presets.items()}
    assert (labels["general"], labels["bio"][0], labels["wiki"][1]) == ([0, 1], 0, 1)
    facts = presets["general"].manifest.training
    assert (facts["teachers"], facts["unlabelled"]) == (["hedges-0", "wiki-0"], 2)
    assert {path.name for path in tmp_path.iterdir()} == {"bio", "general", "teachers", "wiki"}


def test_topics_move_the_gate_and_leave_the_heads_alone(toy_vocabulary):
    model = tiny_model("cue_tagger", toy_vocabulary, members=2, domains=("a", "b"))
    arrays = TaggerArrays.from_keras(model, len(toy_vocabulary))
    texts = ["Ana may be Basque", "the old town is new"]
    topics = heads.topic_scores(toy_vocabulary, texts[:1], texts[1:])
    gated = heads.with_topic_gate(arrays, 100 * topics)

    def probabilities(arrays):
        return np.ravel(arrays.to_keras("tagger").predict_on_batch(toy_vocabulary.encode(texts)))

    alone = np.array([probabilities(heads.one_head(arrays, index)) for index in (0, 1)])
    assert abs(alone[0] - alone[1]).min() > 1e-3
    np.testing.assert_allclose(probabilities(heads.one_head(gated, 1)), alone[1], atol=1e-5)
    np.testing.assert_allclose(probabilities(gated), alone.diagonal(), atol=1e-5)


@pytest.mark.usefixtures("real_data")
def test_dev_has_all_that_the_teachers_held_out():
    job = building._plan({}, [], seed=0)
    core = {example.text for example in job.core}
    for domain in teachers.DOMAINS.values():
        held = {example.text for example in split_dev(domain.labelled())[1]}
        assert len(held & core) < 0.001 * len(held)  # Both corpora may have "Introduction".
    assert len({example.doc for example in job.dev if sources.in_article(example)}) >= 5


@pytest.mark.usefixtures("real_data")
def test_no_version_of_a_test_sentence_is_among_the_added_text():
    written = [load_corpus(path) for path in Path(sources.__file__).parent.glob("*.jsonl")]
    added = [e.text for corpus in written for e in corpus.examples]
    added += [*sources.encyclopaedic_prose(), *sources.other_prose()]
    tests = [e.text for n in ("bio", "wiki", "starter") for e in load_corpus(n, "test").examples]
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit(added + tests)
    _, distances = pairwise_distances_argmin_min(
        vectorizer.transform(added), vectorizer.transform(tests), metric="cosine"
    )
    assert len(added) > 25_000
    assert [text for text, distance in zip(added, distances, strict=True) if distance < 0.4] == []

import logging
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import Corpus, Example, split_dev
from keras_uncertainty.evaluation import evaluate
from keras_uncertainty.zoo import fine_tune, train
from keras_uncertainty.zoo.training import fitting
from keras_uncertainty.zoo.training.batches import Epoch
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.recipes import Recipe
from tests.conftest import CUES

SMALL = {"filters": 8, "hidden_units": 8, "epochs": 2}


@pytest.fixture
def run(toy_corpus, toy_vectors, tmp_path):
    def run(name, model="cnn_int_word", data=toy_corpus, **settings):
        folder = train(model, data, out=tmp_path / name, vectors=toy_vectors, **SMALL | settings)
        return Detector.load(folder)

    return run


def weights(detector):
    return np.concatenate([array.ravel() for array in detector.keras_model.get_weights()])


def test_an_interrupted_run_resumes_to_the_model_that_its_seed_gives(run, tmp_path, monkeypatch):
    whole = run("whole", epoch_margin=1.0)
    run_epoch, started = fitting.run_epoch, []

    def interrupted(*arguments):
        started.append(arguments[-1])
        if len(started) in (2, 5):
            raise KeyboardInterrupt
        return run_epoch(*arguments)

    monkeypatch.setattr(fitting, "run_epoch", interrupted)
    for _ in ("in the dev fit", "in the refit"):
        with pytest.raises(KeyboardInterrupt):
            run("resumed", epoch_margin=1.0)
        assert not (tmp_path / "resumed").exists()
    resumed = run("resumed", epoch_margin=1.0)

    assert started == ["Epoch 1/2", "Epoch 2/2", "Epoch 2/2"] * 2
    np.testing.assert_array_equal(weights(resumed), weights(whole))
    assert resumed.manifest == whole.manifest
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "whole"]


def test_a_mistake_or_a_damaged_checkpoint_costs_no_more_than_it_must(
    run, tmp_path, monkeypatch, caplog
):
    with monkeypatch.context() as patch:
        patch.setattr("keras_uncertainty.zoo.training.finishing.finish", Mock(side_effect=KuzError))
        with pytest.raises(KuzError):
            run("m")
    [checkpoint] = tmp_path.glob(".resume-*/refit.npz")
    checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    with caplog.at_level(logging.INFO):
        run("m")
    assert "Resuming after epoch 2" in caplog.text
    assert "refit.npz is damaged" in caplog.text


def test_the_refitted_model_has_learned_from_dev_too(toy_corpus, toy_vectors, tmp_path):
    held = {example.doc for example in split_dev(toy_corpus)[1]}
    examples = [
        replace(e, text=e.text.replace("probably", "perhaps"), cues=None, repeats=4)
        if e.doc in held and "probably" in e.text
        else e
        for e in toy_corpus.examples
    ]
    quick = {"epochs": 12, "epoch_margin": 1.0, "batch_size": 8, "learning_rate": 0.01}
    folder = train("cnn", Corpus(examples), out=tmp_path, vectors=toy_vectors, **SMALL | quick)
    detector = Detector.load(folder)
    assert "perhaps" in detector.vocabulary.index
    hedged, plain = (
        detector.predict_proba(e.text for e in examples if e.label == label) for label in (1, 0)
    )
    assert hedged.min() > max(plain.max(), detector.threshold)


def test_the_threshold_survives_a_refit_that_ends_with_another_bias(
    toy_corpus, toy_vectors, tmp_path, monkeypatch
):
    fit = fitting.fit

    def with_a_low_bias_in_the_refit(*arguments, dev=(), **options):
        fitted = fit(*arguments, dev=dev, **options)
        if not dev:
            fitted.model.get_layer("probability").bias.assign_sub([4.0])
        return fitted

    monkeypatch.setattr(fitting, "fit", with_a_low_bias_in_the_refit)
    quick = {"epochs": 5, "epoch_margin": 1.0, "learning_rate": 0.02, "vector_dropout": 0.0}
    folder = train("cnn", toy_corpus, out=tmp_path, vectors=toy_vectors, **SMALL | quick)
    assert evaluate(Detector.load(folder), toy_corpus.examples).scores.f1 > 0.9


def test_numpy_numbers_are_taken_as_settings(run):
    settings = {"filters": np.int64(3), "filter_widths": [np.int32(2)], "dropout": np.float32(0.5)}
    manifest = run("m", epochs=np.int64(1), seed=np.int64(2), refit=False, **settings).manifest
    assert [manifest.settings[name] for name in settings] == [3, [2], 0.5]


def test_fine_tuning_on_unknown_words_is_warned_of(tmp_path, caplog):
    russian = [
        Example(f"Это {'может быть' if n % 2 else 'точно'} дом {n}", n % 2) for n in range(20)
    ]
    fine_tune("fast", Corpus(russian), out=tmp_path, epochs=1, refit=False)
    assert "unknown to this model, and fine-tuning adds none" in caplog.text


def test_dev_chooses_the_epoch(run, monkeypatch):
    scores = iter([0.5, 0.9, 0.89, 0.7])
    monkeypatch.setattr(fitting, "judge", lambda *_: Mock(score=next(scores)))
    assert run("m", epochs=4, refit=False).manifest.training["best_epoch"] == 3


def test_only_a_model_is_replaced_and_only_on_request(toy_corpus, tmp_path):
    folder = train("hmm_cues", toy_corpus, out=tmp_path / "m")
    with pytest.raises(KuzError, match="--overwrite"):
        train("svm_cues", toy_corpus, out=folder)
    train("svm_cues", toy_corpus, out=folder, overwrite=True)
    assert Detector.load(folder).manifest.model == "svm_cues"
    assert not (folder / "hmm.json").exists()
    with pytest.raises(KuzError, match="not a model folder"):
        train("svm_cues", toy_corpus, out=tmp_path, overwrite=True)


def test_the_paper_recipe(run):
    rnn, cnn = (Job.plan(m, "starter", {}, recipe="paper") for m in ("rnn", "cnn_att_only"))
    assert (rnn.recipe.optimizer, rnn.recipe.clip_norm, rnn.settings["gru"]) == (
        "adagrad",
        1,
        "paper",
    )
    assert (cnn.recipe.optimizer, cnn.recipe.learning_rate, cnn.recipe.epochs) == ("sgd", 0.03, 25)
    manifest = run("m", "cnn_ext_word", recipe="paper", epochs=10, refit=False).manifest
    assert (manifest.settings["reduction"], manifest.training["l2"]) == ("sum", 1e-5)
    assert manifest.dev["f1"] > 0.9


def test_where_the_lexicon_comes_from(toy_corpus, caplog):
    def lexicon(corpus, part="core", **arguments):
        job = Job.plan("cnn_ext_word", corpus, {}, **arguments)
        return sorted(job.lexicon(job.core if part == "core" else corpus.examples))

    assert lexicon(toy_corpus) == CUES
    assert lexicon(toy_corpus, cues=["It's said"]) == ["it ' s said"]
    listed = replace(toy_corpus, cues=["may", "perhaps"])
    assert (lexicon(listed), lexicon(listed, "all")) == (["may"], ["may", "perhaps"])
    with caplog.at_level(logging.INFO):
        assert "might" in lexicon(Corpus([replace(e, cues=None) for e in toy_corpus.examples]))
    assert "mined from the labels" in caplog.text


def test_the_control_has_random_cues_of_the_same_length(run):
    control = run("m", "cnn_ext_word", random_cues=True, epochs=1, refit=False).keras_model
    cues = np.array(control.get_layer("attention").cue_vectors)
    words = np.array(control.get_layer("words").embeddings)
    np.testing.assert_allclose(np.linalg.norm(cues, axis=1), [4, 4, 4], rtol=1e-5)
    assert (cues @ words.T / 16).max() < 0.95


def weight_on_cue(detector):
    return detector.explain(["The old town might be very old."])[0].attention[3]


def test_the_learning_rate_warms_up_and_then_decays():
    def rates(**settings):
        schedule = fitting._Rate(Recipe(learning_rate=1.0, **settings), steps=10)
        return [float(schedule(step)) for step in (0, 1, 3, 9)]

    assert rates(warmup=3) == pytest.approx([0.25, 0.5, 0.7, 0.1])
    assert rates(decay=False) == [1, 1, 1, 1]


@pytest.mark.slow
def test_supervision_moves_attention_to_the_cues(run, toy_corpus, tmp_path):
    quick = {"learning_rate": 0.05, "batch_size": 4, "weight_decay": 0.0, "refit": False}
    assert weight_on_cue(run("auxiliary", supervision=1.0, **quick)) > 0.8
    assert weight_on_cue(run("pretrained", attention_pretraining=2, epochs=1, **quick)) > 0.8

    unmarked = Corpus([replace(example, cues=None) for example in toy_corpus.examples])
    with pytest.raises(KuzError, match="no cue spans"):
        run("none", data=unmarked, supervision=1.0)
    teacher = {"attention_teacher": str(tmp_path / "auxiliary"), "supervision": 1.0, "heads": 2}
    assert weight_on_cue(run("pupil", data=unmarked, **teacher, **quick)) > 0.4


def test_the_supervision_weight_scales_its_loss(run, monkeypatch):
    losses = []

    def measure(model, batches, _title):
        losses.append(model.test_on_batch(*batches[0], return_dict=True)["loss"])
        return losses[-1]

    monkeypatch.setattr(fitting, "run_epoch", measure)
    for weight in (1, 2, 3):
        run(f"m{weight}", supervision=weight, epochs=1, refit=False)
    assert losses[2] - losses[1] == pytest.approx(losses[1] - losses[0], abs=1e-4)
    assert losses[1] - losses[0] > 0.5


def test_an_overlong_sentence_is_refused(toy_corpus):
    with pytest.raises(KuzError, match=r"Sentence 181 .* more than 1,024 tokens"):
        train("cnn", Corpus([*toy_corpus.examples, Example("a " * 1025, 0)]))


@pytest.mark.parametrize("few_shapes", [False, True])
def test_an_epoch_holds_each_sentence_once_with_little_padding(few_shapes):
    lengths = np.random.default_rng(0).integers(1, 48, 1000)
    sentences = [[row + 2] * length for row, length in enumerate(lengths)]
    epoch = Epoch(sentences, [range(1000)], batch_size=32, seed=[0], few_shapes=few_shapes)
    batches = [epoch[index] for index in range(len(epoch))]
    assert sorted(row for _, (rows,) in batches for row in rows[:, 0]) == list(range(1000))
    assert all((ids[:, 0] - 2 == rows[:, 0]).all() for ids, (rows,) in batches)
    assert sum(ids.size for ids, _ in batches) < 1.3 * lengths.sum()
    assert not few_shapes or len({ids.shape[1] for ids, _ in batches}) <= 7

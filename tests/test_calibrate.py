"""`kuz calibrate`."""

from pathlib import Path

import numpy as np
import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import Corpus, Example
from keras_uncertainty.evaluation import average_precision, calibrate, calibration_error
from keras_uncertainty.evaluation.calibration import Platt

STORED = Path(__file__).with_name("stored")
WORDS = ["Ana", "may", "might", "is", "was", "here", "isn't", "be", "thinks", "."]


def test_platt_scaling_finds_the_correction_that_made_the_labels():
    random = np.random.default_rng(0)
    probabilities = random.random(20_000)
    labels = random.random(20_000) < Platt(0.5, 1.0)(probabilities)
    assert Platt.fit(labels, probabilities) == pytest.approx((0.5, 1.0), abs=0.05)


def test_average_precision_is_scikit_learns():
    from sklearn.metrics import average_precision_score

    labels, scores = np.random.default_rng(0).integers([2, 9], size=(200, 2)).T
    assert average_precision(labels, scores) == pytest.approx(
        average_precision_score(labels, scores)
    )


def readier_labels(detector):
    """Return sentences whose labeller flags far more than the model does."""
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(WORDS, 3)) for _ in range(300)]
    labels = random.random(300) < 0.35 + 0.6 * detector.predict_proba(texts)
    return texts, labels, Corpus(list(map(Example, texts, labels.astype(int).tolist())))


@pytest.mark.parametrize("name", ["1/export_numpy", "2/export_numpy", "2/crf_cues", "2/cue_tagger"])
def test_the_copy_fits_the_labels_and_keeps_the_order(name, tmp_path):
    original = Detector.load(STORED / name)
    texts, labels, corpus = readier_labels(original)
    copy = Detector.load(calibrate(STORED / name, corpus, tmp_path))
    before, after = original.predict_proba(texts), copy.predict_proba(texts)
    assert calibration_error(labels, after) < 0.6 * calibration_error(labels, before)
    assert (np.diff(after[np.argsort(before, kind="stable")]) > -1e-6).all()
    assert after.mean() > before.mean() + 0.05
    assert (after >= copy.threshold).sum() >= (before >= original.threshold).sum()


@pytest.mark.parametrize("name", ["1/export_numpy", "2/export_numpy"])
def test_an_export_has_the_new_calibration(name, exports, tmp_path):
    texts, _, corpus = readier_labels(Detector.load(STORED / name))
    copy = Detector.load(calibrate(STORED / name, corpus, tmp_path / "copy"))
    for export in (exports.export_tflite, exports.export_numpy):
        exported = Detector.load(export(copy, tmp_path / export.__name__).path)
        assert exported.predict_proba(texts) == pytest.approx(copy.predict_proba(texts), abs=1e-4)


def test_the_command_compares_before_and_after(kuz, toy_file):
    out = kuz("calibrate", "--data", toy_file, "--out", "mine", "--kinds", "possibility").out
    assert "before" in out
    assert Detector.load("mine").kinds == ("possibility",)


def test_what_cannot_be_fitted_is_refused(toy_corpus, tmp_path):
    with pytest.raises(KuzError, match="calibration in its graph"):
        calibrate(STORED / "2/export_tflite", toy_corpus, tmp_path)
    with pytest.raises(KuzError, match="has 0 certain sentences"):
        calibrate("fast", Corpus(toy_corpus.examples[:9]), tmp_path)

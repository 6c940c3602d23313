from itertools import product

import numpy as np
import pytest
from sklearn import metrics

from keras_uncertainty import KuzError
from keras_uncertainty.evaluation import calibration_error, choose_threshold, compare, score
from keras_uncertainty.evaluation.calibration import Platt, logit_drift
from keras_uncertainty.evaluation.curves import Curve
from keras_uncertainty.inference.decoding import sigmoid


def test_scores_match_scikit_learn():
    labels, predictions = np.random.default_rng(0).integers(0, 2, (2, 200))
    scores = score(labels, predictions)
    for name in ("precision", "recall", "f1", "accuracy"):
        expected = getattr(metrics, f"{name}_score")(labels, predictions)
        assert getattr(scores, name) == pytest.approx(expected)
    assert score([0, 0], [0, 0]).f1 == 0


@pytest.mark.parametrize("predictions", [[1], [0.7, 0.2]])
def test_predictions_must_be_labels(predictions):
    with pytest.raises(KuzError, match="equally many"):
        score([0, 1], predictions)


def test_the_threshold_of_calibrated_probabilities_is_half_the_best_f1():
    rng = np.random.default_rng(0)
    probabilities = rng.beta(0.5, 1.5, 50_000)
    labels = rng.random(50_000) < probabilities
    threshold, f1 = choose_threshold(labels, probabilities)
    assert threshold == pytest.approx(f1 / 2, abs=0.03)
    assert choose_threshold(labels, probabilities, "accuracy")[0] == pytest.approx(0.5, abs=0.03)
    assert choose_threshold([0, 1], [0.0, 1.0]) == (0.5, pytest.approx(1))


@pytest.mark.parametrize("metric", ["f1", "accuracy"])
def test_the_p_value_is_that_of_trying_every_swap(metric):
    labels = np.array([1, 1, 1, 1, 1, 0, 0, 0, 0, 1])
    first = np.array([1, 1, 1, 1, 0, 0, 0, 0, 1, 1])
    second = np.array([0, 0, 0, 1, 1, 1, 1, 0, 1, 0])

    def gap(a, b):
        return abs(getattr(score(labels, a), metric) - getattr(score(labels, b), metric))

    gaps = [
        gap(np.where(swap, second, first), np.where(swap, first, second))
        for swap in product([0, 1], repeat=10)
    ]
    exact = np.mean(np.array(gaps) >= gap(first, second) - 1e-12)
    assert compare(labels, first, second, metric=metric).p_value == pytest.approx(exact, abs=0.015)


def test_the_interval_is_that_of_resampling_sentences():
    rng = np.random.default_rng(1)
    labels = rng.integers(0, 2, 400)
    first, second = (labels ^ (rng.random(400) < noise) for noise in (0.1, 0.3))
    draws = rng.integers(0, 400, (2000, 400))
    gaps = [score(labels[d], first[d]).f1 - score(labels[d], second[d]).f1 for d in draws]
    result = compare(labels, first, second)
    assert result.interval == pytest.approx(np.quantile(gaps, [0.025, 0.975]), abs=0.01)
    assert result.difference == pytest.approx(result.first - result.second)
    assert result.p_value < 0.001
    assert compare(labels, first, first).p_value == 1


def test_calibration_error_weighs_each_bin_by_its_size():
    assert calibration_error([0, 1, 1, 1], [0.75] * 4) == 0
    assert calibration_error([0, 0, 0, 1], [0.1, 0.1, 0.1, 1.0]) == pytest.approx(0.075)


def test_platt_scaling_undoes_overconfidence_and_stays_finite_on_easy_data():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, 20_000)
    labels = random.random(len(logits)) < 1 / (1 + np.exp(-logits))
    claimed = 1 / (1 + np.exp(-(2 * logits + 1)))
    platt = Platt.fit(labels, claimed)
    assert platt == pytest.approx((0.5, -0.5), abs=0.04)
    assert calibration_error(labels, platt(claimed)) < 0.01 < calibration_error(labels, claimed)
    assert 1 < Platt.fit([0, 1] * 5, [0.4, 0.6] * 5).scale < 3


def test_the_threshold_for_a_wanted_precision_or_recall():
    curve = Curve.of([1, 0, 1, 1, 0, 0, 1], [0.9, 0.8, 0.7, 0.6, 0.6, 0.3, 0.1])
    assert curve.threshold_for(precision=0.65) == 0.7
    assert curve.threshold_for(precision=0.6) == 0.6
    assert curve.threshold_for(recall=0.5) == 0.7
    assert curve.threshold_for(recall=1) == 0.1
    with pytest.raises(KuzError, match=r"best precision here is 0\.600"):
        curve.threshold_for(precision=0.9, recall=0.75)


def test_drift_is_the_shift_of_the_logits_and_stays_small_without_evidence():
    logits = np.random.default_rng(0).normal(-1, 2, 4000)
    assert logit_drift(sigmoid(logits), sigmoid(logits + 1.5), 0.3) == pytest.approx(1.5, abs=0.02)
    far = np.array([-9.0, 9.0] * 10)
    assert abs(logit_drift(sigmoid(far), sigmoid(far + 1.5), 0.5)) < 0.02

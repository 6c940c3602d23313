"""The layers that come before and after attention: convolution, k-max and averages."""

import keras
import numpy as np
import pytest

from keras_uncertainty import layers
from tests.layers import batch, reference
from tests.layers.checks import assert_close, numpy, randomise


def test_masks_pass_through_convolution_and_attention():
    convolution, attention = (
        layers.MaskedConv1D(4, 3, activation="tanh"),
        layers.InternalAttention(),
    )
    ids = keras.Input((None,), dtype="int32")
    states = convolution(batch.embeddings()[0](ids))
    weighted, weights = attention(states, return_attention_scores=True)
    outputs = [layers.KMaxSequence(3)(weighted, weights), layers.KMaxPerDim(3)(weighted)]
    randomise(convolution)
    randomise(attention)
    by_position, by_dimension = map(numpy, keras.Model(ids, outputs)(batch.IDS.x))
    for row in batch.FILLED_ROWS:
        states = reference.masked_conv(convolution, batch.unpadded(row).x)
        weighted, weights = reference.internal_attention(attention, states)
        assert_close(by_position[row], reference.k_max_sequence(weighted, weights, 3))
        assert_close(by_dimension[row], reference.k_max_per_dim(weighted, 3))


@pytest.mark.parametrize("time", [6, 40])
def test_ties_go_to_the_earlier_token(time):
    x = np.arange(time, dtype="float32").reshape(1, time, 1)
    weights = np.ones((1, time), "float32")
    weights[0, 4] = 2
    assert numpy(layers.KMaxSequence(3)(x, weights)).ravel().tolist() == [0, 1, 4]


@pytest.mark.parametrize("rounding", [-1e-7, 0, 1e-7])
def test_weights_that_differ_only_by_rounding_are_equal(rounding):
    x = np.array([[[1.0], [2.0], [3.0]]], "float32")
    weights = np.array([[0.25, 0.5, 0.25 + rounding]], "float32")
    assert numpy(layers.KMaxSequence(2)(x, weights)).ravel().tolist() == [1, 2]
    assert numpy(layers.KMaxAverage(2)(x, weights)).item() == 3
    assert numpy(layers.KMaxPerDim(2)(weights[..., None])).ravel().tolist() == [0.25, 0.5]


def test_a_mask_can_be_passed_by_hand():
    x, mask = np.array([[[9.0], [1.0], [2.0]]]), np.array([[False, True, True]])
    assert numpy(layers.KMaxPerDim(1)(x, mask=mask)).item() == 2
    assert numpy(layers.KMaxAverage(1)(x, x[..., 0], mask=mask)).item() == 2
    assert numpy(layers.AttentionAverage()(x, mask=mask)).item() == 3


def test_an_unmasked_sequence_shorter_than_k_is_followed_by_zeros():
    x = np.array([[[-2.0], [-1.0]]])
    assert numpy(layers.KMaxPerDim(4)(x)).ravel().tolist() == [-2, -1, 0, 0]
    assert numpy(layers.KMaxSequence(4)(x, x[..., 0])).ravel().tolist() == [-2, -1, 0, 0]


def test_k_must_be_positive():
    with pytest.raises(ValueError, match="at least 1"):
        layers.KMaxPerDim(0)


@pytest.mark.parametrize("settings", [{"padding": "valid"}, {"strides": 2}])
def test_a_convolution_that_drops_tokens_is_refused(settings):
    with pytest.raises(ValueError, match="one output for each token"):
        layers.MaskedConv1D(2, 3, **settings)

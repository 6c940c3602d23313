import keras
import numpy as np
import pytest

from keras_uncertainty.layers import ExternalAttention, _tanh_sum
from tests.layers.checks import assert_close, gradients, numpy, scalar_loss

rng = np.random.default_rng(0)
CUES = rng.normal(size=(12, 3)).astype("float32")
TOKENS = rng.normal(size=(2, 5, 4)).astype("float32")
TOKEN_KERNEL, CUE_KERNEL = rng.normal(size=(4, 4)), rng.normal(size=(3, 4))
SMALL, LARGE, HUGE = 0.1, 0.7, 8.0


def scores_and_gradients(scale, **settings):
    layer = ExternalAttention(CUES, units=4, **settings)
    layer.build(TOKENS.shape)
    layer.token_kernel.assign(TOKEN_KERNEL)
    layer.cue_kernel.assign(scale * CUE_KERNEL)
    layer.query.assign(np.full((1, 4), 0.25))
    x = keras.Variable(TOKENS)

    def forward():
        scores = layer.score(x.value)
        return scalar_loss([scores]), scores

    (_, scores), slopes = gradients(forward, [x, *layer.trainable_variables])
    return scores, slopes


def series(scale, tolerance):
    """Return the series' sum, number of terms and error bound, and the true sum."""
    a, b = TOKENS[0] @ TOKEN_KERNEL, scale * CUES @ CUE_KERNEL
    b -= b.mean(axis=0)
    t, q = (keras.ops.convert_to_tensor(v, "float32") for v in (np.tanh(a), -np.tanh(b / 2)))
    return *map(numpy, _tanh_sum._series(t, q, tolerance)), np.tanh(a[:, None] + b).sum(axis=1)


@pytest.mark.parametrize("reduction", ["sum", "mean"])
@pytest.mark.parametrize("scale", [SMALL, LARGE, HUGE])
def test_separated_values_and_gradients_match_literal_ones(scale, reduction):
    scores, slopes = scores_and_gradients(scale, reduction=reduction)
    expected = scores_and_gradients(scale, reduction=reduction, method="literal")
    assert_close(scores, expected[0], tolerance=1e-4)
    assert_close(slopes, expected[1], tolerance=1e-3)


def test_the_three_scales_take_few_terms_more_terms_and_the_cue_by_cue_path():
    small, large, huge = (series(scale, 1e-4)[1] for scale in (SMALL, LARGE, HUGE))
    assert small < 16 < large < huge == _tanh_sum.MAX_TERMS


@pytest.mark.parametrize("tolerance", [1.0, 1e-2])
def test_the_bound_holds(tolerance):
    total, _, bound, exact = series(LARGE, tolerance)
    assert np.abs(total - exact).max() <= bound <= tolerance


def test_training_has_its_own_tolerance():
    def weights(training, **settings):
        keras.utils.set_random_seed(0)
        layer = ExternalAttention(CUES, units=4, **settings)
        return numpy(layer(TOKENS, return_attention_scores=True, training=training)[1])

    exact = weights(False, method="literal")
    assert_close(weights(False, training_tolerance=50), exact, tolerance=1e-4)
    assert_close(weights(True), exact, tolerance=1e-2)
    assert np.abs(weights(True, training_tolerance=50) - exact).max() > 1e-3


def test_the_cues_are_a_frozen_copy():
    cues = CUES.copy()
    layer = ExternalAttention(cues, units=2)
    cues[:] = 0
    layer.build(TOKENS.shape)
    assert_close(layer.non_trainable_weights, [CUES])


def test_cues_in_any_memory_order_survive_the_config():
    layer = ExternalAttention(np.asfortranarray(CUES), units=2)
    twin = ExternalAttention.from_config(layer.get_config())
    twin.build(TOKENS.shape)
    assert_close(twin.cue_vectors, CUES)


def test_a_token_matches_its_nearest_cue_and_padding_none():
    layer = ExternalAttention(CUES, scoring="best_cue")
    tokens, mask = 3 * CUES[None, [7, 2, 5]], np.array([[True, True, False]])
    _, similarity, cue = layer(tokens, mask=mask, return_matches=True)
    assert_close(similarity, np.array([[1, 1, 0]]))
    assert numpy(cue).tolist() == [[7, 2, -1]]
    with pytest.raises(ValueError, match="sizes are 4 and 3"):
        ExternalAttention(CUES, scoring="best_cue")(TOKENS)
    with pytest.raises(ValueError, match="Only scoring='best_cue'"):
        ExternalAttention(CUES, units=2)(TOKENS, return_matches=True)


def test_another_lexicon_keeps_the_trained_weights():
    layer = ExternalAttention(CUES, scoring="best_cue")
    layer(CUES[None])
    layer.log_scale.assign(0.3)
    changed = layer.with_cues(CUES[4:6], ["may", "might"])
    assert_close(changed.trainable_weights, layer.trainable_weights)
    assert numpy(changed(CUES[None, [5, 4]], return_matches=True)[-1]).tolist() == [[1, 0]]
    assert ExternalAttention.from_config(changed.get_config()).cue_phrases == ("may", "might")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cue_vectors": np.zeros((0, 3))}, "at least one cue"),
        ({"cue_vectors": np.zeros(3)}, r"\(cues, dim\)"),
        ({"cue_vectors": [[np.nan]]}, "finite"),
        ({"units": 0}, "positive"),
        ({"tolerance": 0}, "positive"),
        ({"reduction": "meen"}, "Did you mean mean"),
        ({"method": "fast"}, "separated, literal"),
        ({"scoring": "best"}, "best_cue"),
        ({"cue_phrases": ["may"]}, "12 cues, but 1 phrases"),
        ({"heads": 0}, "at least 1"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        ExternalAttention(**{"cue_vectors": CUES} | settings)

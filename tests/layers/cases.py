"""Every layer, in the forms that differ. A case added here is checked, saved and exported."""

import keras
import numpy as np
from keras import ops

from keras_uncertainty import layers
from keras_uncertainty.layers import compatibility as f
from keras_uncertainty.layers import distribution as g
from tests.layers import reference
from tests.layers.batch import X_MASK, Y_MASK
from tests.layers.checks import Case

CUES = np.random.default_rng(2).normal(0, 0.5, (6, 3))
WORD_CUES = np.random.default_rng(3).normal(0, 0.5, (6, 4))


def internal(**settings):
    return Case(
        lambda: layers.InternalAttention(**settings),
        lambda layer, i: layer(i.x, return_attention_scores=True),
        lambda layer, i: reference.internal_attention(layer, i.x),
        mask=X_MASK,
    )


def external(**settings):
    return Case(
        lambda: layers.ExternalAttention(
            CUES, units=4, tolerance=1e-6, training_tolerance=1e-6, **settings
        ),
        lambda layer, i: layer(i.x, return_attention_scores=True),
        lambda layer, i: reference.external_attention(layer, i.x),
        mask=X_MASK,
    )


def convolution(width, **settings):
    return Case(
        lambda: layers.MaskedConv1D(2, width, activation="tanh", **settings),
        lambda layer, i: layer(i.x),
        lambda layer, i: reference.masked_conv(layer, i.x),
        mask=X_MASK,
    )


def cross(compatibility, distribution=g.Softmax):
    """The fullest call: keys, values, heads and a sequence of queries."""
    return Case(
        lambda: layers.Attention(
            compatibility=compatibility(), distribution=distribution(), heads=2
        ),
        lambda layer, i: layer(i.x, i.values, i.y, return_attention_scores=True),
        lambda layer, i: reference.attention(layer, i.x, i.values, i.y),
        mask=Y_MASK,
    )


def pair(make, equation):
    return Case(
        make,
        lambda layer, i: layer(i.x, i.y, return_attention_scores=True),
        lambda layer, i: equation(layer, i.x, i.y),
    )


def two_members(x, library):
    """Return scores for two members and four domains."""
    return library.stack(
        [library.concatenate([x, -x, x + x], -1), library.concatenate([x] * 3, -1)], -2
    )


def scope_features(x, library):
    """Return features for two members, with two units in each part."""
    members = ([x, -x, x + x, x], [-x, x, x, x + x])
    return library.stack([library.concatenate(parts, -1) for parts in members], -2)


CASES = {
    "internal": internal(),
    "internal_heads": internal(heads=2, disagreement=0.1),
    "external": external(),
    "external_literal_mean": external(method="literal", reduction="mean", heads=2),
    "external_best_cue": Case(
        lambda: layers.ExternalAttention(WORD_CUES, scoring="best_cue", cue_phrases="abcdef"),
        lambda layer, i: layer(i.x, return_attention_scores=True, return_matches=True)[:3],
        lambda layer, i: reference.best_cue_attention(layer, i.x),
        mask=X_MASK,
    ),
    "convolution": convolution(3),
    "convolution_causal": convolution(2, padding="causal"),
    "k_max_per_dim": Case(
        lambda: layers.KMaxPerDim(k=3),
        lambda layer, i: layer(i.x),
        lambda _, i: reference.k_max_per_dim(i.x, 3),
    ),
    "k_max_sequence": Case(
        lambda: layers.KMaxSequence(k=3),
        lambda layer, i: layer(i.x, i.values[..., 0]),
        lambda _, i: reference.k_max_sequence(i.x, i.values[:, 0], 3),
    ),
    "k_max_average": Case(
        lambda: layers.KMaxAverage(k=3),
        lambda layer, i: layer(i.x, i.values[..., 0]),
        lambda _, i: reference.k_max_sequence(i.x, i.values[:, 0], 3).sum(axis=0),
    ),
    "average": Case(
        layers.AttentionAverage, lambda layer, i: layer(i.x), lambda _, i: i.x.sum(axis=0)
    ),
    "tagger": Case(
        lambda: layers.CueTagger((1, 2), members=2, domains=2),
        lambda layer, i: layer(i.x),
        lambda layer, i: reference.cue_tagger(layer, i.x),
        mask=X_MASK,
    ),
    "verdict": Case(
        layers.CueVerdict,
        lambda layer, i: layer(two_members(i.x, ops), mask=keras.src.backend.get_keras_mask(i.x)),
        lambda _, i: reference.cue_verdict(two_members(i.x, np)),
    ),
    "dilated": Case(
        lambda: layers.DilatedTagger(3, (2, 1), members=2),
        lambda layer, i: layer(i.x),
        lambda layer, i: reference.cue_tagger(layer, i.x),
        mask=X_MASK,
    ),
    "kinds": Case(
        layers.KindVerdict,
        lambda layer, i: layer(two_members(i.x, ops), mask=keras.src.backend.get_keras_mask(i.x)),
        lambda _, i: reference.kind_verdict(two_members(i.x, np)),
    ),
    "scopes": Case(
        layers.ScopePointer,
        lambda layer, i: [
            ops.sigmoid(logits)
            for logits in layer(
                scope_features(i.x, ops), mask=keras.src.backend.get_keras_mask(i.x)
            )
        ],
        lambda _, i: reference.scope_pointer(scope_features(i.x, np)),
    ),
    "named": Case(
        layers.NamedOutputs,
        lambda layer, i: layer({"probability": i.vector[:, :1], "other": i.vector}),
        lambda _, i: i.vector[:1],
    ),
    "learned_query": Case(
        lambda: layers.Attention(heads=2),
        lambda layer, i: layer(i.x, return_attention_scores=True),
        lambda layer, i: reference.attention(layer, i.x),
    ),
    "vector_query": Case(
        layers.Attention,
        lambda layer, i: layer(i.x, query=i.vector, return_attention_scores=True),
        lambda layer, i: reference.attention(layer, i.x, query=i.vector),
    ),
    # The two kinds of function are independent, so each case tests one of both.
    "similarity_hard": cross(f.Similarity, g.Hard),
    "scaled_dot_sparsemax": cross(f.ScaledDot, g.Sparsemax),
    "biased_general_window": cross(f.BiasedGeneral, lambda: g.Window(radius=1)),
    "concat_gaussian": cross(lambda: f.Concat(units=5), lambda: g.Gaussian(sigma=1.5)),
    "deep_sigmoid": cross(lambda: f.Deep(units=5, depth=3), g.Sigmoid),
    "convolution_based": cross(lambda: f.Convolution(width=2)),
    "location_based": cross(lambda: f.Location(max_length=12)),
    "self": Case(
        layers.SelfAttention,
        lambda layer, i: layer(i.x, return_attention_scores=True),
        lambda layer, i: reference.attention(layer.steps[0], i.x, query=i.x),
        mask=X_MASK,
    ),
    "hierarchical": Case(
        lambda: layers.HierarchicalAttention(
            word_encoder=layers.MaskedConv1D(4, 3, activation="tanh"),
            sentence_encoder=layers.MaskedConv1D(3, 3, activation="tanh"),
        ),
        lambda layer, i: layer(i.document, return_attention_scores=True),
        lambda layer, i: reference.hierarchical_attention(layer, i.document),
    ),
    "via": pair(
        lambda: layers.AttentionViaAttention(compatibility=f.General()),
        reference.attention_via_attention,
    ),
    "coarse": pair(layers.CoarseCoAttention, reference.coarse_co_attention),
    "fine": pair(layers.FineCoAttention, reference.fine_co_attention),
    "label_wise": Case(
        lambda: layers.LabelWiseAttention(2, activation="softmax"),
        lambda layer, i: layer(i.x, return_attention_scores=True),
        lambda layer, i: reference.label_wise_attention(layer, i.x),
    ),
}

"""The builder of `transformer`, on a KerasHub backbone."""

from typing import Any

import keras
import numpy as np
from keras import ops

from keras_uncertainty import layers
from keras_uncertainty.layers._tagging import tagging_model
from keras_uncertainty.spans import HEDGE
from keras_uncertainty.tagger_weights import INITIAL_LOGIT, SCOPE_PARTS
from keras_uncertainty.text import MAX_TOKENS, Vocabulary
from keras_uncertainty.text.pieces import PieceVocabulary
from keras_uncertainty.text.vocabulary import PADDING_ID
from keras_uncertainty.zoo.models.checkpoints import Pieces, load_backbone, load_pieces
from keras_uncertainty.zoo.models.network import output_layer
from keras_uncertainty.zoo.models.tagger_models import POINTER_UNITS, Transformer

#: Under Adam, a larger input is a larger learning rate. The backbone's is too low for a new layer.
_HEAD_GAIN = 10.0


def build_transformer(vocabulary: Vocabulary, spec: Transformer) -> keras.Model:
    """Return a model that tags cues, each in the light of the sentence's attended summary.

    It reads word pieces, and a token's outputs come from the state of its first piece. With more
    than two classes it tags nothing, and classifies that summary.
    """
    ids = keras.Input((None,), dtype="int32", name="ids")
    size = len(vocabulary)
    pretrained = load_backbone(spec.checkpoint, spec.dropout, spec.precision)
    backbone = _for_our_ids(pretrained, load_pieces(spec.checkpoint), vocabulary)
    framed = _frame(ops.where(ids < size, ids, ids - size), first=size, last=size + 1)
    inputs = {
        "token_ids": framed,
        "segment_ids": ops.minimum(framed, 0),  # TFLite's converter mistakes a product with 0.
        "padding_mask": ops.minimum(framed, 1),
    }
    outputs = backbone({name: inputs[name] for name in backbone.input})
    pieces = (outputs["sequence_output"] if isinstance(outputs, dict) else outputs)[:, 1:-1]
    states, real = _first_pieces(ops.cast(pieces, "float32"), (ids != PADDING_ID) & (ids < size))

    attention = layers.InternalAttention(compatibility="scaled_dot", name="attention")
    weighted, weights = attention(states, mask=real, return_attention_scores=True)
    summary = layers.AttentionAverage()(weighted, mask=real)
    if spec.classes > 2:
        return keras.Model(ids, output_layer(spec.classes)(summary))
    kinds = spec.kinds or (HEDGE,)
    prior = keras.initializers.Constant(INITIAL_LOGIT)
    head = keras.layers.Dense(2 * len(kinds), kernel_initializer="zeros", bias_initializer=prior)
    context = keras.layers.Dense(2 * len(kinds), kernel_initializer="zeros")
    scores = head(_HEAD_GAIN * states) + ops.expand_dims(context(summary), 1)
    named = {"cue_scores": ops.expand_dims(scores, 2), "attention": weights}
    if spec.scopes:
        small = keras.initializers.VarianceScaling(_HEAD_GAIN**-2)
        features = keras.layers.Dense(2 * SCOPE_PARTS * POINTER_UNITS, kernel_initializer=small)
        named["scope_features"] = ops.expand_dims(features(_HEAD_GAIN * states), 2)
    return tagging_model(ids, real, kinds, named)


def _frame(ids: keras.KerasTensor, first: int, last: int) -> keras.KerasTensor:
    """Put one id before each sentence, and another between it and its padding."""
    framed = ops.pad(ops.pad(ids, [(0, 0), (1, 0)], constant_values=first), [(0, 0), (0, 1)])
    previous = ops.pad(ids, [(0, 0), (2, 0)], constant_values=first)
    return ops.where(ops.equal(framed, PADDING_ID) & (previous != PADDING_ID), last, framed)


def _first_pieces(
    states: keras.KerasTensor, is_first: keras.KerasTensor
) -> tuple[keras.KerasTensor, keras.KerasTensor]:
    """Move the states of the tokens' first pieces to the front. Return them, and their mask."""
    flags = ops.cast(is_first, "int32")
    token_numbers = ops.cumsum(flags, axis=1) * flags
    places = ops.cumsum(ops.minimum(flags, 0) + 1, axis=1)
    picks = ops.equal(ops.expand_dims(places, 2), ops.expand_dims(token_numbers, 1))
    real = places <= ops.sum(flags, axis=1, keepdims=True)
    return ops.matmul(ops.cast(picks, "float32"), states), real


def _for_our_ids(pretrained: Any, pieces: Pieces, vocabulary: Vocabulary) -> Any:
    """Return a copy that takes our ids, then the two that frame a sentence, up to `MAX_TOKENS`.

    Its table of pieces is frozen. Given a vocabulary of whole words, as `create_model` can be, a
    word is the mean of its pieces. Positions beyond the checkpoint's own repeat them.
    """
    own = ops.convert_to_numpy(pretrained.token_embedding.embeddings)
    table = own[[pieces.unknown, pieces.unknown, *range(len(pieces.vocabulary) - 2)]]
    if not isinstance(vocabulary, PieceVocabulary):
        # A word mostly follows a space, which a RoBERTa-type checkpoint tells from none.
        spellings = (pieces.vocabulary.ids(f". {word}")[1:] for word in vocabulary.words[2:])
        means = [table.take(ids or [1], axis=0, mode="wrap").mean(axis=0) for ids in spellings]
        table = np.stack([*table[:2], *means])
    table = np.concatenate([table, own[[pieces.first, pieces.last]]])

    sizes = {"vocabulary_size": len(table), "max_sequence_length": MAX_TOKENS + 2}
    backbone = pretrained.from_config(pretrained.get_config() | sizes)
    for new, old in zip(backbone.weights, pretrained.weights, strict=True):
        is_table = old is pretrained.token_embedding.embeddings
        new.assign(table if is_table else np.resize(ops.convert_to_numpy(old), new.shape))
    backbone.token_embedding.trainable = False
    for layer in backbone.layers:
        if layer.name == "pooled_dense":  # Its output is not used.
            layer.trainable = False
    return backbone

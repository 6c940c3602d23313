"""Rewrites a trained model so that what its weights decide is worked out once, at export.

Whatever depends on one word alone becomes a table over the vocabulary. Layers that no rule here
knows, subclasses included, are kept as they are.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from keras_uncertainty import layers
from keras_uncertainty.export.cue_series import folded_keys
from keras_uncertainty.export.pooling import MAX_PASSES, k_max_per_dim
from keras_uncertainty.inference.tagger_conversion import word_table
from keras_uncertainty.layers._base import Tensor
from keras_uncertainty.layers._masks import zero_padding


def fold(model: keras.Model, *, convolution: bool = True) -> keras.Model:
    """Return a functional model's equal for inference. `model` keeps its weights and layers."""
    convolution = convolution and any(type(layer) is layers.MaskedConv1D for layer in model.layers)
    return keras.models.clone_model(
        model, clone_function=_keep, call_function=_Rewriter(model, convolution)
    )


def _keep(operation: keras.Operation) -> keras.Operation:
    """Share a layer, but rename a bare op, whose stored name Keras may give to a new mask's op."""
    if isinstance(operation, keras.layers.Layer):
        return operation
    return operation.from_config(operation.get_config() | {"name": f"kept_{operation.name}"})


class _Lookup(NamedTuple):
    """A tensor that is known to equal `table[ids]`, where id 0 is padding."""

    ids: Tensor
    table: np.ndarray


class _Step(keras.layers.Layer):
    """Puts a TensorFlow function of some tensors and a mask into a functional model."""

    def __init__(self, function: Callable[..., Tensor], *, keeps_mask: bool = True) -> None:
        super().__init__(dtype="float32")
        self._function = function
        self._keeps_mask = keeps_mask

    def call(self, inputs: list[Tensor], mask: Tensor) -> Tensor:
        return self._function(*inputs, mask)

    def compute_mask(self, inputs: list[Tensor], mask: Tensor) -> Tensor | None:
        return mask if self._keeps_mask else None


class _Rewriter:
    """Is given each of a model's layer calls in turn, and makes it or its folded form."""

    def __init__(self, model: keras.Model, convolution: bool) -> None:
        self._model = model
        self._convolution = convolution
        self._lookups: dict[Tensor, _Lookup] = {}
        self._factors: dict[Tensor, list[Tensor]] = {}

    def __call__(self, layer: keras.Operation, *args: Any, **kwargs: Any) -> Tensor:
        if len(args) != 1 or not isinstance(inputs := args[0], keras.KerasTensor):
            return layer(*args, **kwargs)
        kind, lookup = type(layer), self._lookups.get(inputs)
        if (mask := kwargs.get("mask")) is None:
            mask = getattr(inputs, "_keras_mask", None)
        if kind is keras.layers.UnitNormalization and mask is None:
            unit_length = partial(_unit_length, axis=layer.axis)
            return keras.layers.Lambda(unit_length, name=layer.name)(inputs)
        if kind in (layers.DilatedTagger, layers.CueTagger) and self._lookups:
            ids, words = next(iter(self._lookups.values()))
            if (table := word_table(self._model, layer, len(words))) is not None:
                return layer(_Step(_rows(table))([ids], mask=mask), **kwargs)
        if mask is not None:
            if kind is layers.MaskedConv1D and lookup and self._convolution and layer.groups == 1:
                return _Step(_convolution(layer, lookup.table))([lookup.ids], mask=mask)
            if kind in (layers.InternalAttention, layers.ExternalAttention):
                weighted, weights = self._attend(layer, inputs, mask)
                more = [weights] if kwargs.get("return_attention_scores") else []
                more += self._match(layer, inputs, mask) if kwargs.get("return_matches") else []
                return (weighted, *more) if more else weighted
            if kind is keras.layers.Activation and lookup:
                return self._activate(layer, inputs, mask)
            if kind is layers.KMaxPerDim and layer.k <= MAX_PASSES:
                pool = partial(k_max_per_dim, k=layer.k)
                return _Step(pool, keeps_mask=False)([inputs], mask=mask)
            if kind is layers.AttentionAverage and inputs in self._factors:
                return _Step(_average, keeps_mask=False)(self._factors[inputs], mask=mask)

        outputs = layer(*args, **kwargs)
        if kind is keras.layers.Embedding and layer.mask_zero and inputs.ndim == 2:
            self._lookups[outputs] = _Lookup(inputs, np.asarray(layer.embeddings))
        elif kind is keras.layers.Dropout and lookup:
            self._lookups[outputs] = lookup
        return outputs

    def _activate(self, layer: keras.layers.Activation, inputs: Tensor, mask: Tensor) -> Tensor:
        ids, words = self._lookups[inputs]
        table = layer(words[None]).numpy()[0]
        # Once the convolution is folded, this table takes the embedding's place at no cost in size.
        outputs = _Step(_rows(table))([ids], mask=mask) if self._convolution else layer(inputs)
        self._lookups[outputs] = _Lookup(ids, table)
        return outputs

    def _attend(
        self, layer: layers.InternalAttention, inputs: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        lookup = self._lookups.get(inputs)
        if lookup and layer.compatibility.pointwise:
            scores = _Step(_score_table(layer, lookup.table), keeps_mask=False)(
                [lookup.ids], mask=mask
            )
        else:
            scores = _Step(_scores(layer), keeps_mask=False)([inputs], mask=mask)
        weighted, weights = _Step(layer.reweight)([inputs, scores], mask=mask)
        self._factors[weighted] = [inputs, weights]
        return weighted, weights

    def _match(self, layer: layers.ExternalAttention, inputs: Tensor, mask: Tensor) -> list[Tensor]:
        """Return each word's cosine with its nearest cue, and that cue, as lookups if they are."""
        if (lookup := self._lookups.get(inputs)) is None:
            return list(_Step(layer.match)([inputs], mask=mask))
        is_word = np.arange(len(lookup.table)) > 0
        tables = layer.match(lookup.table[None], is_word[None])
        return [_Step(_rows(table.numpy()[0]))([lookup.ids], mask=mask) for table in tables]


def _rows(table: np.ndarray) -> Callable[..., Tensor]:
    variable = tf.Variable(table, trainable=False)
    return lambda ids, _mask: tf.gather(variable, ids)


def _convolution(layer: layers.MaskedConv1D, words: np.ndarray) -> Callable[..., Tensor]:
    """Return the convolution as a sum of lookups, one for each tap."""
    taps = words @ layer.kernel.numpy()
    taps[:, 0] = 0
    if layer.use_bias:
        taps[0] += layer.bias.numpy()
    tables = [tf.Variable(tap, trainable=False) for tap in taps]
    [step] = layer.dilation_rate
    reach = step * (len(tables) - 1)
    before = reach if layer.padding == "causal" else reach // 2

    def convolve(ids: Tensor, mask: Tensor) -> Tensor:
        time = tf.shape(ids)[1]
        padded = tf.pad(ids * tf.cast(mask, ids.dtype), [(0, 0), (before, reach - before)])
        rows = [tf.gather(t, padded[:, i * step : i * step + time]) for i, t in enumerate(tables)]
        return layer.activation(sum(rows[1:], rows[0]))

    return convolve


def _score_table(layer: layers.InternalAttention, words: np.ndarray) -> Callable[..., Tensor]:
    """Return the attention scores, `(batch, heads, time)`, as one lookup."""
    # The literal sum needs cues × units of memory for each word.
    size = 64 if getattr(layer, "method", None) == "literal" else 4096
    chunks = [layer.score(words[None, i : i + size])[0] for i in range(0, len(words), size)]
    rows = _rows(np.concatenate(chunks, axis=1).T)
    return lambda ids, mask: tf.transpose(rows(ids, mask), (0, 2, 1))


def _scores(layer: layers.InternalAttention) -> Callable[..., Tensor]:
    """Return the scores of inputs that vary with their context."""
    if getattr(layer, "scoring", None) == "best_cue":
        return layer.score
    keys = folded_keys(layer) if isinstance(layer, layers.ExternalAttention) else tf.identity
    if keys is None:
        return layer.score
    if layer.compatibility.pointwise:  # Padding cannot reach a real token's score.
        return lambda inputs, mask: layer._score(keys(inputs), mask)
    return lambda inputs, mask: layer._score(zero_padding(keys(inputs), mask), mask)


def _average(inputs: Tensor, weights: Tensor, mask: Tensor) -> Tensor:
    """Return Σᵢ αᵢ·xᵢ as one product, without making the weighted sequence."""
    weights = tf.expand_dims(weights, 1) if weights.shape.rank == 2 else weights
    average = tf.matmul(weights * tf.expand_dims(tf.cast(mask, tf.float32), 1), inputs)
    return tf.reshape(average, (-1, weights.shape[1] * inputs.shape[2]))


def _unit_length(inputs: Tensor, axis: int | list[int]) -> Tensor:
    """Return what `UnitNormalization` does, without its 1/√0, which is NaN under XNNPACK."""
    squares = tf.reduce_sum(inputs * inputs, axis, keepdims=True)
    return inputs / tf.maximum(tf.sqrt(squares), keras.config.epsilon())

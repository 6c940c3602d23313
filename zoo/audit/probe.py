"""A trained network, opened at its word vectors and at its attention."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_uncertainty.errors import KuzError
from keras_uncertainty.layers import InternalAttention
from keras_uncertainty.zoo.training.batches import padded_batches, predict_batches

Sentences = Sequence[Sequence[int]]
#: Takes a sentence's `(heads, tokens)` weights, and returns others.
Change = Callable[[np.ndarray], np.ndarray]


class Probe:
    """Reads a model's attention, replaces it, and measures which words matter."""

    def __init__(self, model: keras.Model) -> None:
        layers = {layer.name: layer for layer in model.layers}
        attention = layers.get("attention")
        if not isinstance(attention, InternalAttention):
            raise KuzError(f"{model.name} has no attention to audit. Pick a model that has.")
        if "words" not in layers:
            raise KuzError(
                f"The audit needs attention over a table of word vectors named words, which "
                f"{model.name} lacks. Pick one of the paper's models."
            )
        self.model, self.embedding = model, layers["words"]
        ids, (weighted, weights, *matches) = model.input, attention.output
        focus, *_mask = keras.tree.flatten(attention.input)
        self._up_to_attention = keras.Model(ids, (focus, weights, *matches))
        self._from_attention = _part(model, [ids, weighted, weights, *matches])
        self._from_vectors = _part(model, [ids, self.embedding.output])

    def probabilities(self, sentences: Sentences) -> np.ndarray:
        return predict_batches(self.model, sentences)

    def attention(self, sentences: Sentences) -> list[np.ndarray]:
        """Return each sentence's weights, as the mean over any heads."""
        found = {
            row: sentence_weights.mean(axis=0)
            for rows, _, _, weights, _ in self._batches(sentences)
            for row, sentence_weights in zip(rows, _unpad(weights, rows, sentences), strict=True)
        }
        return [found[row] for row in range(len(sentences))]

    def probabilities_under(self, change: Change, sentences: Sentences) -> np.ndarray:
        """Return the probabilities when `change` is applied to the attention weights."""
        probabilities = np.empty(len(sentences))
        for rows, ids, focus, weights, matches in self._batches(sentences):
            for view in _unpad(weights, rows, sentences):
                view[:] = change(view)
            heads = weights.reshape(len(rows), -1, ids.shape[1]).transpose(0, 2, 1)
            weighted = (heads[..., None] * focus[:, :, None]).reshape(*ids.shape, -1)
            outputs = self._from_attention.predict_on_batch([ids, weighted, weights, *matches])
            probabilities[rows] = outputs[0][:, 0]
        return probabilities

    def gradient_importance(self, sentences: Sentences) -> list[np.ndarray]:
        """Return |gradient · word vector| of the probability, for each token."""
        found: dict[int, np.ndarray] = {}
        for rows, ids in padded_batches(sentences):
            vectors = ops.stop_gradient(self.embedding(ids))
            gradient = _gradient(partial(self._total_probability, ids), vectors)
            sizes = np.abs(ops.convert_to_numpy(ops.sum(gradient * vectors, axis=-1)))
            found |= {row: sizes[at, : len(sentences[row])] for at, row in enumerate(rows)}
        return [found[row] for row in range(len(sentences))]

    def leave_one_out_importance(self, sentences: Sentences) -> list[np.ndarray]:
        """Return how far the probability moves without each token."""
        shorter = [[*s[:index], *s[index + 1 :]] for s in sentences for index in range(len(s))]
        lengths = [len(sentence) for sentence in sentences]
        moves = self.probabilities(shorter) - np.repeat(self.probabilities(sentences), lengths)
        return np.split(np.abs(moves), np.cumsum(lengths)[:-1])

    def _total_probability(self, ids: np.ndarray, vectors: Any) -> Any:
        inputs, masks = [ops.convert_to_tensor(ids), vectors], [None, ops.not_equal(ids, 0)]
        return ops.sum(self._from_vectors(inputs, mask=masks)[0])

    def _batches(self, sentences: Sentences) -> Iterator[tuple[Any, ...]]:
        for rows, ids in padded_batches(sentences):
            focus, weights, *matches = self._up_to_attention.predict_on_batch(ids)
            yield rows, ids, focus, np.array(weights), matches


def _part(model: keras.Model, inputs: list[Any]) -> keras.Model:
    """Return the model from inner tensors on. Keras refuses unused ones, so they are outputs."""
    return keras.Model(inputs, [model.output, *(keras.layers.Identity()(x) for x in inputs)])


def _unpad(weights: np.ndarray, rows: list[int], sentences: Sentences) -> list[np.ndarray]:
    """Return a `(heads, tokens)` view of each sentence's weights."""
    return [
        np.atleast_2d(w)[:, : len(sentences[row])] for w, row in zip(weights, rows, strict=True)
    ]


def _gradient(function: Callable[[Any], Any], point: Any) -> Any:
    """Return the gradient of a scalar function, for which Keras has no op."""
    if keras.backend.backend() == "jax":
        import jax

        return jax.grad(function)(point)
    if keras.backend.backend() == "torch":
        import torch

        return torch.autograd.grad(function(point.requires_grad_()), point)[0]

    import tensorflow as tf

    with tf.GradientTape() as tape:
        tape.watch(point)
        value = function(point)
    return tape.gradient(value, point)

"""The two models that an audit trains, after Wiegreffe & Pinter 2019."""

import math
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_uncertainty.text.vocabulary import pad
from keras_uncertainty.zoo.audit.probe import Probe, Sentences
from keras_uncertainty.zoo.training.batches import Epoch, padded_batches
from keras_uncertainty.zoo.training.fitting import run_epoch
from keras_uncertainty.zoo.training.recipes import default_epochs
from keras_uncertainty.zoo.training.supervision import attention_output

_BATCH_SIZE = 32
#: What the adversary gains for a unit of divergence, against 1 for a unit of probability.
_DIVERGENCE_REWARD = 0.1


class ContextFree:
    """Scores each word alone, and adds the results up with weights that it is handed."""

    def __init__(self, probe: Probe) -> None:
        vectors = probe.embedding.get_weights()[0]
        ids, weights = keras.Input((None,), dtype="int32"), keras.Input((None,))
        words = keras.layers.Embedding(*vectors.shape, weights=vectors, trainable=False)(ids)
        words = keras.layers.Dense(64, "tanh")(words)
        sentence = ops.sum(words * ops.expand_dims(weights, -1), axis=1)
        self._model = keras.Model((ids, weights), keras.layers.Dense(1, "sigmoid")(sentence))

    def fit(
        self, sentences: Sentences, weights: Sequence[np.ndarray], labels: Sequence[int], seed: int
    ) -> None:
        _fit(
            self._model, "binary_crossentropy", _WeightsAsInput, sentences, [weights, labels], seed
        )

    def probabilities(self, sentences: Sentences, weights: Sequence[Any]) -> np.ndarray:
        probabilities = np.empty(len(sentences))
        for rows, ids in padded_batches(sentences):
            padded = pad([weights[row] for row in rows], ids.shape[1], np.float32)
            probabilities[rows] = self._model.predict_on_batch((ids, padded))[:, 0]
        return probabilities


class _WeightsAsInput(Epoch):
    def __getitem__(self, index: int) -> tuple[Any, ...]:
        ids, (weights, labels) = super().__getitem__(index)
        return (ids, weights), labels


def train_adversary(
    probe: Probe, sentences: Sentences, weights: Sequence[np.ndarray], seed: int
) -> Probe:
    """Return a copy of the model, retrained to keep its probabilities and change its attention."""
    adversary = keras.models.clone_model(probe.model)
    for copy, original in zip(adversary.layers, probe.model.layers, strict=True):
        # The attention starts afresh: where the weights are equal, divergence has no gradient.
        if copy.name != "attention":
            copy.set_weights(original.get_weights())

    def likeness(theirs: Any, ours: Any) -> Any:
        ours = ops.mean(ours, axis=1) if len(ours.shape) == 3 else ours
        return -_DIVERGENCE_REWARD * jensen_shannon(theirs, ours)

    trainer = keras.Model(adversary.input, (adversary.output, attention_output(adversary)))
    targets = [probe.probabilities(sentences), weights]
    _fit(trainer, ("mean_absolute_error", likeness), Epoch, sentences, targets, seed)
    return Probe(adversary)


def jensen_shannon(first: Any, second: Any) -> Any:
    """Return the divergence in bits, from 0 to 1, of weights normalised along the last axis."""
    p, q = (w / (ops.sum(w, axis=-1, keepdims=True) + 1e-9) for w in (first, second))
    middle = ops.log2((p + q) / 2 + 1e-9)
    return ops.sum(p * (ops.log2(p + 1e-9) - middle) + q * (ops.log2(q + 1e-9) - middle), -1) / 2


def _fit(
    model: keras.Model,
    loss: Any,
    batches: type[Epoch],
    sentences: Sentences,
    targets: list[Any],
    seed: int,
) -> None:
    epochs = default_epochs(len(sentences))
    steps = epochs * math.ceil(len(sentences) / _BATCH_SIZE)
    model.compile(keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(3e-3, steps)), loss)
    for epoch in range(epochs):
        data = batches(
            sentences,
            targets,
            batch_size=_BATCH_SIZE,
            seed=(seed, epoch),
            few_shapes=model.jit_compile,
        )
        run_epoch(model, data, f"Epoch {epoch + 1}/{epochs}")

"""The one builder of the paper's neural models (its Figure 3)."""

from typing import Any

import keras
import numpy as np

from keras_uncertainty import layers
from keras_uncertainty.errors import KuzError
from keras_uncertainty.text import Vocabulary
from keras_uncertainty.zoo.models.architecture import Architecture

Tensor = Any


def build_network(
    vocabulary: Vocabulary, cue_vectors: np.ndarray | None, spec: Architecture
) -> keras.Model:
    """Return a model from int32 word ids, `(batch, time)`, to a probability, `(batch, 1)`."""
    ids = keras.Input((None,), dtype="int32", name="ids")
    words = _dropout(word_vectors(vocabulary, spec.train_vectors)(ids), spec.vector_dropout)

    states, summary = _convolve(words, spec) if spec.encoder == "cnn" else _recur(words, spec)
    features = [] if spec.attention_only else [summary]
    if spec.source is not None:
        focus = states if spec.focus == "hidden" else keras.layers.Activation("tanh")(words)
        features.append(_select(*_attend(focus, cue_vectors, spec), spec))

    hidden = keras.layers.Dense(spec.hidden_units, "tanh", name="hidden")
    output = keras.layers.Dense(1, "sigmoid", dtype="float32", name="probability")
    return keras.Model(ids, output(hidden(_dropout(_join(features), spec.dropout))))


def word_vectors(vocabulary: Vocabulary, trainable: bool = False) -> keras.layers.Embedding:
    return keras.layers.Embedding(
        *vocabulary.vectors.shape,
        embeddings_initializer="zeros",
        weights=vocabulary.vectors,
        mask_zero=True,
        trainable=trainable,
        name="words",
    )


def _convolve(words: Tensor, spec: Architecture) -> tuple[Tensor, Tensor]:
    """Return the convolution's output at each word, and its k-max pooling."""
    states = _join(
        [layers.MaskedConv1D(spec.filters, w, activation="tanh")(words) for w in spec.filter_widths]
    )
    return states, keras.layers.Flatten()(layers.KMaxPerDim(spec.pool_k, name="pooling")(states))


def _recur(words: Tensor, spec: Architecture) -> tuple[Tensor, Tensor]:
    """Return a bidirectional GRU's state at each word, and its two last states."""
    # Equations 1 to 4 have a sigmoid candidate, reset before the product, and no biases.
    paper = {"activation": "sigmoid", "reset_after": False, "use_bias": False}
    gru = keras.layers.GRU(
        spec.rnn_units,
        return_sequences=True,
        return_state=True,
        use_cudnn=False,  # cuDNN refuses empty sentences, and its ops do not run on a CPU.
        **(paper if spec.gru == "paper" else {}),
    )
    states, *last = keras.layers.Bidirectional(gru)(words)
    return states, _join(last)


def _attend(
    focus: Tensor, cue_vectors: np.ndarray | None, spec: Architecture
) -> tuple[Tensor, Tensor]:
    """Return the weighted sequence, and one weight for each word."""
    options: dict[str, Any] = {
        "compatibility": spec.compatibility,
        "distribution": spec.distribution,
        "heads": spec.heads if spec.heads > 1 else None,
        "disagreement": spec.disagreement,
        "name": "attention",
    }
    if spec.source == "internal":
        attention = layers.InternalAttention(**options)
    elif cue_vectors is None:
        raise KuzError("External attention needs cues. Pass cue_vectors=vocabulary.embed(cues).")
    else:
        attention = layers.ExternalAttention(
            cue_vectors,
            spec.attention_units,
            reduction=spec.reduction,
            method=spec.method,
            **options,
        )
    weighted, weights = attention(focus, return_attention_scores=True)
    return weighted, keras.ops.mean(weights, axis=1) if spec.heads > 1 else weights


def _select(weighted: Tensor, weights: Tensor, spec: Architecture) -> Tensor:
    """Reduce the weighted sequence to one vector. The averages are scaled to unit length."""
    unit_length = keras.layers.UnitNormalization(dtype="float32")  # 1/ε overflows float16.
    match spec.selection:
        case "average":
            return unit_length(layers.AttentionAverage()(weighted))
        case "kavg":
            return unit_length(layers.KMaxAverage(spec.k)(weighted, weights))
        case "perdim":
            return keras.layers.Flatten()(layers.KMaxPerDim(spec.k)(weighted))
        case _:
            return keras.layers.Flatten()(layers.KMaxSequence(spec.k)(weighted, weights))


def _join(tensors: list[Tensor]) -> Tensor:
    return keras.layers.Concatenate()(tensors) if len(tensors) > 1 else tensors[0]


def _dropout(tensor: Tensor, rate: float) -> Tensor:
    return keras.layers.Dropout(rate)(tensor) if rate else tensor

"""The one builder of the paper's neural models (its Figure 3)."""

from typing import Any

import keras
import numpy as np

from keras_uncertainty import layers
from keras_uncertainty.errors import KuzError
from keras_uncertainty.text import Vocabulary
from keras_uncertainty.zoo.models.architecture import Architecture

Tensor = Any

#: The attended similarity is one feature among hundreds. Centred and magnified, it is the first
#: thing that the model learns from, which a small corpus needs.
_SIMILARITY_CENTRE, _SIMILARITY_GAIN = 0.8, 20.0


def build_network(
    vocabulary: Vocabulary, cue_vectors: np.ndarray | None, spec: Architecture
) -> keras.Model:
    """Return a model from int32 word ids, `(batch, time)`, to what `output_layer` gives."""
    ids = keras.Input((None,), dtype="int32", name="ids")
    vectors = word_vectors(vocabulary, spec.train_vectors)(ids)
    words = _dropout(vectors, spec.vector_dropout)

    states, summary = _convolve(words, spec) if spec.encoder == "cnn" else _recur(words, spec)
    features = [] if spec.attention_only else [summary]
    similarities = []
    if spec.scoring == "best_cue":
        # Dropout would lower the cosines in training alone, so these words have none.
        weighted, weights, cosines, _cue = _attend(vectors, cue_vectors, spec, return_matches=True)
        features.append(_select(weighted, weights, spec))
        similarities.append(_attended_similarity(weights, cosines))
    elif spec.source is not None:
        focus = states if spec.focus == "hidden" else keras.layers.Activation("tanh")(words)
        weighted, weights = _attend(focus, cue_vectors, spec)
        features.append(_select(weighted, weights, spec))

    hidden = keras.layers.Dense(spec.hidden_units, "tanh", name="hidden")
    output = output_layer(spec.classes)
    joined = _join([_dropout(_join(features), spec.dropout), *similarities])
    return keras.Model(ids, output(hidden(joined)))


def output_layer(classes: int) -> keras.layers.Dense:
    """Return the layer that gives the probability of class 1, or of each of more than two."""
    units, activation = (classes, "softmax") if classes > 2 else (1, "sigmoid")
    return keras.layers.Dense(units, activation, dtype="float32", name="probability")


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
    convolutions = [
        layers.MaskedConv1D(spec.filters, width, activation=spec.activation)
        for width in spec.filter_widths
    ]
    states = _join([convolution(words) for convolution in convolutions])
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
    focus: Tensor, cue_vectors: np.ndarray | None, spec: Architecture, **call: bool
) -> tuple[Tensor, ...]:
    """Return the weighted sequence, one weight for each word, and whatever `call` asks for."""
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
            scoring=spec.scoring,
            reduction=spec.reduction,
            method=spec.method,
            **options,
        )
    weighted, weights, *more = attention(focus, return_attention_scores=True, **call)
    return weighted, keras.ops.mean(weights, axis=1) if spec.heads > 1 else weights, *more


def _attended_similarity(weights: Tensor, cosines: Tensor) -> Tensor:
    """Return how much the attended words resemble their cues, as one feature, `(batch, 1)`."""
    similarity = keras.layers.Dot(axes=1, name="attended_similarity")([weights, cosines])
    return keras.layers.Rescaling(_SIMILARITY_GAIN, -_SIMILARITY_GAIN * _SIMILARITY_CENTRE)(
        similarity
    )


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

"""Turning one trained tagger, with a head for each domain, into the presets' networks."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from keras_uncertainty.inference.tagger_arrays import TaggerArrays
from keras_uncertainty.text import Vocabulary

#: The share of a word's frequency that is taken from both domains together.
_SMOOTHING = 0.3
#: The log-odds of the second domain: these times the trained gate's and the mean topic score's,
_TRAINED_WEIGHT, _TOPIC_WEIGHT = 0.6, 8.0
#: less this, as unfamiliar text of any kind looks like Wikipedia.
_PRIOR = 0.9


def topic_scores(vocabulary: Vocabulary, first: Iterable[str], second: Iterable[str]) -> np.ndarray:
    """Return the log of how much likelier each word is in the second texts than in the first."""
    ids = ([i for text in texts for i in vocabulary.ids(text)] for texts in (first, second))
    counts = np.array([np.bincount(row, minlength=len(vocabulary)) for row in ids])
    shared = counts.sum(axis=0) + 0.5
    own, shared = (c / c.sum(axis=-1, keepdims=True) for c in (counts, shared))
    smoothed = (1 - _SMOOTHING) * own + _SMOOTHING * shared
    return np.log(smoothed[1] / smoothed[0]).astype(np.float32)


def with_topic_gate(arrays: TaggerArrays, topics: np.ndarray) -> TaggerArrays:
    """Add `topic_scores` to the gate, through one more channel that no layer reads or changes.

    The trained gate goes by style, and so takes any paper that says "many" for Wikipedia.
    """
    members, units, _ = arrays.kernels[-1].shape
    words = _widen(arrays.words.reshape(-1, members, units), 2)
    words[..., -1] = topics[:, None]
    kernels = [
        _widen(kernel.reshape(members, 3, units, units), 2, 3).reshape(members, -1, units + 1)
        for kernel in arrays.kernels[:-1]
    ]
    biases = [_widen(bias, 2) for bias in arrays.biases[:-1]]

    kernel, bias = _widen(arrays.kernels[-1], 1), arrays.biases[-1].copy()
    kernel[..., -2:] *= _TRAINED_WEIGHT
    kernel[:, -1, -1] = _TOPIC_WEIGHT
    bias[..., -2:] = _TRAINED_WEIGHT * bias[..., -2:] + (_PRIOR, 0)
    words = words.reshape(len(topics), -1)
    return replace(arrays, words=words, kernels=(*kernels, kernel), biases=(*biases, bias))


def one_head(arrays: TaggerArrays, index: int) -> TaggerArrays:
    """Keep one domain's head, which leaves the gate no choice."""
    kernel, bias = (parts[-1][..., index::2] for parts in (arrays.kernels, arrays.biases))
    return replace(
        arrays, kernels=(*arrays.kernels[:-1], kernel), biases=(*arrays.biases[:-1], bias)
    )


def shifted(arrays: TaggerArrays, logits: ArrayLike) -> TaggerArrays:
    """Add a logit to each head's cue scores."""
    bias = arrays.biases[-1].copy()
    bias[..., :2] += logits
    return replace(arrays, biases=(*arrays.biases[:-1], bias))


def _widen(array: np.ndarray, *axes: int) -> np.ndarray:
    """Return a copy with zeros at the end of each of the axes."""
    return np.pad(array, [(0, int(axis in axes)) for axis in range(array.ndim)])

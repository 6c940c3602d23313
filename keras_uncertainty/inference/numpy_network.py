"""`DilatedTagger` in NumPy, for sentences that lie end to end, so that no padding is computed."""

from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from keras_uncertainty.inference.tagger_arrays import NetworkArrays

#: The states of this many tokens stay in the processor's cache.
_TOKENS_AT_ONCE = 2048


class NumpyNetwork:
    """Gives the scores of tokens, as `(members, outputs, tokens)`."""

    def __init__(self, arrays: NetworkArrays) -> None:
        self._arrays = arrays
        #: A token's scores depend on this many tokens to each side.
        self._reach = sum(arrays.dilations)
        weights = list(arrays.weights.values())[:-2]
        self._fused = list(map(_fuse, weights[::2], weights[1::2]))

    def score(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Score every token of the sentences whose ids lie end to end."""
        # A gap of id 0 after each sentence, which no convolution reaches across, keeps them apart.
        gap = max(self._arrays.dilations)
        places = np.arange(len(ids)) + gap * np.repeat(np.arange(len(lengths)), lengths)
        row = np.zeros(len(ids) + gap * len(lengths), np.intp)
        row[places] = ids
        return self._score_row(row, places)

    def score_some(self, ids: np.ndarray, bounds: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """Score the given tokens alone, each from a copy of the words that are within its reach."""
        sentence = np.searchsorted(bounds, tokens, side="right")[:, None]
        near = tokens[:, None] + np.arange(-self._reach, self._reach + 1)
        within = (bounds[sentence - 1] <= near) & (near < bounds[sentence])
        row = (ids.take(near, mode="clip") * within).ravel()
        return self._score_row(row, np.arange(self._reach, len(row), near.shape[1]))

    def _score_row(self, row: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Return the scores at the ascending `places`, working through `row` a part at a time."""
        kernel, bias = self._arrays.head
        scores = np.empty((len(kernel), kernel.shape[2], len(places)), np.float32)
        padded = np.pad(row, self._reach)
        # These products are small. On a busy machine, threads would only wait for each other.
        with _thread_pools().limit(limits=1, user_api="blas"):
            for start in range(0, len(row), _TOKENS_AT_ONCE):
                part = slice(*np.searchsorted(places, (start, start + _TOKENS_AT_ONCE)))
                states = self._states(padded[start : start + _TOKENS_AT_ONCE + 2 * self._reach])
                scores[..., part] = kernel.mT @ states.take(places[part] - start + self._reach, -1)
        return scores + bias.mT

    def _states(self, ids: np.ndarray) -> np.ndarray:
        """Return `(members, units, tokens)`. Those within reach of either end are not right."""
        members, units, _ = self._arrays.head[0].shape
        # Each column is a token: its left neighbour, itself, its right one, 1, and 1 in a gap.
        window = np.empty((members, 3 * units + 2, len(ids)), np.float32)
        window[:, -2], window[:, -1] = 1, ids == 0
        x = window[:, units : 2 * units]
        x[...] = self._arrays.words.take(ids, axis=0).T.reshape(x.shape)
        x[..., np.flatnonzero(ids == 0)] = 0
        # All of a member's units shift as one. What wraps around lands within reach of an end.
        flat, size = window.reshape(members, -1), units * len(ids)
        for r, kernel in zip(self._arrays.dilations, self._fused, strict=True):
            flat[:, :r], flat[:, r:size] = 0, flat[:, size : 2 * size - r]
            flat[:, 2 * size : 3 * size - r] = flat[:, size + r : 2 * size]
            flat[:, 3 * size - r : 3 * size] = 0
            np.maximum(x, kernel @ window, out=x)
        return x


@cache
def _thread_pools() -> ThreadpoolController:
    """Return the libraries' thread pools, which take a millisecond to find."""
    return ThreadpoolController()


def _fuse(kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Return the matrix that maps a window to x + W·window + b, and in a gap to far below 0.

    The larger of that and x is the layer's output, x + relu(W·window + b), which stays 0 in a gap.
    """
    units = bias.shape[-1]
    residual = np.eye(3 * units, units, -units, np.float32)
    return np.concatenate([kernel + residual, bias, np.full_like(bias, -1e30)], axis=1).mT.copy()

"""`DilatedTagger` in NumPy, for sentences that lie end to end, so that no padding is computed."""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from keras_uncertainty.inference.tagger_arrays import NetworkArrays

#: The states of this many tokens stay in the processor's cache.
_TOKENS_AT_ONCE = 2048
_CANDIDATES_AT_ONCE = 512


class NumpyNetwork:
    """Gives the scores of tokens, as `(members, outputs, tokens)`."""

    def __init__(self, arrays: NetworkArrays) -> None:
        self._arrays = arrays
        #: A token's scores depend on this many tokens to each side.
        self._reach = sum(arrays.dilations)
        weights = list(arrays.weights.values())[:-2]
        self._layers = list(zip(weights[::2], weights[1::2], strict=True))
        self._fused = [_fuse(kernel, bias) for kernel, bias in self._layers]
        #: For the words and then each layer, the offsets from a token whose states it depends on.
        self._offsets = [[0]]
        for r in reversed(arrays.dilations):
            self._offsets.insert(0, sorted({o + s for o in self._offsets[0] for s in (-r, 0, r)}))

    def score(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Score every token of the sentences whose ids lie end to end."""
        # A gap of id 0 after each sentence, which no convolution reaches across, keeps them apart.
        gap = max(self._arrays.dilations)
        places = np.arange(len(ids)) + gap * np.repeat(np.arange(len(lengths)), lengths)
        row = np.zeros(len(ids) + gap * len(lengths), np.intp)
        row[places] = ids
        return self._score_row(row, places)

    def score_some(self, ids: np.ndarray, bounds: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """Score the given tokens alone, from only those states that each of them depends on."""
        sentence = np.searchsorted(bounds, tokens, side="right")
        near = tokens + np.array(self._offsets[0])[:, None]
        within = (bounds[sentence - 1] <= near) & (near < bounds[sentence])
        count = len(tokens) // _CANDIDATES_AT_ONCE + 1
        parts = np.array_split(ids.take(near, mode="clip") * within, count, axis=1)
        kernel, bias = self._arrays.head
        with _one_thread():
            scores = [self._centre_states(part) @ kernel + bias for part in parts]
        return np.concatenate(scores, axis=1).mT

    def _centre_states(self, ids: np.ndarray) -> np.ndarray:
        """Return `(members, tokens, units)`, given the id at each offset from each token."""
        members, units, _ = self._arrays.head[0].shape
        words = self._arrays.words.take(ids, axis=0).reshape(*ids.shape, members, units)
        is_word = dict(
            zip(self._offsets[0], (ids != 0)[:, :, None].astype(np.float32), strict=True)
        )
        rows = zip(self._offsets[0], words.swapaxes(1, 2), strict=True)
        x = {offset: states * is_word[offset] for offset, states in rows}
        layers = zip(self._arrays.dilations, self._layers, self._offsets[1:], strict=True)
        for r, (kernel, bias), offsets in layers:
            windows = {o: np.concatenate([x[o - r], x[o], x[o + r]], axis=-1) for o in offsets}
            x = {
                offset: x[offset] + np.maximum(window @ kernel + bias, 0) * is_word[offset]
                for offset, window in windows.items()
            }
        return x[0]

    def _score_row(self, row: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Return the scores at the ascending `places`, working through `row` a part at a time."""
        kernel, bias = self._arrays.head
        scores = np.empty((len(kernel), kernel.shape[2], len(places)), np.float32)
        padded = np.pad(row, self._reach)
        with _one_thread():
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


def _one_thread() -> AbstractContextManager[object]:
    """These products are small. On a busy machine, threads would only wait for each other."""
    return _thread_pools().limit(limits=1, user_api="blas")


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

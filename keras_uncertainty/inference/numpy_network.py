"""`DilatedTagger` in NumPy, for sentences that lie end to end, so that no padding is computed."""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from keras_uncertainty.inference.tagger_arrays import NetworkArrays

#: The states of this many tokens stay in the processor's cache.
_TOKENS_AT_ONCE = 750
_CANDIDATES_AT_ONCE = 512
#: Beyond this share of the tokens, it is faster to score all, as neighbours share their states.
_MOST_SCORED_ALONE = 0.25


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
        kernel, bias = self._arrays.head
        members, units, outputs = kernel.shape
        scores = np.empty((members, outputs, len(ids)), np.float32)
        # For each layer, whether a token's left and right neighbours are in its own sentence.
        place = np.arange(len(ids)) - np.repeat(lengths.cumsum() - lengths, lengths)
        room = np.stack([place, np.repeat(lengths, lengths) - 1 - place])
        dilations = np.array(self._arrays.dilations)[:, None, None]
        with _one_thread():
            for start in range(0, len(ids), _TOKENS_AT_ONCE):
                # The part is wider than the tokens that it scores, by as much as they can see.
                first, stop = max(start - self._reach, 0), start + _TOKENS_AT_ONCE
                part = slice(first, stop + self._reach)
                words = self._arrays.words.take(ids[part], axis=0).T.reshape(members, units, -1)
                has_neighbour = (room[:, part] >= dilations).astype(np.float32)
                for member in range(members):
                    states = self._states(member, words[member], has_neighbour)
                    scored = states[:, start - first : stop - first]
                    scores[member, :, start:stop] = kernel[member].T @ scored
        return scores + bias.mT

    def _states(self, member: int, words: np.ndarray, has_neighbour: np.ndarray) -> np.ndarray:
        """Return one member's last states, `(units, tokens)`, from its first."""
        units, tokens = words.shape
        # Each column is a token: its left neighbour, itself, its right one, and 1 for the bias.
        window = np.empty((3 * units + 1, tokens), np.float32)
        left, x, right = window[:-1].reshape(3, units, tokens)
        x[...], window[-1] = words, 1
        for r, kernel, (has_left, has_right) in zip(
            self._arrays.dilations, self._fused, has_neighbour, strict=True
        ):
            left[:, :r], right[:, -r:] = 0, 0
            np.multiply(x[:, :-r], has_left[r:], out=left[:, r:])
            np.multiply(x[:, r:], has_right[:-r], out=right[:, :-r])
            np.maximum(x, kernel[member] @ window, out=x)
        return x

    def score_some(self, ids: np.ndarray, bounds: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """Score the given tokens alone, from only those states that each of them depends on."""
        if len(tokens) > _MOST_SCORED_ALONE * len(ids):
            return self.score(ids, np.diff(bounds)).take(tokens, axis=-1)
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


def _one_thread() -> AbstractContextManager[object]:
    """These products are small. On a busy machine, threads would only wait for each other."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    """Return the libraries' thread pools, which take a millisecond to find."""
    return ThreadpoolController()


def _fuse(kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Return the matrix that maps a window to x + W·window + b.

    The larger of that and x is the layer's output, x + relu(W·window + b).
    """
    units = bias.shape[-1]
    residual = np.eye(3 * units, units, -units, np.float32)
    return np.concatenate([kernel + residual, bias], axis=1).mT.copy()

"""Runs a cue tagger in NumPy alone, which starts at once and computes no padding.

The sentences lie end to end in one row, with gaps of id 0 that no convolution reaches across.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from keras_uncertainty.inference.runner import Results, Runner
from keras_uncertainty.inference.tagger_arrays import TaggerArrays
from keras_uncertainty.manifest import VOCABULARY_FILE, Manifest, damaged
from keras_uncertainty.text import MAX_TOKENS, Vocabulary
from keras_uncertainty.text.bulk import BulkEncoder

#: The states of this many tokens stay in the processor's cache.
_ROW_TOKENS = 2048
_ENCODED_TOGETHER = 512
_NO_CUE = np.float32(-1e4)


@dataclass(frozen=True)
class _Ragged:
    """Each sentence's part of one long array."""

    values: np.ndarray
    bounds: list[int]

    def __getitem__(self, index: int) -> np.ndarray:
        return self.values[self.bounds[index] : self.bounds[index + 1]]


class NumpyRunner(Runner):
    def __init__(self, folder: Path, manifest: Manifest, vocabulary: Vocabulary) -> None:
        self._arrays = TaggerArrays.load(folder)
        self._manifest, self._encode = manifest, BulkEncoder(vocabulary)
        if len(vocabulary) != len(self._arrays.words):
            raise damaged(folder / VOCABULARY_FILE, IndexError())
        self._gap = max(self._arrays.dilations)
        self._fused = list(map(_fuse, self._arrays.kernels[:-1], self._arrays.biases))

    @cached_property
    def keras_model(self) -> Any:
        return self._arrays.to_keras(
            self._manifest.model, self._manifest.settings.get("dropout", 0)
        )

    def run(self, texts: list[str], *, explain: bool) -> Results:
        if not texts:
            return Results(np.zeros(0, np.float32), np.zeros(0, bool), {})
        parts = []
        for ids, lengths in self._rows(texts):
            probability, *tags = self._score(ids, np.minimum(lengths, MAX_TOKENS))
            parts.append([lengths, probability, *map(_sigmoid, tags if explain else ())])
        lengths, probability, *tags = map(np.concatenate, zip(*parts, strict=True))
        bounds = [0, *(np.minimum(lengths, MAX_TOKENS) + self._gap).cumsum().tolist()]
        pairs = zip(("cue_probability", "cue_start"), tags, strict=False)
        tokens = {name: _Ragged(values, bounds) for name, values in pairs}
        return Results(probability, lengths > MAX_TOKENS, tokens)

    def _rows(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each row's ids, with a gap after each sentence, and its sentences' full lengths."""
        for start in range(0, len(texts), _ENCODED_TOGETHER):
            ids, lengths = self._encode(texts[start : start + _ENCODED_TOGETHER])
            bounds = np.cumsum([0, *(np.minimum(lengths, MAX_TOKENS) + self._gap).tolist()])
            places = np.arange(len(ids)) - np.repeat(lengths.cumsum() - lengths, lengths)
            scored = places < MAX_TOKENS
            spaced = np.zeros(bounds[-1], np.intp)
            spaced[(places + np.repeat(bounds[:-1], lengths))[scored]] = ids[scored]
            _, firsts = np.unique(bounds[:-1] // _ROW_TOKENS, return_index=True)
            for first, last in pairwise([*firsts.tolist(), len(lengths)]):
                yield spaced[bounds[first] : bounds[last]], lengths[first:last]

    def _score(self, ids: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return what `CueVerdict` does, but with logits for the tokens."""
        spans = lengths + self._gap
        firsts, gaps = spans.cumsum() - spans, np.flatnonzero(ids == 0)
        scores = self._tag(ids, gaps)
        inside, start, domain = scores.reshape(3, -1, len(ids))

        gate = np.add.reduceat(domain, firsts, axis=1) / np.maximum(lengths, 1, dtype=np.float32)
        gate = np.exp(gate - gate.max(axis=0))
        gate = np.repeat(gate / gate.sum(axis=0), spans, axis=1)
        inside, start = (inside * gate).sum(axis=0), (start * gate).sum(axis=0)
        inside[gaps] = start[gaps] = _NO_CUE

        top = np.maximum.reduceat(inside, firsts)
        evidence = top + np.log(np.add.reduceat(np.exp(inside - np.repeat(top, spans)), firsts))
        scale, offset = self._arrays.calibration
        return _sigmoid(scale * evidence + offset), inside, start

    def _tag(self, ids: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """Return the members' mean of what `CueTagger` gives, `(3 * domains, tokens)`."""
        arrays, tokens = self._arrays, len(ids)
        members, units, _ = arrays.kernels[-1].shape
        # Each column is a token: its left neighbour, itself, its right one, 1, and 1 in a gap.
        window = np.empty((members, 3 * units + 2, tokens), np.float32)
        window[:, -2], window[:, -1] = 1, ids == 0
        x = window[:, units : 2 * units]
        x[...] = arrays.words.take(ids, axis=0).T.reshape(x.shape)
        x[..., gaps] = 0
        # Every row of `x` ends in a gap, so all can shift as one.
        flat, size = window.reshape(members, -1), units * tokens
        for r, kernel in zip(arrays.dilations, self._fused, strict=True):
            flat[:, :r], flat[:, r:size] = 0, flat[:, size : 2 * size - r]
            flat[:, 2 * size : 3 * size - r] = flat[:, size + r : 2 * size]
            flat[:, 3 * size - r : 3 * size] = 0
            np.maximum(x, kernel @ window, out=x)
        scores = (arrays.kernels[-1].mT @ x + arrays.biases[-1].mT).mean(axis=0)
        scores[:, gaps] = 0
        return scores


def _fuse(kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Return the matrix that maps a window to x + W·window + b, and in a gap to far below 0.

    The larger of that and x is the layer's output, x + relu(W·window + b), which stays 0 in a gap.
    """
    units = bias.shape[-1]
    residual = np.eye(3 * units, units, -units, np.float32)
    return np.concatenate([kernel + residual, bias, np.full_like(bias, -1e30)], axis=1).mT.copy()


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits))

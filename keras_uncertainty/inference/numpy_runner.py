"""Runs a cue tagger in NumPy alone, which starts at once and computes no padding.

The sentences lie end to end in one row, with gaps of id 0 that no convolution reaches across.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from keras_uncertainty.inference.runner import Results, Runner
from keras_uncertainty.inference.tagger_arrays import TaggerArrays
from keras_uncertainty.manifest import VOCABULARY_FILE, Manifest, damaged
from keras_uncertainty.text import MAX_TOKENS, Vocabulary

#: The states of this many tokens stay in the processor's cache.
_ROW_TOKENS = 2048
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
        self._manifest, self._vocabulary = manifest, vocabulary
        if len(vocabulary) != len(self._arrays.words):
            raise damaged(folder / VOCABULARY_FILE, IndexError())
        self._gap = [0] * max(self._arrays.dilations)

    @cached_property
    def keras_model(self) -> Any:
        return self._arrays.to_keras(
            self._manifest.model, self._manifest.settings.get("dropout", 0)
        )

    def run(self, texts: list[str], *, explain: bool) -> Results:
        if not texts:
            return Results(np.zeros(0, np.float32), np.zeros(0, bool), {})
        parts, counts = [], []
        for ids, lengths in self._rows(texts):
            probability, *tags = self._score(np.array(ids), np.minimum(lengths, MAX_TOKENS))
            parts.append([probability, *map(_sigmoid, tags if explain else ())])
            counts += lengths
        probability, *tags = map(np.concatenate, zip(*parts, strict=True))
        bounds = [0, *(np.minimum(counts, MAX_TOKENS) + len(self._gap)).cumsum().tolist()]
        pairs = zip(("cue_probability", "cue_start"), tags, strict=False)
        tokens = {name: _Ragged(values, bounds) for name, values in pairs}
        return Results(probability, np.array(counts) > MAX_TOKENS, tokens)

    def _rows(self, texts: list[str]) -> Iterator[tuple[list[int], list[int]]]:
        """Yield each row's ids, with a gap after each sentence, and its sentences' full lengths."""
        row: list[int] = []
        lengths: list[int] = []
        for ids in map(self._vocabulary.ids, texts):
            if len(row) >= _ROW_TOKENS:
                yield row, lengths
                row, lengths = [], []
            lengths.append(len(ids))
            row += ids if len(ids) <= MAX_TOKENS else ids[:MAX_TOKENS]
            row += self._gap
        yield row, lengths

    def _score(self, ids: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return what `CueVerdict` does, but with logits for the tokens."""
        spans = lengths + len(self._gap)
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
        arrays = self._arrays
        members, units, outputs = arrays.kernels[-1].shape
        # With tokens along the last axis, a shift is a view, and each operation runs along a row.
        x = arrays.words.take(ids, axis=0).T.copy().reshape(members, units, len(ids))
        window = np.empty((members, 3, units, len(ids)), np.float32)
        for r, kernel, bias in zip(arrays.dilations, arrays.kernels, arrays.biases, strict=False):
            x[..., gaps] = window[:, 0, :, :r] = window[:, 2, :, -r:] = 0
            window[:, 0, :, r:], window[:, 1], window[:, 2, :, :-r] = x[..., :-r], x, x[..., r:]
            change = kernel.mT @ window.reshape(members, 3 * units, -1)
            change += bias.mT
            x += np.maximum(change, 0, out=change)
        scores = arrays.kernels[-1].reshape(-1, outputs).T @ x.reshape(members * units, -1)
        scores = scores / members + arrays.biases[-1].mean(axis=0).T
        scores[:, gaps] = 0
        return scores


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits))

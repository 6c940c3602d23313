"""Runs a cue tagger in NumPy alone, which starts at once and computes no padding."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from keras_uncertainty.inference.decoding import sigmoid
from keras_uncertainty.inference.numpy_network import NumpyNetwork
from keras_uncertainty.inference.numpy_scopes import find_scopes
from keras_uncertainty.inference.runner import Results, Runner
from keras_uncertainty.inference.tagger_arrays import TaggerArrays
from keras_uncertainty.manifest import VOCABULARY_FILE, Manifest, damaged
from keras_uncertainty.tagger_weights import NO_CUE
from keras_uncertainty.text import MAX_TOKENS, Vocabulary
from keras_uncertainty.text.bulk import BulkEncoder

_Named = dict[str, np.ndarray]


class NumpyRunner(Runner):
    def __init__(self, folder: Path, manifest: Manifest, vocabulary: Vocabulary) -> None:
        self._arrays = arrays = TaggerArrays.load(folder, manifest)
        self._manifest, self._encode = manifest, BulkEncoder(vocabulary)
        if len(vocabulary) != len(arrays.cues.words):
            raise damaged(folder / VOCABULARY_FILE, IndexError())
        self._cues = NumpyNetwork(arrays.cues)
        self._scopes = arrays.scopes and NumpyNetwork(arrays.scopes)

    @cached_property
    def keras_model(self) -> Any:
        from keras_uncertainty.inference.tagger_conversion import to_keras

        manifest = self._manifest
        dropout = manifest.settings.get("dropout", 0)
        return to_keras(self._arrays, manifest.model, manifest.all_kinds, dropout)

    def run(self, texts: list[str], *, explain: bool, kinds: Sequence[str] = ()) -> Results:
        ids, lengths = self._encode(texts)
        truncated = lengths > MAX_TOKENS
        if truncated.any():
            places = np.arange(len(ids)) - np.repeat(lengths.cumsum() - lengths, lengths)
            ids, lengths = ids[places < MAX_TOKENS], np.minimum(lengths, MAX_TOKENS)
        bounds = np.concatenate([[0], lengths.cumsum()])
        if self._manifest.all_kinds:
            sentences, tokens = self._by_kind(ids, bounds, explain, kinds)
        else:
            sentences, tokens = self._by_domain(ids, bounds)
        if not explain:
            return Results(sentences, truncated)
        scopes = partial(find_scopes, self._scopes, ids, bounds) if self._scopes else None
        return Results(sentences, truncated, tokens, bounds, scopes)

    def _by_kind(
        self, ids: np.ndarray, bounds: np.ndarray, explain: bool, kinds: Sequence[str]
    ) -> tuple[_Named, _Named]:
        """Return the sentence-level and the token-level outputs of `KindVerdict`."""
        scored: np.ndarray | slice = slice(None)
        if (candidates := self._arrays.candidates) is None:
            scores, scored_bounds = self._cues.score(ids, np.diff(bounds)).mean(axis=0), bounds
        else:
            needed = np.array([explain or kind in kinds for kind in self._manifest.all_kinds])
            scored = np.flatnonzero((candidates @ needed).take(ids))
            scores = self._cues.score_some(ids, bounds, scored).mean(axis=0)
            scores[~np.tile(candidates[ids[scored]].T, (2, 1))] = NO_CUE
            scored_bounds = np.searchsorted(scored, bounds)
        inside, start = np.split(scores, 2)
        sentences, tokens = {"kind_logit": _log_sum_exp(inside, scored_bounds).T}, {}
        for name, logits in {"kind_probability": inside, "kind_start": start}.items():
            if explain:
                tags = np.zeros((len(logits), len(ids)), np.float32)
                tags[:, scored] = sigmoid(logits)
                tokens[name] = tags.T
        return sentences, tokens

    def _by_domain(self, ids: np.ndarray, bounds: np.ndarray) -> tuple[_Named, _Named]:
        """Return the sentence-level and the token-level outputs of `CueVerdict`."""
        assert self._arrays.calibration is not None
        lengths = np.diff(bounds)
        inside, start, domain = np.split(self._cues.score(ids, lengths).mean(axis=0), 3)
        gate = _sums(domain, bounds) / np.maximum(lengths, 1, dtype=np.float32)
        gate = np.exp(gate - gate.max(axis=0))
        gate = np.repeat(gate / gate.sum(axis=0), lengths, axis=1)
        inside, start = (inside * gate).sum(axis=0), (start * gate).sum(axis=0)
        scale, offset = self._arrays.calibration
        probability = sigmoid(scale * _log_sum_exp(inside[None], bounds)[0] + offset)
        tokens = {"cue_probability": sigmoid(inside), "cue_start": sigmoid(start)}
        return {"probability": probability}, tokens


def _sums(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Return `(rows, sentences)`: the sum of each sentence's part of `(rows, tokens)`."""
    sums = np.zeros((len(values), len(bounds) - 1), values.dtype)
    filled = np.flatnonzero(np.diff(bounds))
    sums[:, filled] = np.add.reduceat(values, bounds[filled], axis=1)
    return sums


def _log_sum_exp(logits: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    # Double precision holds the exponential of any logit that a network gives.
    with np.errstate(divide="ignore"):
        totals = np.log(_sums(np.exp(logits.clip(max=700), dtype=float), bounds))
    return totals.clip(min=NO_CUE).astype(np.float32)

"""The NumPy format: a cue tagger as tables of words and a few matrices."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from keras_uncertainty.manifest import Manifest, damaged
from keras_uncertainty.tagger_weights import weight_shapes

#: The files of the table and of the other weights. A table has a file to itself, so that models
#: that share it have the same bytes there.
CUE_FILES = ("words.npz", "tagger.npz")
SCOPE_FILES = ("scope_words.npz", "scope_tagger.npz")


@dataclass(frozen=True)
class NetworkArrays:
    """A `DilatedTagger` whose input depends on each word alone.

    Attributes:
        words: That input for each id, `(ids, members * units)`.
        weights: By the names and in the order of `weight_shapes`.
    """

    words: np.ndarray
    dilations: tuple[int, ...]
    weights: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, words: np.ndarray, dilations: Sequence[int], weights: Mapping[str, Any]) -> Self:
        """Take the weights that belong to it, and fail if they do not fit together."""
        members, units, outputs = weights[f"kernel_{len(dilations)}"].shape
        shapes = weight_shapes(dilations, members, units, outputs)
        own = {name: weights[name] for name in shapes}
        if {n: w.shape for n, w in own.items()} != shapes or words.shape[1] != members * units:
            raise ValueError("The arrays' shapes do not fit together.")
        return cls(words, tuple(dilations), own)

    @property
    def head(self) -> tuple[np.ndarray, np.ndarray]:
        """The last kernel, `(members, units, outputs)`, and its bias."""
        kernel, bias = list(self.weights.values())[-2:]
        return kernel, bias

    def save(self, folder: Path, files: Sequence[str], quantize: str | None, **more: Any) -> None:
        scales = np.ones((len(self.words), 1), np.float32)
        codes = self.words.astype(np.float16 if quantize else np.float32)
        if quantize == "int8":
            scales = np.abs(self.words).max(axis=1, keepdims=True).clip(1e-12) / 127
            codes = np.rint(self.words / scales).astype(np.int8)
        np.savez(folder / files[0], codes=codes, scales=scales)
        np.savez(folder / files[1], dilations=self.dilations, **{**self.weights, **more})

    @classmethod
    def load(cls, folder: Path, files: Sequence[str]) -> Self:
        with _opened(folder / files[0]) as stored:
            words = stored["codes"] * stored["scales"]
        with _opened(folder / files[1]) as stored:
            return cls.of(words, stored["dilations"].tolist(), stored)


@dataclass(frozen=True)
class TaggerArrays:
    """All the weights of a `cue_tagger`.

    Attributes:
        cues: The network that scores cues.
        scopes: The one that gives the scope features, if any.
        candidates: Whether each word can be a cue of each kind, `(ids, kinds)`, if it skips words.
        calibration: The weight of its `CueVerdict`, if it has domains in place of kinds.
    """

    cues: NetworkArrays
    scopes: NetworkArrays | None = None
    candidates: np.ndarray | None = None
    calibration: np.ndarray | None = None

    def save(self, folder: Path, quantize: str | None) -> None:
        optional = {"candidates": self.candidates, "calibration": self.calibration}
        present = {name: array for name, array in optional.items() if array is not None}
        self.cues.save(folder, CUE_FILES, quantize, **present)
        if self.scopes:
            self.scopes.save(folder, SCOPE_FILES, quantize)

    @classmethod
    def load(cls, folder: Path, manifest: Manifest) -> Self:
        cues = NetworkArrays.load(folder, CUE_FILES)
        scopes = NetworkArrays.load(folder, SCOPE_FILES) if manifest.finds_scopes else None
        with _opened(folder / CUE_FILES[1]) as stored:
            calibration = None if manifest.all_kinds else stored["calibration"]
            return cls(cues, scopes, stored.get("candidates"), calibration)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with np.load(path) as stored:
            yield stored
    except Exception as error:  # NumPy and zipfile raise errors with no common base.
        raise damaged(path, error) from error

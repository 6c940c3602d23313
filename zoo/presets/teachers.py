"""The transformer that the presets are distilled from."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from keras_uncertainty import Detector
from keras_uncertainty.data import Corpus, Example
from keras_uncertainty.zoo.training.opinions import Teacher
from keras_uncertainty.zoo.training.run import train

MODEL = "transformer"
SETTINGS: dict[str, Any] = {
    "checkpoint": "sentence-transformers/all-MiniLM-L12-v2",
    "precision": "mixed_bfloat16",
}


def teacher(corpus: Corpus, folder: Path) -> Teacher:
    """Return the teacher under `folder`, where its opinions are kept too. Train it if need be."""
    out = folder / "teacher"
    if not out.exists():  # Without the refit, dev stays a fair judge of its students.
        lighter = replace(corpus, examples=list(map(_weighted, corpus.examples)))
        train(MODEL, lighter, out=out, refit=False, **SETTINGS)
    return Teacher(out.name, Detector.load(out), cache=folder / "opinions")


def _weighted(example: Example) -> Example:
    """Save time: show a sentence once, and skip half of the biology ones that have no cue."""
    is_plain_biology = len(example.layers) > 2 and not any(layer.label for layer in example.layers)
    is_skipped = is_plain_biology and zlib.crc32(example.text.encode()) % 2
    return replace(example, repeats=0 if is_skipped else 1)

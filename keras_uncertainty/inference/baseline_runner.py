"""Runs a model that is not a neural network."""

from pathlib import Path

import numpy as np

from keras_uncertainty.inference.runner import Results, Runner
from keras_uncertainty.manifest import Manifest
from keras_uncertainty.text import MAX_TOKENS, Tokenizer


class BaselineRunner(Runner):
    def __init__(self, folder: Path, manifest: Manifest, tokenizer: Tokenizer) -> None:
        from keras_uncertainty.baselines import load_baseline

        self._baseline = load_baseline(manifest, folder)
        self._tokenizer = tokenizer

    def run(self, texts: list[str], *, explain: bool) -> Results:
        sentences = list(map(self._tokenizer.split, texts))
        kept = [words[:MAX_TOKENS] for words in sentences]
        return Results(
            np.asarray(self._baseline.predict_proba(kept) if kept else [], np.float32),
            np.array([len(words) > MAX_TOKENS for words in sentences], bool),
            {},
        )

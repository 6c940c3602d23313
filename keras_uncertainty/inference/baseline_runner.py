"""Runs a model that is not a neural network."""

from collections.abc import Sequence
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

    def run(self, texts: list[str], *, explain: bool, kinds: Sequence[str] = ()) -> Results:
        sentences = list(map(self._tokenizer.split, texts))
        probabilities = self._baseline.predict_proba([words[:MAX_TOKENS] for words in sentences])
        name = "probability" if probabilities.ndim == 1 else "probabilities"
        return Results(
            {name: np.asarray(probabilities, np.float32)},
            np.array([len(words) > MAX_TOKENS for words in sentences], bool),
        )

"""What a teacher makes of sentences. That is slow to work out, so it can be kept on disk."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keras_uncertainty import Detector
from keras_uncertainty.atomic import staged
from keras_uncertainty.inference.cues import KindChoice, cue_tags, find_cues
from keras_uncertainty.inference.decoding import sentence_probabilities

log = logging.getLogger(__name__)

_SENTENCES_A_FILE = 4000


class Opinion(NamedTuple):
    """A teacher's outputs for one sentence, by its own tokens and kinds.

    Attributes:
        probability: That of class 1.
        tags: `(tokens, 2, kinds)`: the probabilities of being in a cue and of starting one. A
            tagger without kinds has one, and a model that finds no cues has none.
        scopes: `(tokens, 2)`: at a cue's first token, its scope's first and last; elsewhere -1.
    """

    probability: float
    tags: np.ndarray
    scopes: np.ndarray


class Teacher:
    """A trained model, which is asked about each sentence once.

    Args:
        cache: A folder in which to keep its opinions for later runs.
    """

    def __init__(self, name: str, detector: Detector, cache: Path | None = None) -> None:
        self.name, self.detector = name, detector
        fields = asdict(detector.manifest)
        del fields["card"]  # Its wording changes no opinion.
        identity = hashlib.sha256(json.dumps(fields).encode()).hexdigest()
        self._folder = cache and cache / identity[:12]
        self._opinions: dict[str, Opinion] = {}
        for path in sorted(self._folder.glob("*.npz")) if self._folder else ():
            with np.load(path) as stored:
                self._opinions.update(_by_sentence(dict(stored)))

    def opinions(self, texts: Sequence[str]) -> list[Opinion]:
        new = sorted({*texts} - self._opinions.keys(), key=lambda text: (len(text), text))
        if new:
            log.info("Labelling %s sentences with %s.", f"{len(new):,}", self.name)
        for start in range(0, len(new), _SENTENCES_A_FILE):
            arrays = self._ask(new[start : start + _SENTENCES_A_FILE])
            self._opinions.update(_by_sentence(arrays))
            if self._folder:
                name = hashlib.sha256(arrays["texts"].tobytes()).hexdigest()[:12]
                with staged(self._folder / f"{name}.npz") as draft:
                    np.savez(draft, allow_pickle=False, **arrays)
        return [self._opinions[text] for text in texts]

    def class_probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """Return `(sentences, classes)`, for a teacher with more than two."""
        log.info("Labelling %s sentences with %s.", f"{len(texts):,}", self.name)
        return self.detector.predict_proba(texts)

    def _ask(self, texts: list[str]) -> dict[str, np.ndarray]:
        """Return the opinions on these sentences, end to end."""
        manifest, counted = self.detector.manifest, self.detector.kinds
        kinds = KindChoice.of(manifest.all_kinds, counted, manifest.hidden_kinds)
        results = self.detector.runner.run(texts, explain=manifest.finds_cues, kinds=counted)
        probabilities = sentence_probabilities(results, manifest, kinds)
        bounds, tags = np.zeros(len(texts) + 1, np.intp), np.zeros((0, 2, 0), np.float16)
        if manifest.finds_cues:
            bounds, tags = results.bounds, np.stack(cue_tags(results), axis=1).astype(np.float16)
        scopes = np.full((len(tags), 2), -1, np.int16)
        if results.find_scopes:
            cues = find_cues(results, probabilities >= self.detector.threshold, kinds)
            edges = np.stack(results.find_scopes(cues.first), axis=1)
            scopes[cues.first] = edges - bounds[cues.sentence, None]
        return {
            "texts": np.frombuffer(json.dumps(texts).encode(), np.uint8),
            "probabilities": probabilities,
            "bounds": bounds,
            "tags": tags,
            "scopes": scopes,
        }


def _by_sentence(arrays: dict[str, np.ndarray]) -> Iterator[tuple[str, Opinion]]:
    bounds, probabilities = arrays["bounds"].tolist(), arrays["probabilities"].tolist()
    for index, text in enumerate(json.loads(arrays["texts"].tobytes())):
        rows = slice(*bounds[index : index + 2])
        yield text, Opinion(probabilities[index], arrays["tags"][rows], arrays["scopes"][rows])

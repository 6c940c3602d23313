"""Which cue of its lexicon a model took each word for."""

from collections.abc import Iterable
from typing import NamedTuple

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector
from keras_uncertainty.text import Token
from keras_uncertainty.text.vocabulary import sentence_list


class CueMatch(NamedTuple):
    """A token, the cue that it most resembles, and the cosine between their vectors."""

    token: Token
    cue: str
    similarity: float


def matches_cues(detector: Detector) -> bool:
    return "matched_cue" in detector.manifest.outputs


def cue_matches(detector: Detector, texts: Iterable[str]) -> list[tuple[CueMatch, ...]]:
    """Return a match for each scored token of each sentence, from `cnn_ext_match` or its export.

    A model that was given cue vectors without their phrases names a cue by its index, as `#3`.
    """
    if not matches_cues(detector):
        raise KuzError(f"{detector.manifest.model} matches no cues. Train a cnn_ext_match.")
    if not (texts := sentence_list(texts)):
        return []
    phrases = detector.manifest.outputs["matched_cue"].labels
    results = detector.runner.run(texts, explain=True)
    cues = [phrases[i] if phrases else f"#{i}" for i in map(int, results.tokens["matched_cue"])]
    similarities = results.tokens["cue_similarity"].tolist()
    tokenize = detector.vocabulary.tokenizer.tokenize
    return [
        tuple(map(CueMatch, tokenize(text), cues[start:end], similarities[start:end]))
        for text, start, end in zip(texts, results.bounds, results.bounds[1:], strict=False)
    ]

"""From a model's outputs to probabilities and predictions, in the same way for every format."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from keras_uncertainty.inference.cues import KindChoice, find_cues
from keras_uncertainty.inference.prediction import Prediction
from keras_uncertainty.inference.runner import Results
from keras_uncertainty.manifest import NO_CALIBRATION, Manifest
from keras_uncertainty.spans import Cue, Span
from keras_uncertainty.tagger_weights import LEAST_SENTENCE_LOGIT
from keras_uncertainty.text import Tokenizer


def sentence_probabilities(results: Results, manifest: Manifest, kinds: KindChoice) -> np.ndarray:
    """Return each sentence's calibrated probability of class 1, or of each of several classes."""
    if manifest.is_multiclass:
        return results.sentences["probabilities"]
    if "kind_logit" in results.sentences:
        logits = np.logaddexp.reduce(results.sentences["kind_logit"].T[kinds.counted], axis=0)
        return calibrated(logits, manifest)
    probabilities = results.sentences["probability"]
    # A graph that has kinds applies the calibration itself.
    if manifest.all_kinds or manifest.calibration == NO_CALIBRATION:
        return probabilities
    return calibrated(logit(probabilities), manifest)


def calibrated(logits: np.ndarray, manifest: Manifest) -> np.ndarray:
    scale, offset = manifest.calibration
    return sigmoid(scale * np.maximum(logits, LEAST_SENTENCE_LOGIT) + offset).astype(np.float32)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits))


def logit(probabilities: ArrayLike) -> np.ndarray:
    values = np.clip(np.asarray(probabilities, float), 1e-7, 1 - 1e-7)
    return np.log(values / (1 - values))


def class_predictions(
    texts: Sequence[str], results: Results, probabilities: np.ndarray, names: Sequence[str]
) -> list[Prediction]:
    """Return a prediction for each sentence, from its probabilities of more than two classes."""
    labels, truncated = probabilities.argmax(axis=1).tolist(), results.truncated.tolist()
    return [
        Prediction(text, row[label], label, is_cut, label_name=names[label], probabilities=(*row,))
        for text, row, label, is_cut in zip(
            texts, probabilities.tolist(), labels, truncated, strict=True
        )
    ]


def predictions(
    texts: Sequence[str],
    results: Results,
    probabilities: np.ndarray,
    threshold: float,
    kinds: KindChoice,
    tokenizer: Tokenizer,
) -> list[Prediction]:
    """Return a prediction for each sentence, with its cues if the results have their tags."""
    flagged = probabilities.astype(float) >= threshold
    verdicts = (
        texts,
        probabilities.tolist(),
        flagged.astype(int).tolist(),
        results.truncated.tolist(),
    )
    if results.tokens.keys().isdisjoint(("kind_probability", "cue_probability")):
        return list(map(Prediction, *verdicts))
    return list(map(Prediction, *verdicts, *_cues(texts, results, flagged, kinds, tokenizer)))


def _cues(
    texts: Sequence[str],
    results: Results,
    flagged: np.ndarray,
    kinds: KindChoice,
    tokenizer: Tokenizer,
) -> tuple[list[tuple[Cue, ...]], list[tuple[Cue, ...]]]:
    """Return each sentence's cues that count, and its others."""
    found = find_cues(results, flagged, kinds)
    edges = [found.first, found.last]
    if results.find_scopes:
        first, last = results.find_scopes(found.first)
        edges += [first, np.maximum(last, found.last)]
    tokens = (np.stack(edges, axis=1) - results.bounds[found.sentence, None]).tolist()

    counted: list[tuple[Cue, ...]] = [()] * len(texts)
    others, counts = counted.copy(), kinds.counted.tolist()
    current, offsets = -1, []
    columns = found.sentence.tolist(), found.kind.tolist(), found.probability.tolist(), tokens
    for sentence, kind, probability, places in zip(*columns, strict=True):
        text, scope = texts[sentence], None
        if sentence != current:
            current, offsets = sentence, tokenizer.offsets(text)
        if results.find_scopes:
            start, end = offsets[places[2]][0], offsets[places[3]][1]
            scope = Span(text[start:end], start, end)
        start, end = offsets[places[0]][0], offsets[places[1]][1]
        cue = Cue(text[start:end], start, end, kinds.names[kind], probability, scope)
        (counted if counts[kind] else others)[sentence] += (cue,)
    return counted, others

"""A weight for each word, from whatever a model selects words with."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from keras_uncertainty.explain.matches import CueMatch, cue_matches, matches_cues
from keras_uncertainty.inference import Detector, Explanation, Prediction
from keras_uncertainty.text import Token
from keras_uncertainty.text.vocabulary import pad, sentence_list

#: A row lists the matches of at most this many words, each with at least this weight.
_MOST_MATCHES, _LEAST_WEIGHT = 3, 0.05


@dataclass(frozen=True)
class HeatRow:
    """One model's view of one sentence.

    Attributes:
        mechanism: What the weights are: cue probability, attention, pooling or leave-one-out.
        label: The name of the predicted class.
        weights: One for each token, from 0 to 1.
        matches: One for each token, from a model that matches words with cues.
    """

    model: str
    mechanism: str
    label: str
    prediction: Prediction
    tokens: tuple[Token, ...]
    weights: tuple[float, ...]
    matches: tuple[CueMatch, ...] = ()

    @property
    def verdict(self) -> str:
        cut = ", truncated" if self.prediction.truncated else ""
        return f"{self.label} (p = {self.prediction.probability:.2f}{cut})"

    def cue_lines(self) -> Iterator[str]:
        """Yield a line on each cue that has a kind, such as `may: possibility, 0.98 [may leak]`."""
        for cue in (*(self.prediction.cues or ()), *(self.prediction.other_cues or ())):
            if cue.kind:
                scope = f" [{cue.scope.text}]" if cue.scope else ""
                yield f"{cue.text}: {cue.kind}, {cue.probability:.2f}{scope}"

    def match_lines(self) -> Iterator[str]:
        """Yield a line on each of the heaviest words, such as `perhaps: matches "maybe", 0.71`."""
        ranked = sorted(zip(self.weights, self.matches, strict=False), key=lambda pair: -pair[0])
        for rank, (weight, (token, cue, similarity)) in enumerate(ranked[:_MOST_MATCHES]):
            if rank == 0 or weight >= _LEAST_WEIGHT:
                word = self.prediction.text[token.start : token.end]
                yield f'{word}: matches "{cue}", {similarity:.2f}'

    def pieces(self) -> Iterator[tuple[str, float | None]]:
        """Yield the whole text in pieces: tokens with their weights, and the gaps with `None`."""
        text, position = self.prediction.text, 0
        for token, weight in zip(self.tokens, self.weights, strict=True):
            # One character, such as "…", can be several tokens. The first of them shows it.
            if token.end > position:
                start = max(token.start, position)
                yield text[position:start], None
                yield text[start : token.end], weight
                position = token.end
        yield text[position:], None


@dataclass(frozen=True)
class HeatMap:
    """A sentence, with a row for each model."""

    text: str
    rows: tuple[HeatRow, ...]


def intensity(weight: float) -> float:
    """Return how strongly to colour a weight. All rows share this scale, so they compare."""
    return min(max(weight, 0.0), 1.0) ** 0.5


def heat_maps(detectors: Mapping[str, Detector], texts: Iterable[str]) -> list[HeatMap]:
    """Return a heat map for each sentence, with a row for each named detector.

    A tagger shows each word's cue probability, and a model with attention its weights. A CNN
    without attention shows the share of pooled values that come from each word's window, as in the
    paper's Figure 5. Any other shows how far its probability moves when the word is left out.
    """
    texts = sentence_list(texts)
    columns = [list(_rows(name, detector, texts)) for name, detector in detectors.items()]
    return [HeatMap(text, tuple(rows)) for text, *rows in zip(texts, *columns, strict=True)]


def _rows(name: str, detector: Detector, texts: list[str]) -> Iterator[HeatRow]:
    matches = cue_matches(detector, texts) if matches_cues(detector) else [()] * len(texts)
    for explanation, matched in zip(detector.explain(texts), matches, strict=True):
        if explanation.cue_probability is not None:
            mechanism, weights = "cue probability", np.array(explanation.cue_probability)
        elif explanation.attention is not None:
            mechanism = f"{detector.manifest.settings.get('source') or ''} attention".strip()
            weights = np.array(explanation.attention)
        elif pooling := _pooling(detector):
            mechanism, weights = "pooling", _pooled_shares(detector, pooling, explanation)
        else:
            mechanism, weights = "leave-one-out", _leave_one_out(detector, explanation)
        prediction = explanation.prediction
        label = detector.labels[prediction.label]
        yield HeatRow(
            name, mechanism, label, prediction, explanation.tokens, (*weights.tolist(),), matched
        )


def _pooling(detector: Detector) -> Any:
    layers = detector.keras_model.layers if detector.keras_model else []
    return next((layer for layer in layers if layer.name == "pooling"), None)


def _pooled_shares(detector: Detector, pooling: Any, explanation: Explanation) -> np.ndarray:
    import keras

    assert detector.keras_model
    length = len(explanation.tokens)
    ids = pad([detector.vocabulary.ids(explanation.prediction.text)[:length]])
    convolution, *_mask = keras.tree.flatten(pooling.input)
    states = keras.Model(detector.keras_model.input, convolution)(ids)
    picked = np.argsort(-keras.ops.convert_to_numpy(states)[0, :length], axis=0, kind="stable")
    counts = np.bincount(picked[: pooling.k].ravel(), minlength=length)
    return counts / max(counts.sum(), 1)


def _leave_one_out(detector: Detector, explanation: Explanation) -> np.ndarray:
    words = [token.text for token in explanation.tokens]
    without = (" ".join(words[:index] + words[index + 1 :]) for index in range(len(words)))
    probabilities, prediction = detector.predict_proba(without), explanation.prediction
    if detector.manifest.is_multiclass:
        probabilities = probabilities[:, prediction.label]
    return np.abs(probabilities - prediction.probability)

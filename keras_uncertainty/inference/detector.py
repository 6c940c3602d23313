"""One way to use a trained model, whatever its format."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.cues import find_cues
from keras_uncertainty.inference.loading import find_model, is_url, load_endpoint, load_folder
from keras_uncertainty.inference.prediction import Cue, Explanation, Prediction, ProsePrediction
from keras_uncertainty.inference.runner import Results, Runner
from keras_uncertainty.manifest import Manifest, check_threshold
from keras_uncertainty.prose import split_sentences
from keras_uncertainty.text import MAX_TOKENS, Vocabulary
from keras_uncertainty.text.vocabulary import sentence_list

if TYPE_CHECKING:
    import keras


class Detector:
    """Scores sentences with a trained model. Make one with `load` or `from_model`.

    Attributes:
        manifest: The model's description.
        vocabulary: Its tokeniser and word ids.
        threshold: The least probability that gives label 1. Set it to trade recall for precision.
        labels: The names of classes 0 and 1.
    """

    def __init__(self, runner: Runner, manifest: Manifest, vocabulary: Vocabulary) -> None:
        self._runner = runner
        self.manifest = manifest
        self.vocabulary = vocabulary
        self.threshold = manifest.threshold
        self.labels = manifest.labels

    @property
    def keras_model(self) -> "keras.Model | None":
        """The network, or `None` for a SavedModel, a TFLite file or a baseline."""
        return self._runner.keras_model

    @classmethod
    def load(cls, path: str | Path | None = None, *, timeout: float = 30.0) -> Self:
        """Load a preset, a model folder or an export, or connect to TF Serving.

        Args:
            path: `"general"` (the default), `"bio"`, `"wiki"` or `"fast"`; a folder; or a URL
                such as `http://localhost:8501/v1/models/hedges`.
            timeout: For a URL, the seconds to wait for a silent server.
        """
        if is_url(path):
            return cls(*load_endpoint(str(path), timeout))
        return cls(*load_folder(find_model(path)))

    @classmethod
    def from_model(
        cls,
        model: "keras.Model",
        vocabulary: Vocabulary,
        threshold: float = 0.5,
        labels: tuple[str, str] = Manifest.labels,
    ) -> Self:
        """Wrap a Keras model from word ids, `(batch, time)`, to a probability, `(batch, 1)`."""
        from keras_uncertainty.inference.keras_runner import KerasRunner, cue_verdict

        check_threshold(threshold)
        manifest = Manifest(
            format="keras",
            model=model.name,
            labels=labels,
            threshold=float(threshold),
            finds_cues=cue_verdict(model) is not None,
            tokenizer=vocabulary.tokenizer.get_config(),
        )
        return cls(KerasRunner(model, vocabulary), manifest, vocabulary)

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """Return each sentence's probability of class 1, as a 1-d array."""
        return self._runner.run(_sentences(texts), explain=False).probability

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """Return a prediction for each sentence."""
        texts = _sentences(texts)
        return self._predictions(texts, self._runner.run(texts, explain=self.manifest.finds_cues))

    def predict_prose(self, text: str, source: str | None = None) -> list[ProsePrediction]:
        """Split a document into sentences, and return a prediction for each, with its place.

        Args:
            text: The document. An empty line ends a sentence; a single line break does not.
            source: A name for it, which each prediction carries.
        """
        if not isinstance(text, str):
            raise KuzError(f"The document is of type {type(text).__name__}. Give one string.")
        sentences = list(split_sentences([text]))
        predictions = self.predict(sentence for _, sentence in sentences)
        return [
            ProsePrediction.at(prediction, source, start)
            for prediction, (start, _) in zip(predictions, sentences, strict=True)
        ]

    def explain(self, texts: Iterable[str]) -> list[Explanation]:
        """Return each sentence's prediction and tokens, and what the model makes of each token."""
        texts = _sentences(texts)
        results = self._runner.run(texts, explain=True)
        explanations = []
        for index, prediction in enumerate(self._predictions(texts, results)):
            tokens = tuple(self.vocabulary.tokenizer.tokenize(prediction.text)[:MAX_TOKENS])
            attention, cue_probability = (
                tuple(rows[index][: len(tokens)].tolist()) if rows is not None else None
                for rows in map(results.tokens.get, ("attention", "cue_probability"))
            )
            explanations.append(Explanation(prediction, tokens, attention, cue_probability))
        return explanations

    def _predictions(self, texts: list[str], results: Results) -> list[Prediction]:
        probabilities = results.probability.tolist()
        labels = [int(probability >= self.threshold) for probability in probabilities]
        cues = self._cues(texts, labels, results)
        return list(map(Prediction, texts, probabilities, labels, results.truncated.tolist(), cues))

    def _cues(
        self, texts: list[str], labels: list[int], results: Results
    ) -> Sequence[tuple[Cue, ...] | None]:
        if "cue_probability" not in results.tokens:
            return [None] * len(texts)
        inside, starts = results.tokens["cue_probability"], results.tokens["cue_start"]
        tokenizer = self.vocabulary.tokenizer
        return [
            find_cues(texts[index], tokenizer, inside[index], starts[index]) if label else ()
            for index, label in enumerate(labels)
        ]


def _sentences(texts: Iterable[str]) -> list[str]:
    sentences = sentence_list(texts)
    for index, text in enumerate(sentences):
        if not isinstance(text, str):
            raise KuzError(f"Sentence {index} is of type {type(text).__name__}. Give strings.")
    return sentences

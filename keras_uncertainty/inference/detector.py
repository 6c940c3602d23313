"""One way to use a trained model, whatever its format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from keras_uncertainty.documents import read_document
from keras_uncertainty.documents.sentence import Sentence
from keras_uncertainty.documents.splitting import split_sentences
from keras_uncertainty.errors import KuzError, check_choice
from keras_uncertainty.inference import decoding
from keras_uncertainty.inference.assessing import Assessment, assess, check_spans, touching
from keras_uncertainty.inference.cues import KindChoice, cue_tags
from keras_uncertainty.inference.hub import locate_model
from keras_uncertainty.inference.loading import is_url, load_endpoint, load_folder
from keras_uncertainty.inference.prediction import Explanation, Prediction, ProsePrediction
from keras_uncertainty.inference.rules import Rules
from keras_uncertainty.inference.runner import Results, Runner
from keras_uncertainty.inference.saving import save_detector
from keras_uncertainty.manifest import Manifest, check_threshold, check_two_classes
from keras_uncertainty.text import MAX_TOKENS, Vocabulary
from keras_uncertainty.text.vocabulary import sentence_list

if TYPE_CHECKING:
    import keras

#: Sentences are scored this many at a time, which bounds the memory for their tokens' outputs.
_SENTENCES_AT_ONCE = 4096


class Detector:
    """Scores sentences with a trained model. Make one with `load` or `from_model`.

    Attributes:
        manifest: The model's description.
        vocabulary: Its tokeniser and word ids.
        labels: The name of each class, from class 0 on.
        language: The code of the language whose rules split prose, such as `"es"`; `None` is
            English. It starts as the one that the model was trained with.
        runner: What runs the stored format. It is for this package's own use, and may change.
        rules: The user's own cue phrases, if `load` was given any.
    """

    def __init__(self, runner: Runner, manifest: Manifest, vocabulary: Vocabulary) -> None:
        self.runner = runner
        self.manifest = manifest
        self.vocabulary = vocabulary
        self.language: str | None = manifest.training.get("language")
        self._threshold = manifest.threshold
        self.labels = manifest.labels
        self.rules: Rules | None = None
        self._folder: Path | None = None
        self._choose(manifest.kinds)

    @property
    def threshold(self) -> float:
        """The least probability that gives label 1. Set it to trade recall for precision."""
        return self._threshold

    @threshold.setter
    def threshold(self, threshold: float) -> None:
        check_two_classes(self.manifest, "A threshold", "It gives the likeliest class.")
        self._threshold = threshold

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of cue that count. Set it to any of `manifest.all_kinds`."""
        return self._kinds

    @kinds.setter
    def kinds(self, kinds: str | Iterable[str]) -> None:
        names = kinds.split(",") if isinstance(kinds, str) else kinds
        chosen = tuple(dict.fromkeys(filter(None, (str(name).strip().lower() for name in names))))
        if chosen == self._kinds:
            return
        if not (known := self.manifest.all_kinds):
            raise KuzError(
                f"This {self.manifest.model} knows no kinds of cue. Leave out --kinds, or use a "
                "preset or a tagger that was trained on cues with kinds."
            )
        if not chosen:
            raise KuzError(f"No kind of cue is chosen. Choose from: {', '.join(known)}.")
        for kind in chosen:
            check_choice("kind", kind, known)
        self._choose(chosen)

    def _choose(self, kinds: tuple[str, ...]) -> None:
        self._kinds = kinds
        self._choice = KindChoice.of(self.manifest.all_kinds, kinds, self.manifest.hidden_kinds)

    @property
    def keras_model(self) -> "keras.Model | None":
        """The network, or `None` for a SavedModel, a TFLite file or a baseline."""
        model = self.runner.keras_model
        if model is not None and self.kinds:
            from keras_uncertainty.inference.declared import set_verdict

            set_verdict(model, self.kinds, self.manifest.calibration)
        return model

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        *,
        kinds: str | Iterable[str] | None = None,
        rules: str | Path | Mapping[str, str] | None = None,
        timeout: float = 30.0,
    ) -> Self:
        """Load a preset, a model folder or an export, or connect to TF Serving.

        Args:
            path: `"general"` (the default), `"bio"`, `"wiki"` or `"fast"`; a folder;
                `hf://owner/name`, for a model on the Hugging Face Hub; or a URL such as
                `http://localhost:8501/v1/models/hedges`.
            kinds: The kinds of cue that count, in place of the model's own choice.
            rules: A table with the columns `phrase` and `kind`, or a dict from one to the other.
                Each phrase is always a cue of its kind, or never a cue if the kind is `ignore`.
            timeout: For a URL or the Hub, the seconds to wait for a silent server.
        """
        if is_url(path):
            detector = cls(*load_endpoint(str(path), timeout))
        else:
            folder = locate_model(path, timeout)
            detector = cls(*load_folder(folder))
            detector._folder = folder.absolute()
        if kinds is not None:
            detector.kinds = kinds
        if rules is not None:
            detector.rules = Rules(rules, detector.manifest, detector.vocabulary.tokenizer)
        return detector

    @classmethod
    def from_model(
        cls,
        model: "keras.Model",
        vocabulary: Vocabulary,
        threshold: float = 0.5,
        labels: Sequence[str] = Manifest.labels,
    ) -> Self:
        """Wrap a Keras model from word ids, `(batch, time)`, to a probability, `(batch, 1)`.

        For more than two classes it ends in a softmax, `(batch, classes)`, and `labels` names them.
        """
        from keras_uncertainty.inference.declared import describe_model
        from keras_uncertainty.inference.keras_runner import KerasRunner

        check_threshold(threshold)
        manifest = Manifest(
            format="keras",
            model=model.name,
            labels=tuple(labels),
            threshold=float(threshold),
            tokenizer=vocabulary.tokenizer.get_config(),
            **describe_model(model, labels),
        )
        return cls(KerasRunner(model, manifest, vocabulary), manifest, vocabulary)

    def save(self, folder: str | Path, *, overwrite: bool = False) -> Path:
        """Write a model folder, with a card and the present threshold and kinds, and return it.

        Args:
            folder: A new or empty folder.
            overwrite: Whether to replace a model that is there.
        """
        save_detector(self, self._folder, Path(folder), overwrite)
        return Path(folder)

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """Return each sentence's probability of class 1, as a 1-d array.

        With more than two classes, return that of each class, as `(sentences, classes)`.
        """
        parts = [probabilities for _, _, probabilities in self._run(texts, explain=False)]
        none = np.zeros((0, len(self.labels)) if self.manifest.is_multiclass else 0, np.float32)
        return np.concatenate([none, *parts])

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        """Return a prediction for each sentence."""
        parts = self._run(texts, explain=self.manifest.finds_cues)
        return [prediction for part in parts for prediction in self._predictions(*part)]

    def predict_prose(self, text: str, source: str | None = None) -> list[ProsePrediction]:
        """Split a document into sentences, and return a prediction for each, with its place.

        Args:
            text: The document. An empty line ends a sentence; a single line break does not.
            source: A name for it, which each prediction carries.
        """
        return self._placed(_split(text, self.language), source)

    def predict_file(
        self, path: str | Path, *, input_format: str | None = None, encoding: str = "utf-8-sig"
    ) -> list[ProsePrediction]:
        """Return a prediction for each sentence of a file's prose, with its page or section.

        Args:
            path: Plain text, Markdown, HTML, PDF, DOCX, or JATS or PubMed XML.
            input_format: In place of the one that the file's name tells.
            encoding: That of a file that does not state its own.
        """
        sentences = read_document(Path(path), input_format, encoding, self.language)
        return self._placed(list(sentences), str(path))

    def assess(self, text: str, spans: Iterable[tuple[int, int]]) -> list[Assessment]:
        """Say of each span of a document whether it is uncertain, negated or conditional.

        Args:
            text: The document.
            spans: `[start, end)` code points of `text`, such as those of another tool's entities.
        """
        if not self.manifest.finds_scopes:
            raise KuzError(
                f"This {self.manifest.model} finds no scopes. Use a preset, or a tagger that was "
                "trained on cues with scopes."
            )
        sentences = _split(text, self.language)
        ranges = check_spans(spans, len(text))
        needed = sorted({index for span in ranges for index in touching(span, sentences)})
        return assess(text, ranges, self._placed([sentences[index] for index in needed], None))

    def explain(self, texts: Iterable[str]) -> list[Explanation]:
        """Return each sentence's prediction and tokens, and what the model makes of each token."""
        explanations = []
        for part in self._run(texts, explain=True):
            _, results, _ = part
            weights = [results.tokens.get("attention"), None]
            if self.manifest.finds_cues:
                weights[1] = cue_tags(results)[0][:, self._choice.counted].max(axis=1)
            for index, prediction in enumerate(self._predictions(*part)):
                tokens = self.vocabulary.tokenizer.tokenize(prediction.text)[:MAX_TOKENS]
                rows = slice(*results.bounds[index : index + 2]) if results.tokens else slice(0)
                attention, cues = (None if w is None else tuple(w[rows].tolist()) for w in weights)
                scored = tokens[: rows.stop - rows.start] if results.tokens else tokens
                explanations.append(Explanation(prediction, tuple(scored), attention, cues))
        return explanations

    def _run(
        self, texts: Iterable[str], explain: bool
    ) -> Iterator[tuple[list[str], Results, np.ndarray]]:
        """Yield some of the sentences at a time, with their results and their probabilities."""
        sentences = _sentences(texts)
        for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
            part = sentences[start : start + _SENTENCES_AT_ONCE]
            results = self.runner.run(part, explain=explain or bool(self.rules), kinds=self.kinds)
            probabilities = decoding.sentence_probabilities(results, self.manifest, self._choice)
            if self.rules:
                results, probabilities = self.rules.apply(
                    part, results, probabilities, self._choice
                )
            yield part, results, probabilities

    def _predictions(
        self, texts: list[str], results: Results, probabilities: np.ndarray
    ) -> list[Prediction]:
        if self.manifest.is_multiclass:
            return decoding.class_predictions(texts, results, probabilities, self.labels)
        return decoding.predictions(
            texts, results, probabilities, self.threshold, self._choice, self.vocabulary.tokenizer
        )

    def _placed(self, sentences: list[Sentence], source: str | None) -> list[ProsePrediction]:
        predictions = self.predict([sentence.text for sentence in sentences])
        pairs = zip(predictions, sentences, strict=True)
        return [ProsePrediction.of(prediction, sentence, source) for prediction, sentence in pairs]


def _split(text: str, language: str | None) -> list[Sentence]:
    if not isinstance(text, str):
        raise KuzError(f"The document is of type {type(text).__name__}. Give one string.")
    sentences = split_sentences([text], language)
    return [Sentence(found, start, start + len(found)) for start, found in sentences]


def _sentences(texts: Iterable[str]) -> list[str]:
    sentences = sentence_list(texts)
    if {*map(type, sentences)} - {str}:
        for index, text in enumerate(sentences):
            if not isinstance(text, str):
                raise KuzError(f"Sentence {index} is of type {type(text).__name__}. Give strings.")
    return sentences

"""All that labelled sentences say about a detector."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from keras_uncertainty.data import Corpus, Example, ReadOptions
from keras_uncertainty.errors import KuzError
from keras_uncertainty.evaluation.calibration import calibration_error
from keras_uncertainty.evaluation.scores import Scores, average_precision, score
from keras_uncertainty.evaluation.spans import (
    CueScores,
    cue_pairs,
    exact_scope_rate,
    score_cues,
    score_scopes,
)
from keras_uncertainty.inference import Detector, Prediction
from keras_uncertainty.manifest import Manifest


@dataclass(frozen=True)
class KindScores:
    """How well one kind is found: its sentences, its cues, and its cues with their scopes."""

    sentences: Scores
    cues: CueScores | None
    scopes: CueScores | None


@dataclass(frozen=True)
class Evaluation:
    """A detector's results on labelled sentences.

    Attributes:
        scores: Of the sentences' labels.
        cue_scores: `None` where the model finds no cues, or the data marks none.
        calibration_error: The expected calibration error, over ten equal bins.
        unknown_word_rate: The share of tokens that the model's vocabulary lacks.
        truncated: The number of sentences that were scored on their first tokens only.
        mistakes: The predictions with the wrong label, the most confident first.
        average_precision: Of the sentences' ranking, whatever the threshold.
        scope_scores: Cue and scope both exact. `None` unless model and data both have scopes.
        exact_scopes: The share of the scopes that are exact when their cues are given; likewise.
        kinds: The scores of each kind that the model reports and the data marks.
        classes: With more than two classes, the scores of each against the rest. The calibration
            error is then that of the chosen class, and average precision a mean over the classes.
    """

    scores: Scores
    cue_scores: CueScores | None
    calibration_error: float
    unknown_word_rate: float
    truncated: int
    mistakes: list[Prediction] = field(repr=False)
    average_precision: float = 0.0
    scope_scores: CueScores | None = None
    exact_scopes: float | None = None
    kinds: dict[str, KindScores] = field(default_factory=dict)
    classes: dict[str, Scores] = field(default_factory=dict)


def evaluate(detector: Detector, examples: Sequence[Example]) -> Evaluation:
    """Score a detector at its current threshold, on the kinds that it counts.

    Data that does not mark those kinds is taken by its own labels.
    """
    manifest, texts = detector.manifest, [example.text for example in examples]
    predictions = detector.predict(texts)
    labels = labels_for(detector, examples)
    if manifest.is_multiclass:
        return _evaluate_classes(detector, labels, predictions)
    probabilities = [prediction.probability for prediction in predictions]
    wrong = [
        found for found, label in zip(predictions, labels, strict=True) if found.label != label
    ]
    marked = {kind for example in examples for layer in example.layers for kind in layer.kinds}
    counted = detector.kinds if {*detector.kinds} <= marked else ()
    pairs = list(cue_pairs(examples, predictions, counted))
    reported = (
        k for k in manifest.all_kinds if k in detector.kinds or k not in manifest.hidden_kinds
    )
    return Evaluation(
        score(labels, [prediction.label for prediction in predictions]),
        score_cues(pairs) if manifest.finds_cues else None,
        calibration_error(labels, probabilities),
        detector.vocabulary.unknown_rate(texts),
        sum(prediction.truncated for prediction in predictions),
        sorted(wrong, key=lambda p: 1 - p.probability if p.label else p.probability),
        average_precision(labels, probabilities),
        score_scopes(pairs) if manifest.finds_scopes else None,
        exact_scope_rate(detector, pairs) if manifest.finds_scopes else None,
        {
            kind: _kind_scores(kind, examples, predictions, manifest.finds_scopes)
            for kind in reported
            if kind in marked
        },
    )


def _evaluate_classes(
    detector: Detector, labels: list[int], predictions: list[Prediction]
) -> Evaluation:
    truth, chosen = np.array(labels), np.array([found.label for found in predictions])
    probabilities = np.array([found.probabilities for found in predictions])
    rankings = [average_precision(truth == n, probabilities[:, n]) for n in np.unique(truth)]
    wrong = [predictions[index] for index in np.flatnonzero(truth != chosen)]
    return Evaluation(
        score(truth, chosen, len(detector.labels)),
        None,
        calibration_error(truth == chosen, [found.probability for found in predictions]),
        detector.vocabulary.unknown_rate(found.text for found in predictions),
        sum(found.truncated for found in predictions),
        sorted(wrong, key=lambda found: -found.probability),
        sum(rankings) / max(len(rankings), 1),
        classes={name: score(truth == n, chosen == n) for n, name in enumerate(detector.labels)},
    )


def count_kinds_of(corpus: Corpus, detector: Detector) -> None:
    """Make a detector count the kinds that a corpus's labels do, if it reports them all."""
    reported = {*detector.manifest.all_kinds} - {*detector.manifest.hidden_kinds}
    if corpus.counted_kinds and {*corpus.counted_kinds} <= reported:
        detector.kinds = corpus.counted_kinds


def labels_for(detector: Detector, examples: Sequence[Example]) -> list[int]:
    """Return each sentence's label for the kinds that count, or else the label that it has."""
    marked = {kind for example in examples for layer in example.layers for kind in layer.kinds}
    kinds = marked & {*detector.kinds}
    labels = (example.label_for(kinds) if kinds else None for example in examples)
    pairs = zip(examples, labels, strict=True)
    return [example.label if label is None else label for example, label in pairs]


def _kind_scores(
    kind: str, examples: Sequence[Example], predictions: Sequence[Prediction], with_scopes: bool
) -> KindScores:
    labels, flags = [], []
    for example, prediction in zip(examples, predictions, strict=True):
        if (label := example.label_for([kind])) is not None:
            cues = (*(prediction.cues or ()), *(prediction.other_cues or ()))
            labels.append(label)
            flags.append(any(cue.kind == kind for cue in cues))
    pairs = list(cue_pairs(examples, predictions, [kind]))
    scopes = score_scopes(pairs) if with_scopes else None
    return KindScores(score(labels, flags), score_cues(pairs), scopes)


def with_classes_of(model: Manifest, options: ReadOptions) -> ReadOptions:
    """Return options that number a file's classes as a model with more than two does."""
    if model.is_multiclass and not (options.classes or options.cue_types):
        return replace(options, classes=model.labels)
    return options


def check_labels(name: str, detector: Detector, labels: tuple[str, ...]) -> None:
    """Refuse a model whose classes are not the data's, or are in another order."""
    of_data, of_model = ([label.lower() for label in names] for names in (labels, detector.labels))
    if max(len(of_data), len(of_model)) > 2:
        if of_data != of_model:
            raise KuzError(
                f"The classes are {', '.join(detector.labels)} in {name}, but {', '.join(labels)} "
                "in the data. Give data that has the model's classes."
            )
    elif of_data != of_model and of_data[::-1] == of_model:
        raise KuzError(
            f"Class 1 is {detector.labels[1]!r} in {name} but {labels[1]!r} in the data. "
            f"Give --positive-label {detector.labels[1]}."
        )

"""All that labelled sentences say about a detector."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from keras_uncertainty.data import Example
from keras_uncertainty.errors import KuzError
from keras_uncertainty.evaluation.calibration import calibration_error
from keras_uncertainty.evaluation.scores import Scores, score
from keras_uncertainty.inference import Detector, Prediction
from keras_uncertainty.text.vocabulary import UNKNOWN_ID


@dataclass(frozen=True)
class CueScores:
    """Scores by exact match of a cue's two offsets, on the sentences whose spans are known.

    Attributes:
        cues: The number of annotated cues.
    """

    cues: int
    precision: float
    recall: float
    f1: float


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
    """

    scores: Scores
    cue_scores: CueScores | None
    calibration_error: float
    unknown_word_rate: float
    truncated: int
    mistakes: list[Prediction] = field(repr=False)


def evaluate(detector: Detector, examples: Sequence[Example]) -> Evaluation:
    """Score a detector at its current threshold."""
    predictions = detector.predict(example.text for example in examples)
    pairs = list(zip(examples, predictions, strict=True))
    labels = [example.label for example in examples]
    ids = [index for example in examples for index in detector.vocabulary.ids(example.text)]
    wrong = [prediction for example, prediction in pairs if prediction.label != example.label]
    return Evaluation(
        score(labels, [prediction.label for prediction in predictions]),
        _cue_scores(pairs) if detector.manifest.finds_cues else None,
        calibration_error(labels, [prediction.probability for prediction in predictions]),
        ids.count(UNKNOWN_ID) / max(len(ids), 1),
        sum(prediction.truncated for prediction in predictions),
        sorted(wrong, key=lambda p: 1 - p.probability if p.label else p.probability),
    )


def _cue_scores(pairs: Sequence[tuple[Example, Prediction]]) -> CueScores | None:
    hits = marked = found = 0
    for example, prediction in pairs:
        if example.cues or not example.label:
            gold = set(example.cues or ())
            spans = {(cue.start, cue.end) for cue in prediction.cues or ()}
            hits, marked, found = hits + len(gold & spans), marked + len(gold), found + len(spans)
    if not marked:
        return None
    return CueScores(marked, hits / max(found, 1), hits / marked, 2 * hits / (marked + found))


def check_labels(name: str, detector: Detector, labels: tuple[str, str]) -> None:
    """Refuse a model whose class 1 is the data's class 0."""
    if detector.labels == labels[::-1]:
        raise KuzError(
            f"Class 1 is {detector.labels[1]!r} in {name} but {labels[1]!r} in the data. "
            f"Give --positive-label {detector.labels[1]}."
        )

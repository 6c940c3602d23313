"""What a `Detector` returns."""

from dataclasses import dataclass, field
from typing import Self

from keras_uncertainty.documents.sentence import Sentence
from keras_uncertainty.spans import Cue, Span
from keras_uncertainty.text import Token


@dataclass(frozen=True, slots=True)
class Prediction:
    """The verdict on one sentence.

    Attributes:
        text: The sentence as it was given.
        probability: The probability of class 1 ("uncertain"); with more than two classes, that of
            the class in `label`.
        label: 1 if the probability reaches the model's threshold, else 0; with more than two
            classes, the number of the likeliest.
        truncated: Whether the sentence has more than the `MAX_TOKENS` tokens that were scored.
        cues: Why the label is 1; empty for label 0. `None` for a model that finds no cues.
        other_cues: The cues of the kinds that do not count, whatever the label. `None` likewise.
        label_name: With more than two classes, the name of the class in `label`; else `None`.
        probabilities: With more than two classes, the probability of each; else `None`.
    """

    text: str
    probability: float
    label: int
    truncated: bool
    cues: tuple[Cue, ...] | None = None
    other_cues: tuple[Cue, ...] | None = field(default=None, compare=False)
    label_name: str | None = None
    probabilities: tuple[float, ...] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ProsePrediction(Prediction):
    """The verdict on one sentence of a document. All offsets, the cues' too, are the document's.

    Attributes:
        source: The document's name, if it was given one.
        start: With `end`, the sentence's `[start, end)` code points.
        page: In a PDF, the page on which it starts, from 1.
        section: The heading that it stands under, in a format that has headings.
    """

    source: str | None
    start: int
    end: int
    page: int | None = None
    section: str | None = None

    @classmethod
    def of(cls, found: Prediction, sentence: Sentence, source: str | None) -> Self:
        """Return the prediction for a sentence of a document."""

        def placed(cue: Cue) -> Cue:
            scope = cue.scope
            scope = scope and Span(scope.text, *sentence.locate(scope.start, scope.end))
            start, end = sentence.locate(cue.start, cue.end)
            return Cue(cue.text, start, end, cue.kind, cue.probability, scope)

        cues, others = (c and tuple(map(placed, c)) for c in (found.cues, found.other_cues))
        return cls(
            *(found.text, found.probability, found.label, found.truncated, cues, others),
            label_name=found.label_name,
            probabilities=found.probabilities,
            source=source,
            start=sentence.start,
            end=sentence.end,
            page=sentence.page,
            section=sentence.section,
        )

    @classmethod
    def at(cls, found: Prediction, source: str | None, start: int) -> Self:
        """Return the prediction for a sentence of plain text that begins at `start`."""
        return cls.of(found, Sentence(found.text, start, start + len(found.text)), source)


@dataclass(frozen=True, slots=True)
class Explanation:
    """Where a model looked in one sentence.

    Attributes:
        prediction: The verdict.
        tokens: The tokens that were scored, with their offsets.
        attention: The weight of each token, or `None` where the model has no attention.
        cue_probability: Each token's probability of being in a cue that counts, or `None` likewise.
    """

    prediction: Prediction
    tokens: tuple[Token, ...]
    attention: tuple[float, ...] | None
    cue_probability: tuple[float, ...] | None = None

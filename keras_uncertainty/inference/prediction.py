"""What a `Detector` returns."""

from dataclasses import dataclass, field
from typing import Self

from keras_uncertainty.spans import Cue
from keras_uncertainty.text import Token


@dataclass(frozen=True, slots=True)
class Prediction:
    """The verdict on one sentence.

    Attributes:
        text: The sentence as it was given.
        probability: The probability of class 1 ("uncertain").
        label: 1 if the probability reaches the model's threshold, else 0.
        truncated: Whether the sentence has more than the `MAX_TOKENS` tokens that were scored.
        cues: Why the label is 1; empty for label 0. `None` for a model that finds no cues.
        other_cues: The cues of the kinds that do not count, whatever the label. `None` likewise.
    """

    text: str
    probability: float
    label: int
    truncated: bool
    cues: tuple[Cue, ...] | None = None
    other_cues: tuple[Cue, ...] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class ProsePrediction(Prediction):
    """The verdict on one sentence of a document. All offsets, the cues' too, are the document's.

    Attributes:
        source: The document's name, if it was given one.
        start: With `end`, the sentence's `[start, end)` code points.
    """

    source: str | None
    start: int
    end: int

    @classmethod
    def at(cls, found: Prediction, source: str | None, start: int) -> Self:
        """Return the prediction for a sentence that begins at `start`."""
        cues = found.cues and tuple(Cue(c.text, start + c.start, start + c.end) for c in found.cues)
        verdict = found.text, found.probability, found.label, found.truncated, cues
        return cls(*verdict, source=source, start=start, end=start + len(found.text))


@dataclass(frozen=True, slots=True)
class Explanation:
    """Where a model looked in one sentence.

    Attributes:
        prediction: The verdict.
        tokens: The tokens that were scored, with their offsets.
        attention: The weight of each token, or `None` where the model has no attention.
        cue_probability: Each token's probability of being in a cue, or `None` likewise.
    """

    prediction: Prediction
    tokens: tuple[Token, ...]
    attention: tuple[float, ...] | None
    cue_probability: tuple[float, ...] | None = None

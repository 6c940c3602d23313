"""What a model is to learn from a sentence."""

from dataclasses import dataclass, replace

import numpy as np

from keras_uncertainty.data import Example
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.text.lexicon import cue_tokens


@dataclass(frozen=True)
class Lesson:
    """The targets of one sentence. The arrays have an entry for each token, or are unknown.

    Attributes:
        label: The probability of class 1.
        inside: The probability that the token is in a cue.
        marked: Whether it is in an annotated cue.
        starts: Whether it is the first of one.
    """

    text: str
    label: float
    domain: str | None = None
    inside: np.ndarray | None = None
    marked: np.ndarray | None = None
    starts: np.ndarray | None = None


def annotated(example: Example, tokenizer: Tokenizer) -> Lesson:
    """Return what an example's own label and spans teach."""
    lesson = Lesson(example.text, example.label, example.domain)
    if example.cues is None and example.label:
        return lesson
    marked, starts = np.zeros((2, len(tokenizer.split(example.text))), np.float32)
    for tokens in cue_tokens(example, tokenizer):
        marked[tokens], starts[tokens[:1]] = 1, 1
    return replace(lesson, inside=marked, marked=marked, starts=starts)

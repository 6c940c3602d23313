"""What a model is to learn from each sentence: its annotations, and any teachers' opinions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from keras_uncertainty import Detector
from keras_uncertainty.data import Example
from keras_uncertainty.text import Tokenizer

log = logging.getLogger(__name__)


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
    offsets = tokenizer.offsets(example.text)
    marked, starts = np.zeros((2, len(offsets)), np.float32)
    for start, end in example.cues or ():
        tokens = [index for index, (a, b) in enumerate(offsets) if a < end and start < b]
        marked[tokens], starts[tokens[:1]] = 1, 1
    return replace(lesson, inside=marked, marked=marked, starts=starts)


def distil(
    lessons: Sequence[Lesson], unlabelled: Sequence[str], teachers: Sequence[Detector]
) -> list[Lesson]:
    """Return the lessons moved halfway to the teachers' mean, and then theirs on `unlabelled`."""
    texts = [*(lesson.text for lesson in lessons), *unlabelled]
    log.info("The teachers are labelling %s sentences.", f"{len(texts):,}")
    taught = []
    for index, opinions in enumerate(zip(*(t.explain(texts) for t in teachers), strict=True)):
        label = float(np.mean([opinion.prediction.probability for opinion in opinions]))
        tags = [o.cue_probability for o in opinions if o.cue_probability is not None]
        inside = np.mean(tags, axis=0) if tags else None
        if index >= len(lessons):
            taught.append(Lesson(texts[index], label, inside=inside))
            continue
        own = lessons[index]
        if own.inside is not None:
            inside = own.inside if inside is None else (own.inside + inside) / 2
        taught.append(replace(own, label=(own.label + label) / 2, inside=inside))
    return taught

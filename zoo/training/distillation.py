"""Learning from other models, as well as from annotations."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from keras_uncertainty import Detector
from keras_uncertainty.zoo.training.targets import Lesson

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Course:
    """Teachers, and what they give their opinion on.

    Attributes:
        teachers: The models, by the names that they were given as.
        unlabelled: Sentences that are in no corpus.
        domain: That of `unlabelled`, and of the labelled sentences that the teachers know about.
            With `None`, they know about all.
    """

    teachers: Mapping[str, Detector]
    unlabelled: Sequence[str] = ()
    domain: str | None = None
    _opinions: dict[str, Lesson] = field(default_factory=dict, init=False, repr=False)

    def teach(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        """Return the lessons moved halfway to the teachers' mean, and theirs on `unlabelled`."""
        self._ask([*(x.text for x in lessons if self._covers(x)), *self.unlabelled])
        taught = [_halfway(x, self._opinions[x.text]) if self._covers(x) else x for x in lessons]
        return taught + [self._opinions[text] for text in self.unlabelled]

    def _covers(self, lesson: Lesson) -> bool:
        return self.domain in (None, lesson.domain)

    def _ask(self, texts: Sequence[str]) -> None:
        """Keep the opinions, as they are slow to get and the refit needs them again."""
        new = [text for text in dict.fromkeys(texts) if text not in self._opinions]
        if not new:
            return
        log.info("Labelling %s sentences with %s.", f"{len(new):,}", ", ".join(self.teachers))
        explained = (teacher.explain(new) for teacher in self.teachers.values())
        for text, *opinions in zip(new, *explained, strict=True):
            label = float(np.mean([opinion.prediction.probability for opinion in opinions]))
            tags = [o.cue_probability for o in opinions if o.cue_probability is not None]
            inside = np.mean(tags, axis=0) if tags else None
            self._opinions[text] = Lesson(text, label, self.domain, inside)


def _halfway(own: Lesson, opinion: Lesson) -> Lesson:
    tags = [lesson.inside for lesson in (own, opinion) if lesson.inside is not None]
    inside = np.mean(tags, axis=0) if tags else None
    return replace(own, label=(own.label + opinion.label) / 2, inside=inside)

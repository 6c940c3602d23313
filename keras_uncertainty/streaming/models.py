"""Naming a detector to other processes, each of which loads it once."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from keras_uncertainty.inference import Detector


class ModelChoice(NamedTuple):
    """What `Detector.load` takes, in a form that can be hashed and sent to a worker.

    Attributes:
        threshold: In place of the model's own.
        rules: A file, or pairs of a phrase and its kind.
        rules_version: Tells a long-lived worker that the file of rules has changed.
    """

    model: str | None = None
    threshold: float | None = None
    kinds: str | tuple[str, ...] | None = None
    rules: Path | tuple[tuple[str, str], ...] | None = None
    rules_version: int = 0

    def load(self) -> Detector:
        rules = dict(self.rules) if isinstance(self.rules, tuple) else self.rules
        detector = Detector.load(self.model, kinds=self.kinds, rules=rules)
        if self.threshold is not None:
            detector.threshold = self.threshold
        return detector


@lru_cache(4)
def load_once(choice: ModelChoice) -> Detector:
    """Return this process's detector."""
    return choice.load()

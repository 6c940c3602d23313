"""Naming a detector to other processes, each of which loads it once."""

from functools import lru_cache
from typing import NamedTuple

from keras_uncertainty.inference import Detector


class ModelChoice(NamedTuple):
    """What `Detector.load` takes, and a threshold in place of the model's own."""

    model: str | None = None
    threshold: float | None = None

    def load(self) -> Detector:
        detector = Detector.load(self.model)
        if self.threshold is not None:
            detector.threshold = self.threshold
        return detector


@lru_cache(4)
def load_once(choice: ModelChoice) -> Detector:
    """Return this process's detector."""
    return choice.load()

"""The transformers that the presets are distilled from."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from keras_uncertainty import Detector
from keras_uncertainty.data import Corpus
from keras_uncertainty.zoo.presets import sources
from keras_uncertainty.zoo.training.distillation import Course
from keras_uncertainty.zoo.training.run import train

TEACHER_SEEDS = (0, 1, 2)


class Domain(NamedTuple):
    """One standard of what counts as a cue, and the text that it is taught on."""

    labelled: Callable[[], Corpus]
    unlabelled: Callable[[], list[str]]


DOMAINS = {
    "hedges": Domain(sources.hedges_corpus, sources.other_prose),
    "wiki": Domain(sources.wiki_corpus, sources.encyclopaedic_prose),
}


def teacher(domain: str, seed: int, folder: Path) -> Path:
    """Return a teacher's folder under `folder`, training it unless it is there."""
    out = folder / "teachers" / f"{domain}-{seed}"
    if not out.exists():  # Without the refit, dev stays a fair judge of its students.
        train("transformer", DOMAINS[domain].labelled(), out=out, seed=seed, refit=False)
    return out


def courses(folder: Path) -> list[Course]:
    """Return each domain's teachers, which are kept under `folder`, and its unlabelled text."""

    def course(domain: str) -> Course:
        paths = [teacher(domain, seed, folder) for seed in TEACHER_SEEDS]
        known = {example.text for example in DOMAINS[domain].labelled().examples}
        unlabelled = [text for text in DOMAINS[domain].unlabelled() if text not in known]
        return Course({path.name: Detector.load(path) for path in paths}, unlabelled, domain)

    return list(map(course, DOMAINS))

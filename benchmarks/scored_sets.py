"""The labelled text on which the presets and their rivals are scored."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from keras_uncertainty import Detector
from keras_uncertainty.data import Example, load_corpus
from keras_uncertainty.data.files import corpus_folder
from keras_uncertainty.spans import NEGATION, SZEGED_KINDS


class ScoredSet(NamedTuple):
    """How one set is scored.

    Attributes:
        presets: Those that follow its standard, the more accurate first.
        kinds: The kinds that its labels count; `None` for a preset's own choice.
        training: The corpus that rivals learn it from, if any has its standard.
    """

    presets: tuple[str, ...]
    kinds: tuple[str, ...] | None
    training: str | None


_EVERYDAY = ("general", "fast")
SETS = {
    "news": ScoredSet(_EVERYDAY, SZEGED_KINDS, "szeged"),
    "reviews": ScoredSet(_EVERYDAY, SZEGED_KINDS, "szeged"),
    "findings": ScoredSet(_EVERYDAY, None, "szeged"),
    "negation": ScoredSet(_EVERYDAY, (NEGATION,), None),
    "szeged": ScoredSet(_EVERYDAY, SZEGED_KINDS, "szeged"),
    "bio": ScoredSet(("bio",), None, "bio"),
    "wiki": ScoredSet(("wiki",), None, "wiki"),
}


@cache
def examples_of(name: str) -> list[Example]:
    """Return a corpus's test split, or one of the sets that docs/presets.md describes."""
    if name in ("szeged", "bio", "wiki"):
        return list(load_corpus(name, "test").examples)
    if name == "negation":
        with (corpus_folder("domains") / "reviews.jsonl").open(encoding="utf-8") as lines:
            return [Example(row["text"], row["negated"]) for row in map(json.loads, lines)]
    return list(load_corpus(corpus_folder("domains") / f"{name}.jsonl").examples)


def detector_for(name: str, folder: Path) -> Detector:
    """Return a model that counts the kinds that a set's labels do."""
    return Detector.load(folder, kinds=SETS[name].kinds)

"""A training run's inputs, resolved and checked before anything slow happens."""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from keras_uncertainty import Detector, __version__
from keras_uncertainty.data import Corpus, Example, load_corpus, split_dev
from keras_uncertainty.errors import KuzError, check_choice
from keras_uncertainty.evaluation.report import check_labels
from keras_uncertainty.text import MAX_TOKENS, Tokenizer
from keras_uncertainty.text.lexicon import (
    annotated_cues,
    attested_cues,
    mine_cues,
    plain_phrases,
    read_cues,
)
from keras_uncertainty.text.vocabulary import sentence_list
from keras_uncertainty.zoo.models.registry import ZooModel, get_model
from keras_uncertainty.zoo.training.distillation import Course
from keras_uncertainty.zoo.training.recipes import RECIPE_SETTINGS, Recipe, recipe_settings
from keras_uncertainty.zoo.training.targets import Lesson, annotated

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """Everything that decides a run's result.

    Attributes:
        core: The part of the corpus that is trained on while choices are made.
        dev: The part on which they are made.
        given_cues: The user's own lexicon, if any.
        courses: The teachers to distil, if any.
    """

    model: ZooModel
    settings: dict[str, Any]
    recipe_name: str
    recipe: Recipe
    corpus: Corpus
    core: list[Example]
    dev: list[Example]
    given_cues: Sequence[str]
    vectors: str
    seed: int
    courses: Sequence[Course]

    @classmethod
    def plan(
        cls,
        model: str | ZooModel,
        data: str | Path | Corpus,
        overrides: Mapping[str, Any],
        *,
        recipe: str = "default",
        cues: str | Path | Sequence[str] | None = None,
        vectors: str | Path = "minilm",
        seed: int = 0,
        teachers: Sequence[str | Path] = (),
        unlabelled: Iterable[str] = (),
    ) -> Self:
        """Resolve the settings: the model's, then the corpus's, the recipe's and the user's."""
        entry = get_model(model) if isinstance(model, str) else model
        known = settings_of(entry)
        for name in overrides:
            check_choice("setting", name, known)
        corpus = data if isinstance(data, Corpus) else load_corpus(data)
        core, dev = split_dev(corpus)
        _check_lengths((example.text for example in corpus.examples), corpus.name)
        labelled = {example.text for example in (*core, *dev)}
        unlabelled = [text for text in sentence_list(unlabelled) if text not in labelled]
        _check_lengths(unlabelled, "the unlabelled text")
        if unlabelled and not teachers:
            raise KuzError("Unlabelled text needs a teacher to label it. Add --teacher.")
        if teachers and not entry.neural:
            raise KuzError(f"{entry.name} cannot learn from a teacher. Pick a Keras model.")
        loaded = {str(name): Detector.load(name) for name in teachers}
        for name, other in (loaded | {entry.name: entry.start}).items():
            if other:
                check_labels(name, other, corpus.labels)

        own = {name: value for name, value in overrides.items() if name in entry.defaults}
        departures = recipe_settings(
            recipe, entry.settings(corpus.name, own), entry.recipe, corpus.name, len(core)
        )
        chosen = {name: v for name, v in (departures | {**overrides}).items() if name in known}
        training = {name: chosen.pop(name) for name in RECIPE_SETTINGS if name in chosen}
        settings = entry.settings(corpus.name, chosen)
        if not entry.uses_cues(settings) and cues is not None:
            log.info("%s uses no cue lexicon, so the given one is ignored.", entry.name)
        given = read_cues(Path(cues)) if isinstance(cues, str | Path) else list(cues or ())
        return cls(
            entry,
            settings,
            recipe,
            Recipe(**training),
            corpus,
            core,
            dev,
            given,
            str(vectors),
            seed,
            [Course(loaded, unlabelled)] if loaded else [],
        )

    @property
    def teachers(self) -> dict[str, Detector]:
        return {name: model for course in self.courses for name, model in course.teachers.items()}

    @property
    def unlabelled(self) -> list[str]:
        return [text for course in self.courses for text in course.unlabelled]

    def lessons(self, examples: Sequence[Example]) -> list[Lesson]:
        """Return what to learn from `examples`, and then from any unlabelled text."""
        tokenizer = Tokenizer()
        lessons = [annotated(example, tokenizer) for example in examples]
        for course in self.courses:
            lessons = course.teach(lessons)
        return lessons

    def lexicon(self, examples: Sequence[Example]) -> list[str]:
        """Return the cues for training on `examples`, none of which comes from the dev part."""
        if not self.model.uses_cues(self.settings):
            return []
        tokenizer = Tokenizer()
        if self.given_cues:
            cues, origin = self.given_cues, "that you gave"
        elif self.corpus.cues:
            cues, origin = self.corpus.cues, "that come with the corpus"
            if len(examples) < len(self.corpus.examples):
                cues = attested_cues(cues, examples, tokenizer)
        elif cues := annotated_cues(examples):
            origin = "from the annotations"
        else:
            cues = mine_cues(examples, tokenizer)
            origin = "mined from the labels, as the data marks none and no --cues were given"
        phrases = plain_phrases(cues, tokenizer)
        log.info("Using %s cues %s.", f"{len(phrases):,}", origin)
        return phrases

    def describe(self) -> dict[str, Any]:
        """Return the record of the run that its manifest keeps."""
        facts = {
            "corpus": self.corpus.name,
            "checksums": self.corpus.checksums,
            "sentences": len(self.corpus.examples),
            "metric": self.corpus.metric,
            "vectors": Path(self.vectors).name,
            "seed": self.seed,
        }
        if self.model.neural:
            facts |= {"recipe": self.recipe_name, **asdict(self.recipe)}
        if self.teachers:
            names = [Path(name).name for name in self.teachers]
            facts |= {"teachers": names, "unlabelled": len(self.unlabelled)}
        if self.model.start:
            start = self.model.start.manifest.training
            facts |= {"vectors": start.get("vectors"), "fine_tuned_from": start}
        return facts

    def fingerprint(self, *more: object) -> str:
        """Return a name that two runs share only if one can resume the other."""
        vectors = Path(self.vectors)
        facts = [
            *(__version__, self.model.name, self.settings, self.describe(), self.given_cues),
            *(self.core, self.dev, vectors.is_file() and vectors.stat().st_mtime_ns, *more),
            *(self.unlabelled, [teacher.manifest for teacher in self.teachers.values()]),
        ]
        return hashlib.sha256(json.dumps(facts, default=ascii).encode()).hexdigest()[:12]


def settings_of(model: ZooModel) -> dict[str, Any]:
    """Return every setting that a run of this model takes, with its default."""
    return {**model.defaults, **(asdict(Recipe(**model.recipe)) if model.neural else {})}


def _check_lengths(texts: Iterable[str], name: str) -> None:
    tokenizer = Tokenizer()
    for number, text in enumerate(texts, 1):
        if len(text) > MAX_TOKENS and len(tokenizer.split(text)) > MAX_TOKENS:
            raise KuzError(
                f"Sentence {number} of {name} has more than {MAX_TOKENS:,} tokens. "
                "Split it into shorter ones."
            )

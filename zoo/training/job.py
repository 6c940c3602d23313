"""A training run's inputs, resolved and checked before anything slow happens."""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from keras_uncertainty import Detector, __version__
from keras_uncertainty.data import Corpus, Example, load_corpus, split_dev
from keras_uncertainty.data.corpora import Data
from keras_uncertainty.data.joining import sentence_key
from keras_uncertainty.errors import KuzError, check_choice
from keras_uncertainty.evaluation.report import check_labels
from keras_uncertainty.text import MAX_TOKENS, Tokenizer, Vocabulary
from keras_uncertainty.text.lexicon import (
    annotated_cues,
    attested_cues,
    known_phrases,
    mine_cues,
    plain_phrases,
    read_cues,
)
from keras_uncertainty.text.vocabulary import sentence_list
from keras_uncertainty.zoo.models.registry import ZooModel, get_model
from keras_uncertainty.zoo.training.distillation import distil, keep_untaught_kinds, with_classes
from keras_uncertainty.zoo.training.kinds import kinds_in_fine_tuning, kinds_to_train, labelled_for
from keras_uncertainty.zoo.training.opinions import Teacher
from keras_uncertainty.zoo.training.recipes import RECIPE_SETTINGS, Recipe, recipe_settings
from keras_uncertainty.zoo.training.targets import ModelKinds, Targets, targets_of

log = logging.getLogger(__name__)

#: The presets do not know about a twentieth of the tokens of a biology paper.
_MOST_UNKNOWN_WORDS = 0.25
#: A word takes the score of its nearest cue, however rare, so a corpus's rarest cues are left out.
_MOST_CUES_TO_MATCH = 100


@dataclass(frozen=True)
class Job:
    """Everything that decides a run's result.

    Attributes:
        core: The part of the corpus that is trained on while choices are made.
        dev: The part on which they are made.
        kinds: The kinds of cue that the model tags, and those that count.
        given_cues: The user's own lexicon, if any. The vocabulary gets its words.
        teachers: The models to distil, if any.
        unlabelled: Sentences that are in no corpus, for the teachers to label.
    """

    model: ZooModel
    settings: dict[str, Any]
    recipe_name: str
    recipe: Recipe
    corpus: Corpus
    core: list[Example]
    dev: list[Example]
    kinds: ModelKinds
    given_cues: Sequence[str]
    vectors: str
    seed: int
    teachers: Sequence[Teacher]
    unlabelled: Sequence[str]

    @classmethod
    def plan(
        cls,
        model: str | ZooModel,
        data: Data,
        overrides: Mapping[str, Any],
        *,
        recipe: str = "default",
        cues: str | Path | Sequence[str] | None = None,
        vectors: str | Path = "minilm",
        seed: int = 0,
        teachers: Sequence[str | Path | Teacher] = (),
        unlabelled: Iterable[str] = (),
    ) -> Self:
        """Resolve the settings: the model's, then the corpus's, the recipe's and the user's."""
        entry = get_model(model) if isinstance(model, str) else model
        known = settings_of(entry)
        for name in overrides:
            check_choice("setting", name, known)
        overrides = {name: _plain(value) for name, value in overrides.items()}
        corpus = load_corpus(data)
        core, dev = split_dev(corpus)
        _check_lengths((example.text for example in corpus.examples), corpus.name)
        labelled = {sentence_key(example.text) for example in (*corpus.examples, *dev)}
        unlabelled = [t for t in sentence_list(unlabelled) if sentence_key(t) not in labelled]
        _check_lengths(unlabelled, "the unlabelled text")
        if unlabelled and not teachers:
            raise KuzError("Unlabelled text needs a teacher to label it. Add --teacher.")
        if teachers and not entry.neural:
            raise KuzError(f"{entry.name} cannot learn from a teacher. Pick a Keras model.")
        loaded = [
            t if isinstance(t, Teacher) else Teacher(str(t), Detector.load(t)) for t in teachers
        ]
        for teacher in loaded:
            check_labels(teacher.name, teacher.detector, corpus.labels)
        needs_vectors = entry.neural and not (entry.start or entry.own_vocabulary)
        if needs_vectors and vectors == "minilm" and corpus.language not in (None, "en"):
            log.warning("The default word vectors are English. Try --vectors multilingual.")
        if entry.start:
            check_labels(entry.name, entry.start, corpus.labels)
            _check_words(entry.start, corpus)

        own = {name: value for name, value in overrides.items() if name in entry.defaults}
        departures = recipe_settings(
            recipe, entry.settings(corpus.name, own), entry.recipe, corpus.name, len(core)
        )
        chosen = {name: v for name, v in (departures | {**overrides}).items() if name in known}
        training = {name: chosen.pop(name) for name in RECIPE_SETTINGS if name in chosen}
        settings = entry.settings(corpus.name, chosen)
        kinds, detectors = ModelKinds(), [teacher.detector for teacher in loaded]
        if not entry.start:
            settings |= _classes_setting(entry, corpus, overrides)
        if entry.start:
            kinds = kinds_in_fine_tuning(entry.start, corpus)
        elif len(corpus.labels) == 2 and entry.tags_kinds and not settings.get("domains"):
            kinds = kinds_to_train(settings["kinds"], corpus, detectors)
            settings["kinds"] = kinds.all
            settings["scopes"] = _check_scopes(overrides.get("scopes"), corpus, detectors)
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
            labelled_for(dev, kinds.counted),
            kinds,
            given if entry.uses_cues(settings) else [],
            str(vectors),
            _plain(seed),
            loaded,
            unlabelled,
        )

    @property
    def tokenizer(self) -> Tokenizer:
        """The tokeniser of the model in training. One that is fine-tuned keeps its own."""
        start = self.model.start
        return start.vocabulary.tokenizer if start else Tokenizer(cased=self.model.tags_kinds)

    def targets(self, examples: Sequence[Example]) -> list[Targets]:
        """Return what to learn from `examples`, and then from any unlabelled text."""
        tokenizer = self.tokenizer
        targets = [targets_of(example, tokenizer, self.kinds) for example in examples]
        if len(self.corpus.labels) > 2:
            return with_classes(targets, self.unlabelled, self.teachers, tokenizer, self.corpus)
        if self.teachers:
            targets = distil(targets, self.unlabelled, self.teachers, tokenizer, self.kinds)
        if self.model.start and len(self.kinds.all) > 1:
            start = Teacher("the model as it was", self.model.start)
            keep_untaught_kinds(targets, start, tokenizer, self.kinds)
        return targets

    def lexicon(
        self, examples: Sequence[Example], vocabulary: Vocabulary | None = None
    ) -> list[str]:
        """Return the cues for training on `examples`, none of which comes from the dev part.

        Args:
            vocabulary: That of a Keras model, which can match only the cues whose words it knows.
        """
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
        if vocabulary and self.settings.get("scoring") == "best_cue":
            phrases = known_phrases(phrases, vocabulary)
            phrases = phrases if self.given_cues else phrases[:_MOST_CUES_TO_MATCH]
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
        inherited = self.model.start and self.model.start.manifest.training.get("language")
        if language := self.corpus.language or inherited:
            facts["language"] = language
        if self.model.neural:
            facts |= {"recipe": self.recipe_name, **asdict(self.recipe)}
        if self.teachers:
            names = [Path(teacher.name).name for teacher in self.teachers]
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
            *(self.unlabelled, [teacher.detector.manifest for teacher in self.teachers]),
        ]
        return hashlib.sha256(json.dumps(facts, default=ascii).encode()).hexdigest()[:12]


def settings_of(model: ZooModel) -> dict[str, Any]:
    """Return every setting that a run of this model takes, with its default."""
    return {**model.defaults, **(asdict(Recipe(**model.recipe)) if model.neural else {})}


def _plain(value: Any) -> Any:
    """Return a setting without NumPy's types, which `GridSearchCV` gives and JSON cannot hold."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value


def _classes_setting(model: ZooModel, corpus: Corpus, given: Mapping[str, Any]) -> dict[str, int]:
    """Return the setting that gives a model an output for each of more than two classes."""
    classes = len(corpus.labels)
    if classes == 2 and model.is_users:  # Its `classes`, if it has any, may mean something else.
        return {}
    if given.get("classes", classes) != classes:
        raise KuzError(f"{corpus.name} has {classes} classes. Leave out the setting `classes`.")
    if classes > 2 and "classes" not in model.defaults:
        raise KuzError(
            f"{model.name} takes two classes, and {corpus.name} has {classes} "
            f"({', '.join(corpus.labels)}). Use a cnn or rnn model, transformer or svm_cues."
        )
    return {"classes": classes} if classes > 2 else {}


def _check_scopes(wanted: bool | None, corpus: Corpus, teachers: Sequence[Detector]) -> bool:
    """Return whether the model is to find scopes: by default, if anything can teach them."""
    layers = (layer for example in corpus.examples for layer in example.annotations)
    are_taught = any(teacher.manifest.finds_scopes for teacher in teachers) or any(
        cue.scope for layer in layers for cue in layer.cues or ()
    )
    if wanted and not are_taught:
        raise KuzError(f"{corpus.name} marks no scopes to learn from. Add --data bioscope.")
    return are_taught if wanted is None else wanted


def _check_words(start: Detector, corpus: Corpus) -> None:
    rate = start.vocabulary.unknown_rate(example.text for example in corpus.examples)
    if rate > _MOST_UNKNOWN_WORDS:
        log.warning(
            "%.0f%% of the words of %s are unknown to this model, and fine-tuning adds none. For "
            "another language, train a new one: kuz train cue_tagger --vectors multilingual.",
            100 * rate,
            corpus.name,
        )


def _check_lengths(texts: Iterable[str], name: str) -> None:
    tokenizer = Tokenizer()
    for number, text in enumerate(texts, 1):
        if len(text) > MAX_TOKENS and len(tokenizer.split(text)) > MAX_TOKENS:
            raise KuzError(
                f"Sentence {number} of {name} has more than {MAX_TOKENS:,} tokens. "
                "Split it into shorter ones."
            )

"""`train`: from a model's name and a corpus to a model folder."""

import logging
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_uncertainty import __version__
from keras_uncertainty.atomic import next_numbered
from keras_uncertainty.data import Example, ReadOptions, load_corpus
from keras_uncertainty.data.corpora import Data
from keras_uncertainty.manifest import KERAS_FILE, VOCABULARY_FILE, Manifest
from keras_uncertainty.model_folder import RESUME_PREFIX, check_destination, writing_model
from keras_uncertainty.outputs import Output
from keras_uncertainty.text import Tokenizer, Vocabulary
from keras_uncertainty.text.vectors import load_vectors
from keras_uncertainty.text.vocabulary import list_words
from keras_uncertainty.zoo.models.registry import ZooModel
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.judging import judge
from keras_uncertainty.zoo.training.kinds import hidden_kinds

if TYPE_CHECKING:
    from keras_uncertainty.zoo.training.fitting import Fit

log = logging.getLogger(__name__)

RUNS = Path("runs")


@dataclass(frozen=True)
class _Trained:
    """A model of either kind, ready to be stored."""

    manifest: Manifest
    vocabulary: Vocabulary
    save: Callable[[Path], None]
    dev_score: float


def train(
    model: str | ZooModel,
    data: Data = "starter",
    *,
    out: str | Path | None = None,
    recipe: str = "default",
    vectors: str | Path = "minilm",
    cues: str | Path | Sequence[str] | None = None,
    cue_types: str | Sequence[str] | None = None,
    language: str | None = None,
    teachers: Sequence[str | Path] = (),
    unlabelled: Iterable[str] = (),
    seed: int = 0,
    refit: bool = True,
    overwrite: bool = False,
    **settings: Any,
) -> Path:
    """Train a model, and return its folder, which `Detector.load` opens.

    The epoch count, the threshold and the calibration are chosen on a dev split. An interrupted
    run resumes when it is called again with the same arguments.

    Args:
        model: One of `list_models()`.
        data: A corpus's name, a labelled file, a `Corpus`, or a list of these. The first says
            which kinds of cue count, and each teaches the layers that it has.
        out: The folder to write; by default the next number under `runs/`.
        recipe: `"default"` or `"paper"`.
        vectors: As in `Vocabulary.build`.
        cues: The cue phrases, or a file with one a line; by default the corpus's own.
        cue_types: In brat or token-tag data, the types of annotation that are cues.
        language: The data's language, such as `"es"`, by whose rules the model will split prose.
        teachers: Presets, model folders or exports whose mean opinion the model learns too.
        unlabelled: More sentences, for the teachers to label.
        seed: The same seed gives the same model on a CPU.
        refit: Whether to train again on core and dev together once the choices are made.
        overwrite: Whether to replace a model that is at `out`.
        **settings: Any setting of the model or the recipe, such as `filters=100, epochs=3`.
    """
    folder = None if out is None else Path(out)
    check_destination(folder or next_numbered(RUNS), overwrite)
    job = Job.plan(
        model,
        load_corpus(data, options=ReadOptions(cue_types=cue_types, language=language)),
        settings,
        recipe=recipe,
        cues=cues,
        vectors=vectors,
        seed=seed,
        teachers=teachers,
        unlabelled=unlabelled,
    )
    refit = refit and not job.corpus.dev  # An official dev split is no part of the training data.
    # A folder that exists may be the one place that can be written, as a mounted volume is.
    place = RUNS if folder is None else folder if folder.exists() else folder.resolve().parent
    resume = place / f"{RESUME_PREFIX}{job.fingerprint(refit, folder and folder.resolve().name)}"

    trained = _train(job, refit, resume)
    folder = folder or next_numbered(RUNS)
    with writing_model(folder, overwrite) as draft:
        trained.save(draft)
        trained.vocabulary.save(draft / VOCABULARY_FILE)
        trained.manifest.save(draft)
    shutil.rmtree(resume, ignore_errors=True)
    return folder


def dev_score(job: Job) -> float:
    """Train on the core, store nothing, and return the smoothed score on dev."""
    return _train(job, refit=False, resume=None).dev_score


def _train(job: Job, refit: bool, resume: Path | None) -> _Trained:
    return _train_keras(job, refit, resume) if job.model.neural else _train_baseline(job, refit)


def _texts(examples: Sequence[Example]) -> list[str]:
    return [example.text for example in examples]


def fit_twice(job: Job, refit: bool, resume: Path | None) -> tuple["Fit", "Fit"]:
    """Return the fit that dev has judged, and the final one, which is the same without `refit`."""
    everything = job.corpus.examples
    load = cache(lambda: load_vectors(job.vectors, _texts(everything), Tokenizer(), job.seed))

    def words(examples: Sequence[Example]) -> Vocabulary:
        if job.model.start:
            return job.model.start.vocabulary
        if job.model.own_vocabulary:
            return job.model.own_vocabulary(job.settings)
        texts = [*_texts(examples), *job.unlabelled, *job.given_cues]
        return Vocabulary.build(texts, load(), seed=job.seed, cased=job.tokenizer.cased)

    vocabulary = words(job.core)  # Dev words that the core lacks stay unknown, as in new text.

    from keras_uncertainty.zoo.training.fitting import device_name, fit

    log.info("Training %s on the %s.", job.model.name, device_name())
    log.info("Fitting %s sentences, with %s for dev.", f"{len(job.core):,}", f"{len(job.dev):,}")
    first = fit(job, vocabulary, job.core, dev=job.dev, checkpoint=resume and resume / "dev.npz")
    if not refit:
        return first, first
    log.info("Refitting all %s sentences to epoch %d.", f"{len(everything):,}", first.epochs)
    checkpoint = resume and resume / "refit.npz"
    return first, fit(
        job, words(everything), everything, epochs=first.epochs, checkpoint=checkpoint
    )


def _train_keras(job: Job, refit: bool, resume: Path | None) -> _Trained:
    first, final = fit_twice(job, refit, resume)
    manifest, best = describe(job, "keras", final.vocabulary, first.dev_probabilities, refit)

    from keras_uncertainty.zoo.training.finishing import finish, refit_drift

    labels = [example.label for example in job.dev]
    may_drift = refit and not manifest.is_multiclass
    drift = refit_drift(first, final, job.core, manifest.threshold) if may_drift else 0.0
    manifest = finish(final, manifest, labels, first.dev_probabilities, drift)
    return _Trained(manifest, final.vocabulary, lambda to: final.model.save(to / KERAS_FILE), best)


def _train_baseline(job: Job, refit: bool) -> _Trained:
    tokenizer = Tokenizer()

    def fit(examples: Sequence[Example]) -> Any:
        return job.model.factory(**job.settings).fit(examples, job.lexicon(examples), tokenizer)

    log.info("Training %s on the CPU.", job.model.name)
    baseline, examples = fit(job.core), job.core
    probabilities = baseline.predict_proba([tokenizer.split(text) for text in _texts(job.dev)])
    if refit:
        examples = list(job.corpus.examples)
        baseline = fit(examples)
    vocabulary = Vocabulary(list_words(_texts(examples), tokenizer))
    manifest, best = describe(job, baseline.format, vocabulary, probabilities, refit)
    return _Trained(manifest, vocabulary, baseline.save, best)


def describe(
    job: Job, format: str, vocabulary: Vocabulary, dev_probabilities: np.ndarray, refit: bool
) -> tuple[Manifest, float]:
    """Choose the threshold. Return a manifest that has it, and the smoothed dev score there."""
    threshold, best, scores = judge(
        job.dev, dev_probabilities, job.corpus.metric, calibrated=job.model.neural
    )
    libraries = ["numpy", "keras" if job.model.neural else "scikit-learn"]
    manifest = Manifest(
        format=format,
        model=job.model.name,
        labels=job.corpus.labels,
        threshold=threshold,
        kinds=job.kinds.counted,
        hidden_kinds=hidden_kinds(job.kinds),
        settings=job.model.start.manifest.settings if job.model.start else job.settings,
        training=job.describe() | {"refit": refit},
        dev=scores,
        versions={"keras-uncertainty-zoo": __version__}
        | {n: metadata.version(n) for n in libraries},
        tokenizer=vocabulary.tokenizer.get_config(),
    )
    if manifest.is_multiclass:
        manifest.outputs["probabilities"] = Output("sentence", manifest.labels)
    return manifest, best

"""Training the presets.

One tagger learns hedges and Wikipedia's weasel words, with a head for each. `bio` and `wiki` are
that tagger with one head kept; `general` keeps both, and its gate picks between them. `fast` is a
small `general`.
"""

import math
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_uncertainty import Detector
from keras_uncertainty.data import Corpus, Example, split_dev
from keras_uncertainty.evaluation import choose_threshold
from keras_uncertainty.export import export_numpy, export_savedmodel
from keras_uncertainty.inference.keras_runner import KerasRunner
from keras_uncertainty.inference.tagger_arrays import TaggerArrays
from keras_uncertainty.zoo.presets import heads
from keras_uncertainty.zoo.presets.sources import in_article
from keras_uncertainty.zoo.presets.teachers import DOMAINS
from keras_uncertainty.zoo.training.batches import predict_batches
from keras_uncertainty.zoo.training.distillation import Course
from keras_uncertainty.zoo.training.finishing import finish
from keras_uncertainty.zoo.training.fitting import Fit
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.run import describe, fit_twice

_ACCURATE = {
    "members": 2,
    "units": 63,  # The gate's own channel makes it a round number.
    "dilations": (1, 2, 4, 8),
    "dropout": 0.05,  # The teachers' opinions on so much text leave it little to do.
    "vector_dropout": 0.1,
    "epochs": 6,
    "batch_size": 64,
}
_FAST = {
    "units": 23,
    "dropout": 0.0,
    "vector_dropout": 0.05,
    "epochs": 8,
    "batch_size": 64,
    "learning_rate": 0.01,
}
#: Each training run: its settings, and the presets that it gives, with the head that each keeps.
RUNS: dict[str, tuple[dict[str, Any], dict[str, str | None]]] = {
    "accurate": (_ACCURATE, {"general": None, "bio": "hedges", "wiki": "wiki"}),
    "fast": (_FAST, {"fast": None}),
}


def run_of(preset: str) -> str:
    return next(run for run, (_, presets) in RUNS.items() if preset in presets)


def build_presets(
    run: str, courses: Sequence[Course], folder: Path, seed: int = 0
) -> Iterator[Path]:
    """Do one of `RUNS`, and yield each preset's folder under `folder`. An interruption resumes."""
    settings, presets = RUNS[run]
    job = _plan(settings, courses, seed)
    resume = folder / f".resume-{job.fingerprint()}"
    fits = fit_twice(job, refit=True, resume=resume)
    gated = [_gated(fits[0], job, job.core), _gated(fits[1], job, job.corpus.examples)]
    shifts = [_shift(_holding(fits[0], job, gated[0], domain), job, domain) for domain in DOMAINS]
    for name, domain in presets.items():
        first, final = (
            _holding(fit, job, heads.shifted(arrays, shifts), domain)
            for fit, arrays in zip(fits, gated, strict=True)
        )
        export_numpy(_detector(job, first, final, domain), folder / name, overwrite=True)
        if name == "fast":  # From the stored preset, so that the two agree in spite of int8.
            export_savedmodel(Detector.load(folder / name), folder / name / "savedmodel")
        yield folder / name
    shutil.rmtree(resume)


def _plan(settings: dict[str, Any], courses: Sequence[Course], seed: int) -> Job:
    """Plan a run on all domains at once, whose dev split has all that the teachers held out."""
    corpora = [_in_domain(domain) for domain in DOMAINS]
    examples = [example for corpus in corpora for example in corpus.examples]
    checksums = {name: sha for corpus in corpora for name, sha in corpus.checksums.items()}
    corpus = Corpus(examples, "+".join(DOMAINS), checksums=checksums)
    job = Job.plan("cue_tagger", corpus, settings | {"domains": tuple(DOMAINS)}, seed=seed)

    held = {example.doc for corpus in corpora for example in split_dev(corpus)[1]}
    # The usual one or two full articles give an unsteady threshold.
    held.update(sorted({str(example.doc) for example in filter(in_article, examples)})[::2])
    core = [example for example in examples if example.doc not in held]
    seen = {example.text for example in core}
    dev = [example for example in examples if example.text not in seen]
    return replace(job, core=core, dev=dev, courses=courses)


def _in_domain(domain: str) -> Corpus:
    corpus = DOMAINS[domain].labelled()
    return replace(corpus, examples=[replace(e, domain=domain) for e in corpus.examples])


def _gated(fit: Fit, job: Job, examples: Sequence[Example]) -> TaggerArrays:
    """Return the weights, with a gate that knows the topics of their training text."""
    hedges, wiki = ([e.text for e in examples if e.domain == domain] for domain in DOMAINS)
    # Wikipedia's unlabelled articles are left out, as many are on science.
    topics = heads.topic_scores(fit.vocabulary, [*hedges, *job.courses[0].unlabelled], wiki)
    return heads.with_topic_gate(TaggerArrays.from_keras(fit.model, len(fit.vocabulary)), topics)


def _holding(fit: Fit, job: Job, arrays: TaggerArrays, domain: str | None) -> Fit:
    """Return the fit with these weights, and with one domain's head alone if one is given."""
    if domain:
        arrays = heads.one_head(arrays, list(DOMAINS).index(domain))
    return replace(fit, model=arrays.to_keras(fit.model.name, job.settings["dropout"]))


def _shift(first: Fit, job: Job, domain: str) -> float:
    """Return the logit that moves a head's best threshold to 0.5, so that one serves both."""
    dev, probabilities = _on_dev(first, job, domain)
    threshold, _ = choose_threshold([example.label for example in dev], probabilities)
    return math.log((1 - threshold) / threshold)


def _on_dev(first: Fit, job: Job, domain: str | None) -> tuple[list[Example], np.ndarray]:
    dev = [example for example in job.dev if domain in (None, example.domain)]
    return dev, predict_batches(first.model, [first.vocabulary.ids(e.text) for e in dev])


def _detector(job: Job, first: Fit, final: Fit, domain: str | None) -> Detector:
    """Return the final fit, with the threshold and calibration that its part of dev gives."""
    dev, probabilities = _on_dev(first, job, domain)
    settings = job.settings | {"domains": (domain,) if domain else tuple(DOMAINS)}
    job = replace(job, dev=dev, settings=settings)
    manifest, _ = describe(job, "keras", final.vocabulary, probabilities, refit=True)
    manifest = finish(final, manifest, [example.label for example in dev], probabilities)
    return Detector(KerasRunner(final.model, final.vocabulary), manifest, final.vocabulary)

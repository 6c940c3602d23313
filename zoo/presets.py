"""How the pretrained detectors are made.

One tagger learns from bio, wiki and model-written everyday text, with a head for each. `bio` and
`wiki` are that tagger with one head kept; `general` keeps all three, and its gate picks among them.
`fast` is a small `general`.
"""

import math
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from keras_uncertainty import Detector
from keras_uncertainty.data import Corpus, Example, load_corpus
from keras_uncertainty.evaluation import choose_threshold
from keras_uncertainty.export import export_numpy, export_savedmodel
from keras_uncertainty.inference.keras_runner import KerasRunner
from keras_uncertainty.inference.tagger_arrays import TaggerArrays
from keras_uncertainty.zoo.batches import predict_batches
from keras_uncertainty.zoo.finishing import finish
from keras_uncertainty.zoo.fitting import Fit
from keras_uncertainty.zoo.job import Job
from keras_uncertainty.zoo.training import describe, fit_twice

DOMAINS = ("bio", "wiki", "everyday")
#: Each training run: its settings, and the presets that it gives, with the head that each keeps.
RUNS: dict[str, tuple[dict[str, Any], dict[str, str | None]]] = {
    "accurate": ({"members": 4}, {"general": None, "bio": "bio", "wiki": "wiki"}),
    "fast": (
        {
            "units": 24,
            "dropout": 0.05,
            "vector_dropout": 0.2,
            "batch_size": 64,
            "learning_rate": 5e-3,
        },
        {"fast": None},
    ),
}
#: Added to the gate's logits, as it takes too much of full articles and news for Wikipedia.
_PRIOR = (0.5, 0.0, 0.25)
#: Then multiplies them. A cue that only one head knows is lost in an even mixture of logits.
_SHARPNESS = 2.0


def run_of(preset: str) -> str:
    return next(run for run, (_, presets) in RUNS.items() if preset in presets)


def build_presets(run: str, folder: Path, seed: int = 0) -> Iterator[Path]:
    """Do one of `RUNS`, and yield each preset's folder under `folder`. An interruption resumes."""
    settings, presets = RUNS[run]
    job = Job.plan("cue_tagger", _all_corpora(), settings | {"domains": DOMAINS}, seed=seed)
    job = _with_articles_in_dev(job)
    resume = folder / f".resume-{job.fingerprint()}"
    fits = fit_twice(job, refit=True, resume=resume)
    shifts = [_shift(fits[0], job, domain) for domain in DOMAINS]
    for name, domain in presets.items():
        first, final = (_with_heads(fit, job, domain, shifts) for fit in fits)
        export_numpy(_detector(job, first, final, domain), folder / name, overwrite=True)
        if name == "fast":  # From the stored preset, so that the two agree in spite of int8.
            export_savedmodel(Detector.load(folder / name), folder / name / "savedmodel")
        yield folder / name
    shutil.rmtree(resume)


def _all_corpora() -> Corpus:
    """Return all training data as one corpus. The small parts are repeated."""
    # Model-written and model-labelled. Without them the gate takes news for Wikipedia, whose
    # annotators mark "several" and pass over most cases of "may".
    news = load_corpus(Path(__file__).with_name("news_and_reviews.jsonl"))
    bio = load_corpus("bio")
    parts = [
        ("bio", bio, 1),
        ("bio", replace(bio, examples=list(filter(_in_article, bio.examples))), 1),
        ("wiki", load_corpus("wiki"), 1),
        ("everyday", load_corpus("starter"), 2),
        ("everyday", news, 5),
    ]
    examples = [
        replace(example, domain=domain, doc=f"{corpus.name}/{example.doc}")
        for domain, corpus, repeats in parts
        for example in list(corpus.examples) * repeats
    ]
    checksums = {name: sha for _, corpus, _ in parts for name, sha in corpus.checksums.items()}
    return Corpus(examples, "+".join(DOMAINS), checksums=checksums)


def _in_article(example: Example) -> bool:
    """Return whether it is from one of bio's nine full articles, which its test split is like."""
    return "fullarticles" in str(example.doc)


def _with_articles_in_dev(job: Job) -> Job:
    """Put every other full article in dev. The usual one or two give an unsteady threshold."""
    articles = list(filter(_in_article, job.corpus.examples))
    held = sorted({str(example.doc) for example in articles})[::2]
    core, dev = ([e for e in part if not _in_article(e)] for part in (job.core, job.dev))
    core += (example for example in articles if example.doc not in held)
    seen = {example.text for example in core}
    return replace(job, core=core, dev=[e for e in (*dev, *articles) if e.text not in seen])


def _shift(first: Fit, job: Job, domain: str) -> float:
    """Return the logit that moves a head's best threshold to 0.5, so that one serves them all."""
    dev, probabilities = _on_dev(_with_heads(first, job, domain), job, domain)
    threshold, _ = choose_threshold([example.label for example in dev], probabilities)
    return math.log((1 - threshold) / threshold)


def _with_heads(fit: Fit, job: Job, domain: str | None, shifts: ArrayLike = 0.0) -> Fit:
    """Return the fit with one domain's head alone, or else with all, shifted, and the gate."""
    arrays = TaggerArrays.from_keras(fit.model, len(fit.vocabulary))
    kernel, bias, heads = arrays.kernels[-1].copy(), arrays.biases[-1].copy(), len(DOMAINS)
    if domain is None:
        bias[..., :heads] += shifts
        bias[..., -heads:] = _SHARPNESS * (bias[..., -heads:] + _PRIOR)
        kernel[..., -heads:] *= _SHARPNESS
    else:
        kernel, bias = (array[..., DOMAINS.index(domain) :: heads] for array in (kernel, bias))
    kernels, biases = (*arrays.kernels[:-1], kernel), (*arrays.biases[:-1], bias)
    arrays = replace(arrays, kernels=kernels, biases=biases)
    return replace(fit, model=arrays.to_keras(fit.model.name, job.settings["dropout"]))


def _on_dev(first: Fit, job: Job, domain: str | None) -> tuple[list[Example], np.ndarray]:
    dev = [example for example in job.dev if domain in (None, example.domain)]
    return dev, predict_batches(first.model, [first.vocabulary.ids(e.text) for e in dev])


def _detector(job: Job, first: Fit, final: Fit, domain: str | None) -> Detector:
    """Return the final fit, with the threshold and calibration that its part of dev gives."""
    dev, probabilities = _on_dev(first, job, domain)
    settings = job.settings | {"domains": (domain,) if domain else DOMAINS}
    job = replace(job, dev=dev, settings=settings)
    manifest, _ = describe(job, final.vocabulary, probabilities, refit=True)
    manifest = finish(final, manifest, [example.label for example in dev], probabilities)
    return Detector(KerasRunner(final.model, final.vocabulary), manifest, final.vocabulary)

"""How the pretrained detectors are made.

One tagger learns from bio, wiki and model-written everyday text, with a head for each. `bio` and
`wiki` are that tagger with one head kept; `general` keeps all three, and its gate picks among them.
`fast` is a small `general`.
"""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from keras_uncertainty import Detector
from keras_uncertainty.data import Corpus, load_corpus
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
#: In bio's dev split, this gives the full articles about the weight of the abstracts.
_ARTICLE_WEIGHT = 4


def run_of(preset: str) -> str:
    return next(run for run, (_, presets) in RUNS.items() if preset in presets)


def build_presets(run: str, folder: Path, seed: int = 0) -> Iterator[Path]:
    """Do one of `RUNS`, and yield each preset's folder under `folder`. An interruption resumes."""
    settings, presets = RUNS[run]
    job = Job.plan("cue_tagger", _all_corpora(), settings | {"domains": DOMAINS}, seed=seed)
    resume = folder / f".resume-{job.fingerprint()}"
    fits = fit_twice(job, refit=True, resume=resume)
    for name, domain in presets.items():
        first, final = (_with_head(fit, domain, job.settings) for fit in fits)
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
    parts = [
        ("bio", load_corpus("bio"), 1),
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


def _with_head(fit: Fit, domain: str | None, settings: Mapping[str, Any]) -> Fit:
    """Return the fit with one domain's head alone, or else with all and an adjusted gate."""
    arrays = TaggerArrays.from_keras(fit.model, len(fit.vocabulary))
    kernel, bias = arrays.kernels[-1].copy(), arrays.biases[-1].copy()
    gate = slice(2 * len(DOMAINS), None)
    kernel[..., gate] *= _SHARPNESS
    bias[..., gate] = _SHARPNESS * (bias[..., gate] + _PRIOR)
    kept = slice(None) if domain is None else slice(DOMAINS.index(domain), None, len(DOMAINS))
    arrays = replace(
        arrays,
        kernels=(*arrays.kernels[:-1], kernel[..., kept]),
        biases=(*arrays.biases[:-1], bias[..., kept]),
    )
    return replace(fit, model=arrays.to_keras(fit.model.name, settings["dropout"]))


def _detector(job: Job, first: Fit, final: Fit, domain: str | None) -> Detector:
    """Return the final fit, with the threshold and calibration that its part of dev gives."""
    dev = [example for example in job.dev if domain in (None, example.domain)]
    weights = [_ARTICLE_WEIGHT if domain and "fullarticles" in str(e.doc) else 1 for e in dev]
    probabilities = predict_batches(first.model, [first.vocabulary.ids(e.text) for e in dev])
    probabilities = np.repeat(probabilities, weights)
    dev = [example for example, weight in zip(dev, weights, strict=True) for _ in range(weight)]

    settings = job.settings | {"domains": (domain,) if domain else DOMAINS}
    job = replace(job, dev=dev, settings=settings)
    manifest, _ = describe(job, final.vocabulary, probabilities, refit=True)
    manifest = finish(final, manifest, [example.label for example in dev], probabilities)
    return Detector(KerasRunner(final.model, final.vocabulary), manifest, final.vocabulary)

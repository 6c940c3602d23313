"""How the pretrained detectors are made.

One tagger learns from bio, wiki and the starter corpus, with a head for each. `bio` and `wiki`
are that tagger with one head kept; `general` keeps all three, and its gate picks among them.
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

DOMAINS = ("bio", "wiki", "starter")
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
#: Added to the gate's logit for bio. It has mostly seen abstracts, and takes too many sentences
#: of full articles for Wikipedia's.
_BIO_PRIOR = 0.5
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
        detector = _detector(job, *(_with_head(fit, domain, job.settings) for fit in fits), domain)
        export_numpy(detector, folder / name, overwrite=True)
        if name == "fast":  # From the stored preset, so that the two agree in spite of int8.
            export_savedmodel(Detector.load(folder / name), folder / name / "savedmodel")
        yield folder / name
    shutil.rmtree(resume)


def _all_corpora() -> Corpus:
    """Return the three training splits as one. The small starter corpus counts twice."""
    corpora = [load_corpus(name) for name in (*DOMAINS, "starter")]
    examples = [
        replace(example, domain=corpus.name, doc=f"{corpus.name}/{example.doc}")
        for corpus in corpora
        for example in corpus.examples
    ]
    checksums = {name: sha for corpus in corpora for name, sha in corpus.checksums.items()}
    return Corpus(examples, "+".join(DOMAINS), checksums=checksums)


def _with_head(fit: Fit, domain: str | None, settings: Mapping[str, Any]) -> Fit:
    """Return the fit with one domain's head alone, or else with all, and the gate's prior."""
    arrays = TaggerArrays.from_keras(fit.model, len(fit.vocabulary))
    kernel, bias = arrays.kernels[-1], arrays.biases[-1].copy()
    bias[..., 2 * len(DOMAINS) + DOMAINS.index("bio")] += _BIO_PRIOR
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

"""Training the presets.

One tagger learns every kind. `general`, `bio` and `wiki` are its weights as they were trained,
each with its own kinds that count, threshold and calibration. `fast` is a smaller tagger.
"""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from keras_uncertainty import Detector
from keras_uncertainty.data import split_dev
from keras_uncertainty.export import export_numpy, export_savedmodel
from keras_uncertainty.inference.keras_runner import KerasRunner
from keras_uncertainty.manifest import NO_CALIBRATION
from keras_uncertainty.model_folder import RESUME_PREFIX
from keras_uncertainty.spans import HEDGE, NEGATION, SZEGED_KINDS, WEASEL
from keras_uncertainty.zoo.presets import sources
from keras_uncertainty.zoo.presets.teachers import teacher
from keras_uncertainty.zoo.training.finishing import finish
from keras_uncertainty.zoo.training.fitting import Fit
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.kinds import labelled_for
from keras_uncertainty.zoo.training.run import describe, fit_twice

_DOUBTS = ("possibility", "belief", "investigation")


class PresetRun(NamedTuple):
    """One training run: its settings, and the presets that it gives with the kinds they count."""

    settings: dict[str, Any]
    presets: dict[str, tuple[str, ...]]


RUNS = {
    "accurate": PresetRun(
        {
            "members": 2,
            "dilations": (1, 2, 4, 8),
            "dropout": 0.05,  # So much teacher-labelled text leaves little room to overfit.
            "vector_dropout": 0.1,
            "tuned_words": 6000,  # Cues such as "expects" are not among the first 3,000.
            "learning_rate": 0.004,
            "epochs": 5,
            "batch_size": 64,
            "scope_passes": 1,
        },
        {"general": _DOUBTS, "bio": (HEDGE,), "wiki": (WEASEL,)},
    ),
    "fast": PresetRun(
        {
            "kinds": (*SZEGED_KINDS, NEGATION, WEASEL),
            "units": 32,
            "skip_words": True,
            "scope_units": 24,
            "scope_members": 1,
            "dropout": 0.0,
            "vector_dropout": 0.05,
            "tuned_words": 6000,
            "epochs": 5,
            "batch_size": 64,
            "learning_rate": 0.01,
            "scope_passes": 1,
        },
        {"fast": _DOUBTS},
    ),
}


def run_of(preset: str) -> str:
    return next(name for name, run in RUNS.items() if preset in run.presets)


def build_presets(run: str, work: Path, seed: int = 0) -> Iterator[Path]:
    """Do one of `RUNS`, or resume it, and yield each preset's folder, `work/SEED/NAME`."""
    corpus, folder = sources.labelled_corpus(), work / str(seed)
    job = Job.plan(
        "cue_tagger",
        corpus,
        RUNS[run].settings,
        seed=seed,
        teachers=[teacher(corpus, work)],
        unlabelled=sources.unlabelled_text(),
    )
    resume = folder / f"{RESUME_PREFIX}{job.fingerprint()}"
    first, final = fit_twice(job, refit=True, resume=resume)
    for name, kinds in RUNS[run].presets.items():
        shutil.rmtree(folder / name, ignore_errors=True)
        export_numpy(_counting(kinds, job, first, final), folder / name, quantize="int8")
        if name == "fast":  # From the stored preset, so that the two agree in spite of int8.
            export_savedmodel(Detector.load(folder / name), folder / name / "savedmodel")
        yield folder / name
    shutil.rmtree(resume)


def _counting(kinds: tuple[str, ...], job: Job, first: Fit, final: Fit) -> Detector:
    """Return the final fit, with the threshold and calibration that dev gives for these kinds."""
    _, dev = split_dev(job.corpus)
    job = replace(job, kinds=job.kinds._replace(counted=kinds), dev=labelled_for(dev, kinds))
    judged = Detector.from_model(first.model, first.vocabulary)
    judged.manifest, judged.kinds = replace(judged.manifest, calibration=NO_CALIBRATION), kinds
    probabilities = judged.predict_proba(example.text for example in job.dev)
    manifest, _ = describe(job, "keras", final.vocabulary, probabilities, refit=True)
    # The rate has decayed to 0 over several epochs, so the refit is not checked for drift.
    manifest = finish(final, manifest, [example.label for example in job.dev], probabilities)
    return Detector(
        KerasRunner(final.model, manifest, final.vocabulary), manifest, final.vocabulary
    )

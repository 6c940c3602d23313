"""The presets against their rivals: F1, size, and speed on one core, for the README.

Models that are slow to train are kept under FOLDER.
"""

import os

# These are read when the libraries load.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from medspacy_rival import context_rules
from publishing import save_results, update_page
from rival_models import FASTTEXT, RIVALS, Fitted, tune_and_refit
from scored_sets import SETS, detector_for, examples_of
from timing import rates

from keras_uncertainty import Detector
from keras_uncertainty.data import load_corpus
from keras_uncertainty.evaluation import score
from keras_uncertainty.inference.loading import find_model
from keras_uncertainty.zoo import train
from keras_uncertainty.zoo.experiments.tables import markdown_table

#: A system gives its model for a set, or `None` if it has none.
System = Callable[[str], Fitted | None]
MEDSPACY = "medspaCy's ConText"
BASELINES = ("crf_cues", "hmm_cues")
#: The slowest systems are timed on one sentence in this many.
SAMPLE = 8


def fitted(detector: Detector, folder: Path) -> Fitted:
    size = sum(path.stat().st_size for path in folder.iterdir() if path.is_file())
    return Fitted(detector.predict_proba, size, detector.threshold)


def preset(*names: str) -> System:
    """Return the system that gives each set the one of these presets that has its standard."""

    def for_set(name: str) -> Fitted | None:
        folders = [find_model(own) for own in names if own in SETS[name].presets]
        return fitted(detector_for(name, folders[0]), folders[0]) if folders else None

    return for_set


def trained(fit: Callable[[str], Fitted]) -> System:
    """Return the system that fits a model to each corpus, and gives each set its corpus's."""
    once = cache(fit)
    return lambda name: once(corpus) if (corpus := SETS[name].training) else None


def baseline(model: str, folder: Path, corpus: str) -> Fitted:
    if not (out := folder / f"{model}-{corpus}").exists():
        train(model, corpus, out=out)
    return fitted(Detector.load(out), out)


def systems(folder: Path, scratch: Path) -> dict[str, System]:
    def rival(name: str, corpus: str) -> Fitted:
        return tune_and_refit(name, load_corpus(corpus), 0, scratch)

    return {
        "`general` (`bio`, `wiki`)": preset("general", "bio", "wiki"),
        "`fast`": preset("fast"),
        MEDSPACY: lambda name: context_rules(SETS[name].kinds),
        **{f"`{name}`": trained(partial(baseline, name, folder)) for name in BASELINES},
        **{name: trained(partial(rival, name)) for name in RIVALS},
    }


def f1(model: Fitted | None, name: str) -> float | None:
    if model is None:
        return None
    examples = examples_of(name)
    flagged = model.predict_proba([example.text for example in examples]) >= model.threshold
    return score([example.label for example in examples], flagged).f1


def speeds(models: dict[str, Fitted]) -> dict[str, float]:
    """Return each model's sentences a second on szeged's test split; `general` with scopes too."""
    texts = [example.text for example in examples_of("szeged")]
    jobs = {name: model.predict_proba for name, model in models.items()}
    jobs |= {"`fast`": Detector.load("fast").predict_proba, "scopes": Detector.load().predict}
    steps = {name: SAMPLE if name in (MEDSPACY, "`crf_cues`", "`hmm_cues`") else 1 for name in jobs}
    runs = {name: partial(job, texts[:: steps[name]]) for name, job in jobs.items()}
    return {name: rate / steps[name] for name, rate in rates(runs, len(texts), 7).items()}


def measure(all_systems: dict[str, System]) -> dict[str, Any]:
    scores = {
        title: {name: f1(system(name), name) for name in SETS}
        for title, system in all_systems.items()
    }
    models = {title: model for title, system in all_systems.items() if (model := system("szeged"))}
    sizes = {title: model.size for title, model in models.items()}
    return {"f1": scores, "bytes": sizes, "rate": speeds(models)}


def two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def markdown(results: dict[str, Any]) -> str:
    rate = results["rate"]
    rows = (
        [
            title,
            *("" if value is None else f"{100 * value:.1f}" for value in scores.values()),
            two_digits(results["bytes"][title] / 1e6),
            two_digits(rate[title]),
        ]
        for title, scores in results["f1"].items()
    )
    return (
        f"{markdown_table(['System', *SETS, 'MB', 'Sentences/s'], rows)}\n"
        f"With cues and scopes, `general` does {two_digits(rate['scopes'])} sentences a second: "
        f"{rate['scopes'] / rate[MEDSPACY]:.1f} times as many as ConText.\n"
        f"`fast` has {rate['`fast`'] / rate[FASTTEXT]:.2f} times the speed of fastText."
    )


@click.command(help=__doc__)
@click.argument("folder", type=Path, default="runs/rivals")
def main(folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        results = measure(systems(folder, Path(scratch)))
    save_results("rivals", results)
    update_page("rivals", "README.md", markdown(results))


if __name__ == "__main__":
    main()

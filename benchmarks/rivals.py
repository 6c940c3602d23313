"""The presets against their rivals: F1, size, and speed on one core, for the README.

The transformers are the presets' teachers. They and the presets' other seeds are trained under
FOLDER, unless they are there.
"""

import os

# These are read when the libraries load.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))
os.environ.update(dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1"))

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from preset_runs import SEEDS, preset_folder
from publishing import save_results, update_page
from rival_models import RIVALS, Fitted, tune_and_refit
from timing import rates

from keras_uncertainty import Detector
from keras_uncertainty.data import load_corpus
from keras_uncertainty.evaluation import score
from keras_uncertainty.zoo.experiments.tables import markdown_table, spread
from keras_uncertainty.zoo.presets.teachers import teacher

#: Each corpus, and the domain of its teachers.
CORPORA = {"bio": "hedges", "wiki": "wiki"}
TRANSFORMER = "`transformer` (MiniLM-L6)"
#: The transformer is timed on one sentence in this many.
SAMPLE = 30


def stored(folder: Path) -> Fitted:
    detector = Detector.load(folder)
    size = sum(path.stat().st_size for path in folder.iterdir() if path.is_file())
    return Fitted(detector.predict_proba, size, detector.threshold)


def systems(folder: Path, scratch: Path) -> dict[str, dict[str, list[Fitted]]]:
    """Return the models that each system has for each corpus, one for each seed."""

    def presets(name: str) -> list[Fitted]:
        return [stored(preset_folder(name, seed, folder)) for seed in SEEDS]

    return {
        "`general`": dict.fromkeys(CORPORA, presets("general")),
        "`bio`, `wiki`": {corpus: presets(corpus) for corpus in CORPORA},
        "`fast`": dict.fromkeys(CORPORA, presets("fast")),
        TRANSFORMER: {
            corpus: [stored(teacher(domain, seed, folder)) for seed in SEEDS]
            for corpus, domain in CORPORA.items()
        },
    } | {
        name: {
            corpus: [tune_and_refit(name, load_corpus(corpus), seed, scratch) for seed in SEEDS]
            for corpus in CORPORA
        }
        for name in RIVALS
    }


def measure(models: dict[str, dict[str, list[Fitted]]]) -> dict[str, dict[str, Any]]:
    """Return the F1 of every seed, and the size and speed of the first."""
    tests = {corpus: load_corpus(corpus, "test").examples for corpus in CORPORA}
    texts = {corpus: [example.text for example in tests[corpus]] for corpus in CORPORA}

    def run(name: str, step: int) -> None:
        for corpus in CORPORA:
            models[name][corpus][0].predict_proba(texts[corpus][::step])

    def speeds(names: list[str], step: int, rounds: int) -> dict[str, float]:
        sentences = sum(len(texts[corpus][::step]) for corpus in CORPORA)
        return rates({name: partial(run, name, step) for name in names}, sentences, rounds)

    def f1(model: Fitted, corpus: str) -> float:
        flagged = model.predict_proba(texts[corpus]) >= model.threshold
        return score([example.label for example in tests[corpus]], flagged).f1

    speed = speeds([n for n in models if n != TRANSFORMER], 1, 7) | speeds([TRANSFORMER], SAMPLE, 1)
    return {
        name: {corpus: [f1(model, corpus) for model in by_corpus[corpus]] for corpus in CORPORA}
        | {"bytes": max(seeds[0].size for seeds in by_corpus.values()), "rate": speed[name]}
        for name, by_corpus in models.items()
    }


def two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


@click.command(help=__doc__)
@click.argument("folder", type=Path, default="runs/presets")
def main(folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        results = measure(systems(folder, Path(scratch)))
    save_results("rivals", results)
    rows = (
        [
            name,
            *(spread(row[corpus]) for corpus in CORPORA),
            two_digits(row["bytes"] / 1e6),
            two_digits(row["rate"]),
        ]
        for name, row in results.items()
    )
    header = ["System", "F1, bio", "F1, wiki", "MB", "Sentences/s"]
    update_page("rivals", "README.md", markdown_table(header, rows))


if __name__ == "__main__":
    main()

"""The presets against their rivals: F1, size, and speed on one core, for the README.

TRANSFORMERS holds the folders `bio` and `wiki`, each from `kuz train transformer --no-refit`.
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
from publishing import save_results, update_page
from rival_models import RIVALS, Fitted, tune_and_refit
from timing import rates

from keras_uncertainty import Detector
from keras_uncertainty.data import load_corpus
from keras_uncertainty.evaluation import score
from keras_uncertainty.inference.loading import find_model
from keras_uncertainty.zoo.experiments.tables import markdown_table

CORPORA = ("bio", "wiki")
TRANSFORMER = "`transformer` (MiniLM-L6)"
#: The transformer is timed on one sentence in this many.
SAMPLE = 30


def stored(folder: Path) -> Fitted:
    detector = Detector.load(folder)
    size = sum(path.stat().st_size for path in folder.iterdir() if path.is_file())
    return Fitted(detector.predict_proba, size, detector.threshold)


def systems(transformers: Path, scratch: Path) -> dict[str, dict[str, Fitted]]:
    """Return the model that each system has for each corpus."""
    return {
        "`general`": dict.fromkeys(CORPORA, stored(find_model("general"))),
        "`bio`, `wiki`": {corpus: stored(find_model(corpus)) for corpus in CORPORA},
        "`fast`": dict.fromkeys(CORPORA, stored(find_model("fast"))),
        TRANSFORMER: {corpus: stored(transformers / corpus) for corpus in CORPORA},
    } | {
        name: {c: tune_and_refit(name, load_corpus(c), scratch) for c in CORPORA} for name in RIVALS
    }


def measure(models: dict[str, dict[str, Fitted]]) -> dict[str, dict[str, Any]]:
    tests = {corpus: load_corpus(corpus, "test").examples for corpus in CORPORA}
    texts = {corpus: [example.text for example in tests[corpus]] for corpus in CORPORA}

    def run(name: str, step: int) -> None:
        for corpus in CORPORA:
            models[name][corpus].predict_proba(texts[corpus][::step])

    def speeds(names: list[str], step: int, rounds: int) -> dict[str, float]:
        sentences = sum(len(texts[corpus][::step]) for corpus in CORPORA)
        return rates({name: partial(run, name, step) for name in names}, sentences, rounds)

    def f1(model: Fitted, corpus: str) -> float:
        flagged = model.predict_proba(texts[corpus]) >= model.threshold
        return score([example.label for example in tests[corpus]], flagged).f1

    speed = speeds([n for n in models if n != TRANSFORMER], 1, 5) | speeds([TRANSFORMER], SAMPLE, 1)
    return {
        name: {corpus: f1(by_corpus[corpus], corpus) for corpus in CORPORA}
        | {"bytes": max(model.size for model in by_corpus.values()), "rate": speed[name]}
        for name, by_corpus in models.items()
    }


def two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


@click.command(help=__doc__)
@click.argument("transformers", type=click.Path(exists=True, path_type=Path))
def main(transformers: Path) -> None:
    with TemporaryDirectory() as scratch:
        results = measure(systems(transformers, Path(scratch)))
    save_results("rivals", results)
    rows = (
        [
            name,
            *(f"{100 * row[corpus]:.1f}" for corpus in CORPORA),
            two_digits(row["bytes"] / 1e6),
            two_digits(row["rate"]),
        ]
        for name, row in results.items()
    )
    header = ["System", "F1, bio", "F1, wiki", "MB", "Sentences/s"]
    update_page("rivals", "README.md", markdown_table(header, rows))


if __name__ == "__main__":
    main()

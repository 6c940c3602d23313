"""Measures F1 against the number of labelled sentences, with and without a lexicon.

Each finished run is stored, so the same command goes on where it stopped. It rewrites the table in
docs/models.md with the points that have all their seeds, and adds the figure once every point of
the test splits has.

A small run draws its sentences from the training split, less that split's dev part, and chooses
its epoch and threshold on a fifth of what it drew. The lexicon is the same for every size: the 100
most frequent cues of the training split outside dev. So it stands for a word list that a user
brings, and holds knowledge that 100 sentences would not give.
"""

import json
import logging
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
from publishing import ROOT, results_file, save_results, update_page

from keras_uncertainty import Detector
from keras_uncertainty.data import Corpus, Example, load_corpus, split_dev
from keras_uncertainty.evaluation import evaluate
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.text.lexicon import annotated_cues, attested_cues, plain_phrases
from keras_uncertainty.zoo import train
from keras_uncertainty.zoo.experiments.tables import markdown_table

NAME = "learning_curve"
CORPORA = ("bio", "wiki")
SIZES = ("100", "300", "1000", "all")
SEEDS = 3
CUES = 100
CONTROL = "cnn_ext_match, random cues"
#: Each line of the figure: its model, and its settings.
LINES: dict[str, tuple[str, dict[str, Any]]] = {
    "cnn": ("cnn", {}),
    "cnn_ext_word": ("cnn_ext_word", {}),
    "cnn_ext_match": ("cnn_ext_match", {}),
    CONTROL: ("cnn_ext_match", {"random_cues": True}),
}
Results = dict[str, dict[str, float]]


@cache
def parts(name: str) -> tuple[Corpus, list[Example], list[Example], list[str]]:
    """Return a training split, its core and its dev part, and the lexicon."""
    corpus = load_corpus(name)
    core, dev = split_dev(corpus)
    cues = attested_cues(corpus.cues, core, Tokenizer()) if corpus.cues else annotated_cues(core)
    return corpus, core, dev, plain_phrases(cues, Tokenizer())[:CUES]


def key_of(split: str, corpus: str, size: str, line: str, seed: int) -> str:
    return f"{split}/{corpus}/{size}/{line}/{seed}"


def measure(split: str, name: str, size: str, line: str, seed: int) -> dict[str, float]:
    """Train one model, and score it. At one size and seed, all models get the same sentences."""
    corpus, core, dev, cues = parts(name)
    if size != "all":
        drawn = np.random.default_rng(seed).permutation(len(core))[: int(size)]
        corpus = replace(corpus, examples=[core[index] for index in sorted(drawn)])
    elif split == "dev":
        corpus = replace(corpus, examples=core)
    model, settings = LINES[line]
    with TemporaryDirectory() as scratch:
        folder = train(model, corpus, out=Path(scratch, "model"), cues=cues, seed=seed, **settings)
        held_out = dev if split == "dev" else load_corpus(name, "test").examples
        result = evaluate(Detector.load(folder), held_out)
    return {
        "sentences": len(corpus.examples),
        "f1": 100 * result.scores.f1,
        "average_precision": 100 * result.average_precision,
    }


def runs(results: Results, split: str, corpus: str, size: str, line: str) -> list[dict[str, float]]:
    keys = (key_of(split, corpus, size, line, seed) for seed in range(SEEDS))
    return [results[key] for key in keys if key in results]


def table(results: Results, split: str) -> str:
    """Return F1 and average precision, for each point that has all its seeds."""

    def cell(corpus: str, size: str, line: str) -> str:
        if len(point := runs(results, split, corpus, size, line)) < SEEDS:
            return ""
        f1, precision = ([run[name] for run in point] for name in ("f1", "average_precision"))
        return f"{np.mean(f1):.1f} ± {np.std(f1, ddof=1):.1f} ({np.mean(precision):.1f})"

    rows = [
        [c, size, *(cell(c, size, line) for line in LINES)] for c, size in product(CORPORA, SIZES)
    ]
    return markdown_table(["Corpus", "Sentences", *LINES], [row for row in rows if any(row[2:])])


def draw(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 3.6), layout="constrained")
    for axes, corpus in zip(figure.subplots(1, len(CORPORA)), CORPORA, strict=True):
        for line in LINES:
            points = [runs(results, "test", corpus, size, line) for size in SIZES]
            sentences = [point[0]["sentences"] for point in points]
            f1 = np.array([[run["f1"] for run in point] for point in points])
            style = "o--" if line == CONTROL else "o-"
            axes.errorbar(
                sentences, f1.mean(1), f1.std(1, ddof=1), fmt=style, capsize=3, label=line
            )
        title = "wiki (93% of the official training split)" if corpus == "wiki" else corpus
        axes.set(title=title, xscale="log", xlabel="Labelled sentences", ylabel="Test F1")
        axes.set_xticks(sentences, [f"{count:,}" for count in sentences])
    figure.axes[0].legend()
    figure.savefig(path, dpi=130)


@click.command(help=__doc__)
@click.option("--corpus", "corpora", type=click.Choice(CORPORA), multiple=True, default=CORPORA)
@click.option("--size", "sizes", type=click.Choice(SIZES), multiple=True, default=SIZES)
@click.option("--line", "lines", type=click.Choice(list(LINES)), multiple=True, default=[*LINES])
@click.option("--split", type=click.Choice(["test", "dev"]), default="test", help="What to score.")
def main(corpora: tuple[str], sizes: tuple[str], lines: tuple[str], split: str) -> None:
    logging.basicConfig(level=logging.WARNING)
    path = results_file(NAME)
    results: Results = json.loads(path.read_bytes()) if path.exists() else {}
    for size, corpus, seed, line in product(sizes, corpora, range(SEEDS), lines):
        if (key := key_of(split, corpus, size, line, seed)) not in results:
            results[key] = measure(split, corpus, size, line, seed)
            save_results(NAME, dict(sorted(results.items())))
            click.echo(f"{key}: F1 {results[key]['f1']:.1f}", err=True)
    if split == "dev":
        click.echo(table(results, split))
        return
    markdown = table(results, split)
    if all(len(runs(results, split, *point)) == SEEDS for point in product(CORPORA, SIZES, LINES)):
        draw(results, ROOT / "docs" / "images" / "learning-curve.png")
        markdown = f"![F1 by the number of sentences](images/learning-curve.png)\n\n{markdown}"
    update_page(NAME, "docs/models.md", markdown)


if __name__ == "__main__":
    main()

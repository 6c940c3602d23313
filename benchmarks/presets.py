"""Scores the presets on the test splits, over three seeds, for docs/presets.md and the cards.

Seed 0 is the preset that ships. The others are trained under FOLDER, unless they are there.
"""

from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import Any

import click
from preset_runs import SEEDS, preset_folder
from publishing import save_results, update_page

from keras_uncertainty import Detector
from keras_uncertainty.data import load_corpus
from keras_uncertainty.evaluation import evaluate
from keras_uncertainty.inference.loading import PRESETS
from keras_uncertainty.zoo.experiments.tables import markdown_table, spread

CORPORA = ("bio", "wiki", "starter")
COLUMNS = ["Test split", "Precision", "Recall", "F1", "Cue F1", "Calibration error"]


def measure(folder: Path, corpus: str) -> dict[str, Any]:
    result = evaluate(Detector.load(folder), load_corpus(corpus, "test").examples)
    return asdict(result.scores) | {
        "cue_f1": result.cue_scores and result.cue_scores.f1,
        "calibration_error": result.calibration_error,
    }


def row(corpus: str, seeds: list[dict[str, Any]]) -> list[str]:
    def column(name: str) -> list[float]:
        return [scores[name] for scores in seeds if scores[name] is not None]

    return [
        corpus,
        *(f"{100 * mean(column(name)):.1f}" for name in ("precision", "recall")),
        spread(column("f1")),
        spread(column("cue_f1")) if column("cue_f1") else "no spans",
        f"{mean(column('calibration_error')):.3f}",
    ]


@click.command(help=__doc__)
@click.argument("folder", type=Path, default="runs/presets")
def main(folder: Path) -> None:
    results = {
        name: {
            corpus: [measure(preset_folder(name, seed, folder), corpus) for seed in SEEDS]
            for corpus in CORPORA
        }
        for name in PRESETS
    }
    save_results("presets", results)
    rows = [[f"`{n}`", *row(c, results[n][c])] for c in CORPORA for n in PRESETS]
    update_page("presets", "docs/presets.md", markdown_table(["Preset", *COLUMNS], rows))
    for name in PRESETS:
        shipped = markdown_table(COLUMNS, (row(c, results[name][c][:1]) for c in CORPORA))
        update_page("presets", f"exported_models/{name}/README.md", shipped)


if __name__ == "__main__":
    main()

"""Scores the presets, for docs/presets.md and their cards.

Seed 0 is the preset that ships. Any others are trained under FOLDER, unless they are there.
"""

import random
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import click
from publishing import save_results, update_page
from scored_sets import SETS, detector_for, examples_of

from keras_uncertainty import Detector
from keras_uncertainty.data import Corpus, Example
from keras_uncertainty.evaluation import calibrate, evaluate
from keras_uncertainty.inference.loading import PRESETS, find_model
from keras_uncertainty.zoo.experiments.tables import markdown_table, spread
from keras_uncertainty.zoo.presets.building import build_presets, run_of

PERCENTAGES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "average_precision": "Average precision",
    "cue_f1": "Cue F1",
    "scope_f1": "Scope F1",
}
COLUMNS = ["Text", *PERCENTAGES.values(), "Calibration error"]
#: `kuz calibrate` gets this many of wiki's test sentences, in each of this many draws.
CALIBRATION_SENTENCES, DRAWS = 300, 5

Scores = dict[str, Any]


def preset_folder(name: str, seed: int, runs: Path) -> Path:
    """Return a preset's folder, training it under `runs` unless it is there."""
    folder = runs / str(seed) / name if seed else find_model(name)
    if not folder.exists():
        list(build_presets(run_of(name), runs, seed))
    return folder


def measure(detector: Detector, examples: list[Example]) -> Scores:
    result = evaluate(detector, examples)
    return asdict(result.scores) | {
        "average_precision": result.average_precision,
        "cue_f1": result.cue_scores and result.cue_scores.f1,
        "scope_f1": result.scope_scores and result.scope_scores.f1,
        "exact_scopes": result.exact_scopes,
        "calibration_error": result.calibration_error,
    }


def calibrated_on_wiki(draw: int) -> dict[str, Scores]:
    """Calibrate `wiki` on some test sentences, and score it on the others, before and after."""
    examples = examples_of("wiki").copy()
    random.Random(draw).shuffle(examples)
    given, others = examples[:CALIBRATION_SENTENCES], examples[CALIBRATION_SENTENCES:]
    with TemporaryDirectory() as scratch:
        after = Detector.load(calibrate("wiki", Corpus(given), Path(scratch, "wiki")))
        return {"before": measure(Detector.load("wiki"), others), "after": measure(after, others)}


def cells(runs: list[Scores]) -> list[str]:
    columns = ([run[name] for run in runs if run[name] is not None] for name in PERCENTAGES)
    error = mean(run["calibration_error"] for run in runs)
    return [*(spread(column) if column else "" for column in columns), f"{error:.3f}"]


@click.command(help=__doc__)
@click.argument("folder", type=Path, default="runs/presets")
@click.option("--seeds", default=1, help="How many seeds to score.")
def main(folder: Path, seeds: int) -> None:
    results = {
        preset: {
            name: [
                measure(detector_for(name, preset_folder(preset, seed, folder)), examples_of(name))
                for seed in range(seeds)
            ]
            for name, scored in SETS.items()
            if preset in scored.presets
        }
        for preset in PRESETS
    }
    draws = [calibrated_on_wiki(draw) for draw in range(DRAWS)]
    save_results("presets", results | {"calibrated_on_wiki": draws})

    rows = [
        [f"`{preset}`", name, *cells(results[preset][name])]
        for name, scored in SETS.items()
        for preset in scored.presets
    ]
    before, after = (spread([draw[when]["f1"] for draw in draws]) for when in ("before", "after"))
    errors = (
        f"{mean(draw[when]['calibration_error'] for draw in draws):.3f}"
        for when in ("before", "after")
    )
    gain = (
        f"Given {CALIBRATION_SENTENCES} of wiki's test sentences, `kuz calibrate` takes `wiki` "
        f"from F1 {before} to {after} on the others,\nand its calibration error from "
        f"{' to '.join(errors)} ({DRAWS} draws). That is not comparable with published figures."
    )
    table = markdown_table(["Preset", *COLUMNS], rows)
    update_page("presets", "docs/presets.md", f"{table}\n{gain}")
    for preset, by_set in results.items():
        shipped = ([name, *cells(runs[:1])] for name, runs in by_set.items())
        page = f"exported_models/{preset}/README.md"
        update_page("presets", page, markdown_table(COLUMNS, shipped))


if __name__ == "__main__":
    main()

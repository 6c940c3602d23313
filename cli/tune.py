"""`kuz tune`."""

import contextlib
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from keras_uncertainty import zoo
from keras_uncertainty.cli.options import (
    json_option,
    parse_settings,
    parse_value,
    show_value,
    split_assignment,
    training_options,
)
from keras_uncertainty.cli.printing import percent, print_json, print_table
from keras_uncertainty.data import ReadOptions, load_corpus
from keras_uncertainty.zoo.models.registry import get_model
from keras_uncertainty.zoo.training.job import settings_of


@click.command()
@click.argument("model")
@training_options
@click.option(
    "--search",
    multiple=True,
    metavar="NAME=A,B,...",
    help="Values to try for a setting. By default: sizes, dropouts and the learning rate.",
)
@click.option("--trials", type=click.IntRange(1), default=10, metavar="N")
@click.option("--out", type=Path, default="runs/tune", metavar="DIR", help="Keeps the trials.")
@json_option
def tune(
    model: str,
    data: tuple[str, ...],
    epochs: int | None,
    assignments: tuple[str, ...],
    search: tuple[str, ...],
    options: ReadOptions,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Search for MODEL's best settings on the dev split."""
    defaults = settings_of(get_model(model))
    settings = parse_settings(assignments, defaults, epochs)
    space = {
        name: [parse_value(name, value, defaults[name]) for value in values.split(",")]
        for name, values in (split_assignment(assignment, defaults) for assignment in search)
    }
    corpus = load_corpus(data, "train", options)
    with contextlib.redirect_stdout(sys.stderr):  # KerasTuner prints when it resumes.
        trials = zoo.tune(model, corpus, space=space, **arguments, **settings)
    if as_json:
        print_json([asdict(trial) for trial in trials])
        return
    rows = [(percent(t.score), *map(show_value, t.settings.values())) for t in trials]
    print_table([f"dev {corpus.metric}", *trials[0].settings], rows)
    best = " ".join(f"--set {name}={show_value(v)}" for name, v in trials[0].settings.items())
    click.echo(f"\nTo train the best, add to `kuz train`: {best}")

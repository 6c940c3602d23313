"""`kuz reproduce`."""

import logging
from pathlib import Path

import click

from keras_uncertainty.atomic import write_text
from keras_uncertainty.cli.options import parse_settings
from keras_uncertainty.cores import available_cores
from keras_uncertainty.data import load_corpus
from keras_uncertainty.errors import KuzError, check_choice, import_extra
from keras_uncertainty.zoo.experiments.figures import draw_figures
from keras_uncertainty.zoo.experiments.paper import ROWS
from keras_uncertainty.zoo.experiments.results import complete
from keras_uncertainty.zoo.experiments.runs import plan_runs
from keras_uncertainty.zoo.experiments.tables import render_tables
from keras_uncertainty.zoo.models.registry import get_model
from keras_uncertainty.zoo.training.job import settings_of
from keras_uncertainty.zoo.training.recipes import RECIPES

log = logging.getLogger(__name__)


@click.command()
@click.option("--out", type=Path, default="runs/reproduce", metavar="DIR")
@click.option(
    "--data",
    "corpora",
    multiple=True,
    type=click.Choice(["wiki", "bio", "sst2"]),
    help="Only these.",
)
@click.option("--model", "models", multiple=True, metavar="NAME", help="Only these rows.")
@click.option("--recipe", "recipes", multiple=True, type=click.Choice(RECIPES), help="Only these.")
@click.option(
    "--seeds",
    type=click.IntRange(1),
    default=3,
    metavar="N",
    help="For rows 3, 11, 13, the control.",
)
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Runs at once; one for each core."
)
@click.option("--vectors", default="minilm", metavar="V", help="As in `kuz train`.")
@click.option(
    "--set", "assignments", multiple=True, metavar="NAME=VALUE", help="For every row that has it."
)
def reproduce(
    out: Path,
    corpora: tuple[str, ...],
    models: tuple[str, ...],
    recipes: tuple[str, ...],
    seeds: int,
    jobs: int | None,
    vectors: str,
    assignments: tuple[str, ...],
) -> None:
    """Run the paper's experiments, and print its tables with our figures.

    Run it again to resume. The whole set takes hours.
    """
    for model in models:
        check_choice("row", model, ROWS)
    arguments = {"vectors": vectors} | parse_settings(assignments, settings_of(get_model("cnn")))
    if not (runs := plan_runs(seeds, corpora, models, recipes)):
        raise KuzError("The paper has no such run. Widen --data, --model or --recipe.")
    # What is missing should show now, not after hours.
    import_extra("matplotlib", "all")
    for corpus in {run.corpus for run in runs}:
        load_corpus(corpus, "train"), load_corpus(corpus, "test")

    results = complete(runs, out, jobs or available_cores(), arguments)
    tables = render_tables(results)
    write_text(out / "tables.md", tables)
    draw_figures(results, out)
    click.echo(tables)
    log.info("The models, results.json, tables.md and the figures are in %s.", out)

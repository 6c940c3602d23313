"""`kuz train`."""

import logging
import shlex
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from keras_uncertainty import Detector, zoo
from keras_uncertainty.cli.options import parse_settings, training_options
from keras_uncertainty.cli.printing import percent
from keras_uncertainty.data import ReadOptions, load_corpus
from keras_uncertainty.data.labelled import read_sentences
from keras_uncertainty.evaluation.report import with_classes_of
from keras_uncertainty.manifest import Manifest
from keras_uncertainty.zoo.models.registry import get_model
from keras_uncertainty.zoo.training.job import settings_of
from keras_uncertainty.zoo.training.recipes import Recipe

log = logging.getLogger(__name__)


@click.command()
@click.argument("model", required=False)
@click.option("--from", "start", metavar="M", help="Fine-tune this preset or model folder.")
@training_options
@click.option(
    "--teacher", "teachers", multiple=True, metavar="M", help="Distil this model, or several."
)
@click.option(
    "--unlabelled", multiple=True, type=Path, metavar="FILE", help="More text, for --teacher."
)
@click.option("--out", type=Path, metavar="DIR", help="By default, the next number under runs/.")
@click.option("--refit/--no-refit", default=True, help="Train again with the dev split included.")
@click.option("--overwrite", is_flag=True, help="Replace a model that is at --out.")
def train(
    model: str | None,
    start: str | None,
    unlabelled: tuple[Path, ...],
    data: tuple[str, ...],
    epochs: int | None,
    assignments: tuple[str, ...],
    options: ReadOptions,
    **arguments: Any,
) -> None:
    """Train MODEL, one of `kuz list`, or fine-tune a preset, and write a model folder."""
    if (model is None) == (start is None):
        raise click.UsageError("Give either a MODEL from `kuz list`, or --from and a preset.")
    settings = parse_settings(
        assignments, settings_of(get_model(model)) if model else asdict(Recipe()), epochs
    )
    if start:
        options = with_classes_of(Detector.load(start).manifest, options)
    corpus = load_corpus(data, "train", options)
    sentences = read_sentences(unlabelled, replace(options, input_format=None))
    run = partial(zoo.train, model) if model else partial(zoo.fine_tune, str(start))
    folder = run(corpus, unlabelled=sentences, **arguments, **settings)

    manifest, path = Manifest.load(folder), shlex.quote(str(folder))
    metric = manifest.training["metric"]
    if data == ("starter",):
        log.info(
            "The starter corpus is small, model-written and model-labelled, so its scores mean "
            "little. For a real detector, add --data szeged."
        )
    threshold = "" if manifest.is_multiclass else f" at threshold {manifest.threshold:.2f}"
    click.echo(f"Wrote {folder}: dev {metric} {percent(manifest.dev[metric])}{threshold}. Next:")
    click.echo(f'  kuz predict --model {path} --text "X may be Basque."')
    if manifest.format == "keras":
        out = shlex.quote(f"exports/{manifest.model}")
        click.echo(f"  kuz export --model {path} --format savedmodel --out {out}")

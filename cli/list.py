"""`kuz list`."""

import click

from keras_uncertainty.cli.options import json_option, show_value
from keras_uncertainty.cli.printing import print_json, print_table
from keras_uncertainty.inference.loading import PRESETS
from keras_uncertainty.zoo import list_models
from keras_uncertainty.zoo.models.registry import get_model
from keras_uncertainty.zoo.training.job import settings_of


@click.command("list")
@click.argument("model", required=False)
@json_option
def list_(model: str | None, as_json: bool) -> None:
    """List the models, or the settings of one MODEL."""
    entries = [get_model(name) for name in ([model] if model else list_models())]
    if as_json:
        print_json(
            [
                {
                    "name": e.name,
                    "summary": e.summary,
                    "neural": e.neural,
                    "settings": settings_of(e),
                }
                for e in entries
            ]
        )
    elif model:
        settings = settings_of(entries[0]).items()
        print_table(["setting", "default"], [(name, show_value(v)) for name, v in settings])
    else:
        print_table(["model", "summary"], [(entry.name, entry.summary) for entry in entries])
        click.echo(f"\nPretrained, for --model and --from: {', '.join(PRESETS)}.")

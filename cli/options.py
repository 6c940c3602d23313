"""Options that several commands share."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from keras_uncertainty.cli.read_options import read_options, together
from keras_uncertainty.data.corpora import CORPORA
from keras_uncertainty.errors import KuzError, check_choice
from keras_uncertainty.inference.loading import PRESETS
from keras_uncertainty.zoo.training.recipes import RECIPES


class _Fraction(click.FloatRange):
    def convert(self, value: Any, *context: Any) -> float:
        number = super().convert(value, *context)
        return self.fail(f"{value} is not a number.") if math.isnan(number) else number


FRACTION = _Fraction(0, 1)
_MODELS = (
    f"A preset ({', '.join(PRESETS)}), a model folder, an export, hf://owner/name or a "
    "TF Serving URL."
)

model_option = click.option("--model", required=True, metavar="M", help=_MODELS)
default_model_option = click.option(
    "--model", metavar="M", help=f"{_MODELS} By default, {PRESETS[0]}."
)
threshold_option = click.option(
    "--threshold", type=FRACTION, metavar="P", help="The least probability for class 1."
)
kinds_option = click.option(
    "--kinds",
    metavar="A,B",
    callback=lambda _context, _option, names: None if names is None else tuple(names.split(",")),
    help="The kinds of cue that count: possibility, belief, investigation, condition, weasel, "
    "negation. By default, the model's own choice.",
)
rules_option = click.option(
    "--rules",
    type=Path,
    metavar="FILE",
    help="A table of phrase and kind, to add cues or, with the kind ignore, to suppress them.",
)
test_data_option = click.option(
    "--data",
    required=True,
    metavar="NAME|PATH",
    help="A corpus's test split, or a labelled file or folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N")


#: What `train` and `tune` both take.
training_options = together(
    click.option(
        "--data",
        default=["starter"],
        multiple=True,
        metavar="NAME|PATH",
        help=f"{', '.join(CORPORA)}, or a labelled file or folder. Give several to learn from all.",
    ),
    click.option("--recipe", type=click.Choice(RECIPES), default="default"),
    click.option(
        "--vectors",
        default="minilm",
        metavar="V",
        help="minilm, for English; multilingual; word2vec, trained on the corpus; a vector file; "
        "or a gensim name.",
    ),
    click.option("--cues", type=Path, metavar="FILE", help="A lexicon, one phrase a line."),
    seed_option,
    click.option("--epochs", type=click.IntRange(1), metavar="N", help="The most epochs to try."),
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="NAME=VALUE",
        help="Change a setting. `kuz list MODEL` shows them.",
    ),
    read_options,
)


def parse_settings(
    assignments: Iterable[str], defaults: Mapping[str, Any], epochs: int | None = None
) -> dict[str, Any]:
    """Return the settings that `--set` and `--epochs` give."""
    pairs = [split_assignment(assignment, defaults) for assignment in assignments]
    settings = {name: parse_value(name, text, defaults[name]) for name, text in pairs}
    return settings | ({"epochs": epochs} if epochs else {})


def split_assignment(assignment: str, defaults: Mapping[str, Any]) -> tuple[str, str]:
    name, equals, text = assignment.partition("=")
    if not equals:
        raise KuzError(f"{assignment!r} has no value. Write NAME=VALUE.")
    name = name.strip().replace("-", "_")
    check_choice("setting", name, defaults)
    return name, text.strip()


def parse_value(name: str, text: str, default: Any) -> Any:
    """Read a value as the type of its setting's default. A list is written 3,4,5 or 3+4+5."""
    try:
        if isinstance(default, tuple | list):
            items = text.strip("()[],").replace("+", ",").split(",")
            return tuple(parse_value(name, item, default[0] if default else "") for item in items)
        if isinstance(default, bool | int | float):
            return click.types.convert_type(type(default))(text)
    except click.BadParameter as error:
        raise KuzError(f"{name}: {error.message} Its default is {show_value(default)}.") from error
    return None if text.lower() == "none" else text


def show_value(value: Any) -> str:
    """Return a value as `parse_value` reads it."""
    if isinstance(value, tuple | list):
        return ",".join(map(show_value, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)

"""The options on how to read a file."""

import functools
from collections.abc import Callable
from typing import Any

import click

from keras_uncertainty.data import ReadOptions
from keras_uncertainty.data.records import INPUT_FORMATS

Command = Callable[..., None]


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return one decorator that adds all these options, in this order."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def read_options(command: Command) -> Command:
    """Add the options on how to read a file, and pass them as `options`."""

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        names = ("input_format", "encoding", "text_column", "label_column", "positive_label")
        given = {name: value for name in names if (value := arguments.pop(name)) is not None}
        command(options=ReadOptions(**given), **arguments)

    return together(
        click.option(
            "--input-format", type=click.Choice(INPUT_FORMATS), help="By default, by the suffix."
        ),
        click.option("--encoding", metavar="NAME", help="The file's encoding, if not UTF-8."),
        click.option("--text-column", metavar="NAME", help="The field with the sentence."),
        click.option("--label-column", metavar="NAME", help="The field with the label."),
        click.option("--positive-label", metavar="LABEL", help="The label of class 1."),
    )(with_options)

"""The options on how to read a file."""

import functools
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import click

from keras_uncertainty import Detector
from keras_uncertainty.data import ReadOptions
from keras_uncertainty.data.records import ANNOTATION_FORMATS, INPUT_FORMATS, QUOTES

Command = Callable[..., None]


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return one decorator that adds all these options, in this order."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def read_options(command: Command) -> Command:
    """Add the options on how to read labelled data, and pass them as `options`."""
    cue_types = click.option(
        "--cue-types",
        metavar="A,B",
        help="The types of annotation that are cues, in brat or token-tag data. They become the "
        "kinds; TYPE=KIND renames one.",
    )
    classes = click.option(
        "--classes", metavar="A,B,C", help="The labels in their order. By default, sorted."
    )
    return together(cue_types, classes)(_with_options(command, INPUT_FORMATS + ANNOTATION_FORMATS))


def text_options(command: Command) -> Command:
    """Add the options on how to read text that has no labels, and pass them as `options`."""
    return _with_options(command, INPUT_FORMATS)


def in_language_of(detector: Detector, options: ReadOptions) -> ReadOptions:
    """Return the options with the language that a model was trained on, unless they name one."""
    return replace(options, language=options.language or detector.manifest.training.get("language"))


def _with_options(command: Command, formats: tuple[str, ...]) -> Command:
    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        if arguments.pop("no_header"):
            if arguments["header_line"]:
                raise click.UsageError("Give --header-line or --no-header, not both.")
            arguments["header_line"] = 0
        values = {field.name: arguments.pop(field.name, None) for field in fields(ReadOptions)}
        given = {name: value for name, value in values.items() if value is not None}
        command(options=ReadOptions(**given), **arguments)

    return together(
        click.option(
            "--input-format", type=click.Choice(formats), help="By default, by the suffix."
        ),
        click.option("--encoding", metavar="NAME", help="The file's encoding, if not UTF-8."),
        click.option(
            "--language",
            metavar="CODE",
            help="The language whose rules split sentences, such as es. By default, the one that "
            "the model was trained with, or English.",
        ),
        click.option(
            "--text-column",
            metavar="NAME",
            help="The field with the sentence: a name, a.b if nested, or a column's number.",
        ),
        click.option(
            "--label-column", metavar="NAME", help="The field with the label, or the tags."
        ),
        click.option("--positive-label", metavar="LABEL", help="The label of class 1."),
        click.option(
            "--header-line", type=click.IntRange(1), metavar="N", help="The line with the names."
        ),
        click.option("--no-header", is_flag=True, help="The table starts with a row of data."),
        click.option(
            "--delimiter", callback=_delimiter, metavar="C", help="What divides cells: ; or tab."
        ),
        click.option(
            "--quotes", type=click.Choice(QUOTES), help="Quotes enclose cells, or are plain text."
        ),
        click.option("--sheet", metavar="NAME", help="The one sheet of a workbook to read."),
    )(with_options)


def _delimiter(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    return "\t" if value and value.lower() in ("tab", "\\t") else value

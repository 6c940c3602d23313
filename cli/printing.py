"""Results on stdout."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import click

from keras_uncertainty.escaping import printable


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in header:
        table.add_column(Text(printable(title)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # One line a row, for grep.
    console.print(table)


def percent(fraction: float) -> str:
    return f"{100 * fraction:.2f}"

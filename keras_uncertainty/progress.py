"""Progress, which goes to stderr and only to a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bar() -> "Progress":
    from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn

    title = TextColumn("{task.description}", markup=False)
    return _progress(title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())


@contextmanager
def counter(unit: str, show: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a function that adds to a running count, for work of unknown length."""
    if not (show and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.progress import SpinnerColumn, TimeElapsedColumn

    with _progress(SpinnerColumn(), f"{{task.completed:,}} {unit}", TimeElapsedColumn()) as display:
        task = display.add_task(unit, total=None)
        yield lambda steps: display.advance(task, steps)


def _progress(*columns: Any) -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )

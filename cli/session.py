"""What surrounds every command: notes on stderr, no start-up noise, and the user's plugins."""

import contextlib
import functools
import importlib.util
import logging
import os
import runpy
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from keras_uncertainty.errors import KuzError, missing_library, naming_missing_libraries
from keras_uncertainty.escaping import printable


def session_options(target: Any) -> Any:
    """Add the options that may stand before or after a command's name."""

    def remember(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value:
            context.meta[f"kuz.{option.name}"] = value

    shared: dict[str, Any] = {"expose_value": False, "callback": remember}
    verbose = click.option("--verbose", is_flag=True, help="Show TensorFlow's logs.", **shared)
    plugin = click.option(
        "--plugin",
        multiple=True,
        metavar="FILE.py|MODULE",
        help="Import this first, to register your own models or layers.",
        **shared,
    )
    return verbose(plugin(target))


def with_session(command: click.Command, needs_keras: bool = False) -> click.Command:
    """Give a command the session's options, and run it inside the session.

    Args:
        needs_keras: Refuse to start without Keras, so that no download or other work is wasted.
    """
    assert command.callback
    run: Callable[..., None] = command.callback

    @functools.wraps(run)
    def run_in_session(**arguments: Any) -> None:
        meta = click.get_current_context().meta
        name = f"kuz {command.name}"
        if needs_keras and not importlib.util.find_spec("keras"):
            raise missing_library(name, "keras")
        quiet = contextlib.nullcontext() if meta.get("kuz.verbose") else _quiet()
        with _notes(), quiet, naming_missing_libraries(name):
            for plugin in meta.get("kuz.plugin", ()):
                _import_plugin(plugin)
            try:
                run(**arguments)
                sys.stdout.flush()
            except BrokenPipeError:  # The reader has what it wanted, as `head` does.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    command.callback = run_in_session
    return session_options(command)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # `sys.stderr` is looked up now, as a progress bar swaps it to keep notes above itself.
        print(printable(record.getMessage()), file=sys.stderr, flush=True)


@contextlib.contextmanager
def _notes() -> Iterator[None]:
    logger, handler = logging.getLogger("keras_uncertainty"), _NoteHandler()
    level, logger.propagate = logger.level, False
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = True


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Hide other libraries' logs and warnings.

    TensorFlow's C++ writes to descriptor 2 before it reads any log level. So that descriptor goes
    to the null device, and Python's stderr to a copy of it.
    """
    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        for name in ("tensorflow", "absl", "huggingface_hub"):
            logging.getLogger(name).addFilter(_drop)
            stack.callback(logging.getLogger(name).removeFilter, _drop)
        copy = stack.enter_context(os.fdopen(os.dup(2), "w", 1, errors="backslashreplace"))
        if sys.stderr is sys.__stderr__:
            stack.enter_context(contextlib.redirect_stderr(copy))
        with Path(os.devnull).open("w") as null:
            os.dup2(null.fileno(), 2)
        stack.callback(os.dup2, copy.fileno(), 2)
        yield


def _drop(_: logging.LogRecord) -> bool:
    return False


def _import_plugin(plugin: str) -> None:
    if Path(plugin).is_file():
        runpy.run_path(plugin, run_name=Path(plugin).stem)
        return
    try:
        importlib.import_module(plugin)
    except (ModuleNotFoundError, TypeError) as error:
        raise KuzError(f"No plugin {plugin} ({error}). Give a .py file or a module.") from error

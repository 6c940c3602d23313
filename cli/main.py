"""The `kuz` group, and the rule that a user's mistake gives one line and no traceback."""

import io
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from keras_uncertainty import __version__
from keras_uncertainty.cli.audit import audit
from keras_uncertainty.cli.calibrate import calibrate
from keras_uncertainty.cli.compare import compare
from keras_uncertainty.cli.evaluate import evaluate
from keras_uncertainty.cli.explain import explain
from keras_uncertainty.cli.export import export
from keras_uncertainty.cli.lexicon import lexicon
from keras_uncertainty.cli.list import list_
from keras_uncertainty.cli.predict import predict
from keras_uncertainty.cli.report import report
from keras_uncertainty.cli.reproduce import reproduce
from keras_uncertainty.cli.serve import serve
from keras_uncertainty.cli.session import session_options, with_session
from keras_uncertainty.cli.train import train
from keras_uncertainty.cli.tune import tune
from keras_uncertainty.errors import KuzError
from keras_uncertainty.escaping import printable


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="kuz")
@session_options
def kuz() -> None:
    """Tell hedged sentences from factual ones. Start with `kuz predict --text "It may rain."`"""


_USING = (predict, report, explain, evaluate, calibrate, compare, serve)
#: These need the full package.
_MAKING = (train, tune, lexicon, export, audit, reproduce)
for _command in (*_USING, list_, *_MAKING):
    kuz.add_command(with_session(_command, needs_keras=_command in _MAKING))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `kuz`, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _sigterm_as_exception():
            return kuz.main(arguments, "kuz", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "kuz"
        return _fail(f"{error.format_message()} See `{command} --help`.", 2)
    except click.Abort:
        return _fail(_stopped("Interrupted", arguments), 128 + signal.SIGINT)
    except _Terminated:
        return _fail(_stopped("Terminated", arguments), 128 + signal.SIGTERM)
    except KuzError as error:
        return _fail(str(error), 1)
    except OSError as error:
        return _fail(f"{error}. Check the path, its permissions and the free space.", 1)


class _Terminated(BaseException):
    """Unwinds the stack as Ctrl-C does, so that no half-written output stays behind."""


@contextmanager
def _sigterm_as_exception() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():  # Only that one gets signals.
        yield
        return
    earlier = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _stopped(how: str, arguments: Sequence[str] | None) -> str:
    words = sys.argv[1:] if arguments is None else arguments
    command = next((word for word in words if word in kuz.commands), None)
    resumes = command in ("train", "tune", "reproduce")
    return f"{how}. Training resumes if you repeat its command." if resumes else f"{how}."


def _fail(message: str, status: int) -> int:
    print("Error:", printable(" ".join(message.split())), file=sys.stderr)
    return status

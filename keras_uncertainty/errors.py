"""The error for mistakes that a user can mend, and the wording that its messages share."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

_LIGHT_PACKAGE = "keras-uncertainty-zoo-lite"
#: The full package's libraries that the light one has in an extra, and those that it never has.
_LIGHT_EXTRA_OF = {
    "ai_edge_litert": "tflite",
    "docx": "documents",
    "huggingface_hub": "hub",
    "lxml": "documents",
    "pypdfium2": "documents",
    "python_calamine": "documents",
}
_FULL_ONLY = ("keras", "safetensors", "scipy", "sklearn", "smart_open", "tensorflow")
_LIGHT_EXTRAS = {*_LIGHT_EXTRA_OF.values(), "onnx", "parquet", "plot", "serve", "spacy", "spark"}


class KuzError(ValueError):
    """A wrong name, file or setting. The message is one line: the cause, then the remedy."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> KuzError:
    """Return the error for a name outside `known`, with the nearest names or else all of them."""
    names = list(known)
    if near := difflib.get_close_matches(str(name).lower(), names):
        return KuzError(f"Unknown {kind} {name!r}. Did you mean {' or '.join(near)}?")
    return KuzError(f"Unknown {kind} {name!r}. Choose from: {', '.join(names)}.")


def check_choice(kind: str, name: object, known: Iterable[str]) -> None:
    """Refuse a name outside `known`."""
    names = list(known)
    if name not in names:
        raise unknown_name(kind, name, names)


def first_few(names: Iterable[str], most: int) -> str:
    """Join at most this many names with commas, and end with "..." if there are more."""
    listed = list(names)
    return ", ".join(listed if len(listed) <= most else [*listed[:most], "..."])


def counted(count: int, noun: str) -> str:
    """Return such as "1 cell" or "2 cells"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise KuzError(f"{error.name} is not installed. {_how_to_install(extra)}") from error


@contextmanager
def naming_missing_libraries(subject: object) -> Iterator[None]:
    """Say what to install, if the block imports a library that the light package leaves out.

    Args:
        subject: The command, file or model that needs the library.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library not in _FULL_ONLY and library not in _LIGHT_EXTRA_OF:
            raise
        raise missing_library(subject, library) from error


def missing_library(subject: object, library: str) -> KuzError:
    """Return the error for a library of the full package that is not installed."""
    extra = _LIGHT_EXTRA_OF.get(library)
    need = f"{library}, which" if extra else f"the full package, as {library}"
    return KuzError(f"{subject} needs {need} is not installed. {_how_to_install(extra)}")


def _how_to_install(extra: str | None) -> str:
    from importlib import metadata

    is_light = any(metadata.distributions(name=_LIGHT_PACKAGE))
    if is_light and extra in _LIGHT_EXTRAS:
        return f"Run `pip install './lite[{extra}]'` in your clone."
    target = "." if extra is None or extra in _LIGHT_EXTRA_OF.values() else f"'.[{extra}]'"
    # The two packages have the same files, so removing one later would break the other.
    first = f"`pip uninstall {_LIGHT_PACKAGE}`, then " if is_light else ""
    return f"Run {first}`pip install {target}` in your clone."

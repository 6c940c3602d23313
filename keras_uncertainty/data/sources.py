"""Files, folders and standard input, opened as bytes or as lines, gzipped or not."""

import gzip
import io
import logging
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from keras_uncertainty.errors import KuzError

log = logging.getLogger(__name__)

STDIN = Path("-")
#: The most characters in a line, a row of a table or a sentence of XML: a long book.
MAX_RECORD = 5_000_000
TOO_LONG = f"more than {MAX_RECORD:,} characters. Split it, or check the file's format."

#: The format that each suffix stands for. Any other file is text.
SUFFIXES = {
    ".txt": "text",
    ".text": "text",
    ".md": "text",
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".xml": "xml",
}
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_of(path: Path) -> str | None:
    """Return the format that a file's name says it has."""
    return SUFFIXES.get((path.with_suffix("") if is_gzipped(path) else path).suffix.lower())


def list_files(paths: Iterable[Path]) -> list[Path]:
    """Return the paths, with each folder replaced by the readable files in and below it."""
    files = []
    for path in paths:
        if path != STDIN and not path.exists():
            raise KuzError(f"No file at {path}. Check the path, or give a sentence with --text.")
        files += _folder_files(path) if path != STDIN and path.is_dir() else [path]
    return files


def _folder_files(folder: Path) -> list[Path]:
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
    if others := [path for path in visible if not format_of(path)]:
        log.warning("Leaving out %d files of unknown kinds, such as %s.", len(others), others[0])
    if len(others) == len(visible):
        raise KuzError(f"{folder} has no file to read. Their names end in {', '.join(SUFFIXES)}.")
    return list(filter(format_of, visible))


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Open a file, or standard input for `-`."""
    opener: Any = gzip.open if is_gzipped(path) else open
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else opener(path, "rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise KuzError(f"{path} is not a whole gzip file ({error}). Copy it again.") from error


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """Open a file as text with its own line ends. `is_undecoded` finds where that went wrong."""
    with open_bytes(path) as file:
        try:
            text = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
        except LookupError as error:
            raise KuzError(f"No encoding is named {encoding}. Try cp1252 or utf-16.") from error
        try:
            yield text
        except UnicodeError as error:
            raise KuzError(f"{path} is {wrong_encoding(encoding)}") from error
        finally:
            text.detach()


def read_lines(file: IO[str], head: Iterable[str] = ()) -> Iterator[str]:
    """Yield the lines with their ends, after any `head` that was read from the file already.

    Of a line that is too long, only a part that still is gets into memory.
    """
    for line in chain(head, iter(partial(file.readline, MAX_RECORD + 1), "")):
        yield line
        while len(line) > MAX_RECORD and not line.endswith(("\n", "\r")):
            line = file.readline(MAX_RECORD + 1)


def is_undecoded(text: str) -> bool:
    return "\0" in text if text.isascii() else bool(_UNDECODED.search(text))


def line_fault(line: str, encoding: str) -> str | None:
    """Return what is wrong with a line of any format, with the remedy."""
    if len(line) > MAX_RECORD:
        return TOO_LONG
    return wrong_encoding(encoding) if is_undecoded(line) else None


def wrong_encoding(encoding: str) -> str:
    return (
        f"not {encoding.removesuffix('-sig')} text, or holds a NUL. Save it as UTF-8, or name its "
        "encoding with --encoding (cp1252, utf-16, ...)."
    )

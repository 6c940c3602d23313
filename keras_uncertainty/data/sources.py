"""Files, folders and standard input, opened as bytes or as lines, gzipped or not."""

import io
import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from keras_uncertainty.data.records import describe
from keras_uncertainty.documents import DOCUMENT_SUFFIXES, document_format, refuse_binary
from keras_uncertainty.documents.files import is_gzipped as is_gzipped  # A released import path.
from keras_uncertainty.documents.files import open_bytes, unknown_encoding, wrong_encoding
from keras_uncertainty.errors import KuzError, first_few

log = logging.getLogger(__name__)

STDIN = Path("-")
#: The most characters in a line, a row of a table or a sentence of XML: a long book.
MAX_RECORD = 5_000_000
TOO_LONG = f"more than {MAX_RECORD:,} characters. Split it, or check the file's format."

#: The format that each suffix stands for. Any other file is text.
SUFFIXES = {
    ".txt": "text",
    ".text": "text",
    **DOCUMENT_SUFFIXES,
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".xml": "xml",
}
_UNDECODED = re.compile("[\0\udc80-\udcff]")
#: Hidden files, and the locks that Word and Excel keep beside an open file.
_HIDDEN = (".", "~$")
_MOST_NAMED = 20


def suffix_of(name: str) -> str:
    """Return a file name's suffix in lower case, not counting `.gz`."""
    stem, dot, suffix = name.lower().removesuffix(".gz").rpartition(".")
    return dot + suffix if stem else ""


def format_of(path: Path) -> str | None:
    """Return the format that a file's name says it has. XML is told apart by its root element."""
    form = SUFFIXES.get(suffix_of(path.name))
    if form == "xml" and path.is_file():
        return document_format(path) or form
    return form


def list_files(paths: Iterable[Path], suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """Return the paths, with each folder replaced by the readable files in and below it."""
    files = []
    for path in paths:
        if path != STDIN and not path.exists():
            raise KuzError(f"No file at {path}. Check the path, or give a sentence with --text.")
        files += _folder_files(path, suffixes) if path != STDIN and path.is_dir() else [path]
    return files


def _folder_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    files: list[Path] = []
    left_out: dict[str, list[Path]] = {}
    for path, reason in _walk(folder, suffixes):
        if reason:
            left_out.setdefault(reason, []).append(path)
        else:
            files.append(path)
    for reason, paths in left_out.items():
        named = first_few(map(str, paths), _MOST_NAMED)
        count = f"{len(paths):,} " + reason.replace("(s)", "s" if len(paths) > 1 else "")
        log.warning("Leaving out %s: %s. Give a path by itself to have it read.", count, named)
    if not files:
        raise KuzError(f"{folder} has no file to read. Their names end in {', '.join(suffixes)}.")
    return files


def _walk(folder: Path, suffixes: Collection[str]) -> Iterator[tuple[Path, str]]:
    """Yield each path in and below a folder, in order, with the reason if it is to be left out."""
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError:
        yield folder, "folder(s) that cannot be opened"
        return
    for entry in entries:
        if entry.name.startswith(_HIDDEN):
            continue
        path = folder / entry.name
        # `entry` answers without a system call, but raises an error for a loop of links.
        kind = path if entry.is_symlink() else entry
        if kind.is_file():
            yield path, "" if suffix_of(entry.name) in suffixes else "file(s) of no known format"
        elif not kind.is_dir():
            yield path, "broken link(s) or special file(s)"
        elif entry.is_symlink():
            yield path, "linked folder(s)"
        else:
            yield from _walk(path, suffixes)


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """Open a file as text with its own line ends. `is_undecoded` finds where that went wrong."""
    with open_bytes(path) as file:
        if hasattr(file, "peek"):
            refuse_binary(path, file.peek(512)[:512])
        try:
            # `read_lines` drops the BOM of any encoding, and plain UTF-8 is the faster codec.
            codec = "utf-8" if encoding == "utf-8-sig" else encoding
            text = io.TextIOWrapper(file, codec, "surrogateescape", newline="")
        except LookupError as error:
            raise unknown_encoding(encoding) from error
        try:
            yield text
        except UnicodeError as error:
            raise KuzError(f"{describe(path)} is {wrong_encoding(encoding)}") from error
        finally:
            text.detach()


def read_lines(file: IO[str], source: str) -> Iterator[str]:
    """Yield the lines with their ends, and without any BOM.

    Of a line, read at most the limit plus one character, which is enough to refuse it.
    """
    line, blank = file.readline(MAX_RECORD + 1), 0
    if line.startswith("\ufeff"):
        line = line[1:] + (file.read(1) if _is_cut(line) else "")
    while line:
        blank = _add_blank(blank, line, source) if line.isspace() else 0
        yield line
        while _is_cut(line):
            line = file.readline(MAX_RECORD + 1)
        line = file.readline(MAX_RECORD + 1)


def read_pieces(file: IO[str], source: str, size: int) -> Iterator[str]:
    """Yield the rest of a file, `size` characters at a time."""
    blank = 0
    for piece in iter(partial(file.read, size), ""):
        blank = _add_blank(blank, piece, source) if piece.isspace() else 0
        yield piece


def _is_cut(line: str) -> bool:
    return len(line) > MAX_RECORD and not line.endswith(("\n", "\r"))


def _add_blank(blank: int, text: str, source: str) -> int:
    """Return the length of a run of white space. Gzip can hold hours' worth in a small file."""
    if blank + len(text) > MAX_RECORD:
        raise KuzError(
            f"{describe(source)} has more than {MAX_RECORD:,} characters of white space in a row. "
            "Check that it is the right file."
        )
    return blank + len(text)


def is_undecoded(text: str) -> bool:
    return "\0" in text if text.isascii() else bool(_UNDECODED.search(text))


def line_fault(line: str, encoding: str) -> str | None:
    """Return what is wrong with a line of any format, with the remedy."""
    if len(line) > MAX_RECORD:
        return TOO_LONG
    return wrong_encoding(encoding) if is_undecoded(line) else None

"""Opening and decoding a file, gzipped or not, within the limits on its size."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from keras_uncertainty.errors import KuzError

MEGABYTE = 1_000_000
DEFAULT_ENCODING = "utf-8-sig"


def is_gzipped(path: Path) -> bool:
    return path.name.lower().endswith(".gz")


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Open a file, or standard input for `-`."""
    opener: Any = gzip.open if is_gzipped(path) else open
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else opener(path, "rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise KuzError(f"{path} is not a whole gzip file ({error}). Copy it again.") from error


@contextmanager
def open_document(path: Path) -> Iterator[Any]:
    """Open a file as `open_bytes` does, and turn any `OSError` into a `KuzError`."""
    try:
        with open_bytes(path) as file:
            yield file
    except OSError as error:
        raise KuzError(
            f"{path} cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error


def read_bytes(path: Path, most: int) -> bytes:
    """Return a file's content, or refuse it if that has more than `most` bytes."""
    content = io.BytesIO()
    with open_document(path) as file:
        while chunk := file.read(MEGABYTE):
            content.write(chunk)
            if content.tell() > most:
                raise KuzError(
                    f"{path} has more than {most // MEGABYTE} MB, the limit for its format. "
                    "Split it, or save it as plain text."
                )
    return content.getvalue()


def decode(path: Path, chunks: Iterator[bytes], encoding: str) -> Iterator[str]:
    """Yield the text of a file's bytes, without any BOM and with its own line ends."""
    try:
        "".encode(encoding)  # Refuses the codecs that are not for text, too.
    except LookupError as error:
        raise unknown_encoding(encoding) from error
    wrong = KuzError(f"{path} is {wrong_encoding(encoding)}")
    try:
        for index, text in enumerate(codecs.iterdecode(chunks, encoding)):
            if "\0" in text:
                raise wrong
            yield text if index else text.removeprefix("\ufeff")
    except UnicodeError as error:
        raise wrong from error


def unknown_encoding(encoding: str) -> KuzError:
    return KuzError(f"No encoding is named {encoding}. Try cp1252 or utf-16.")


def wrong_encoding(encoding: str) -> str:
    """Return the end of a message on a file or a line that cannot be decoded."""
    return (
        f"not {encoding.removesuffix('-sig')} text, or holds a NUL. Save it as UTF-8, or name its "
        "encoding with --encoding (cp1252, utf-16, ...)."
    )

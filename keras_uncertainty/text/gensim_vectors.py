"""Word vectors of the kinds that gensim reads, downloads or trains.

gensim has no wheel for Python 3.14, so word2vec and GloVe files are read without it.
"""

import codecs
import contextlib
import importlib
import re
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NamedTuple

import numpy as np
import smart_open

from keras_uncertainty.errors import KuzError
from keras_uncertainty.text.tokenizer import Tokenizer
from keras_uncertainty.text.vectors import WordVectors

#: Vector files list their words by frequency. This many are kept beyond the training words.
COMMON_WORDS = 50_000
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_LONGEST_LINE = 1 << 20
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
#: A "word" that ends like this has taken in a number, as its line has too many.
_ENDS_IN_FRACTION = re.compile(rb"\s-?\d\.\d{3}[-+\deE]*$")


class _Table(NamedTuple):
    """A file's words in its own order, a row for each, and a mapping from a word to its vector."""

    words: Sequence[str]
    rows: np.ndarray
    by_word: Any


def train(sentences: list[list[str]], seed: int) -> WordVectors:
    """Train skip-gram vectors. A single worker makes them repeatable."""
    model = _gensim("models", "--vectors word2vec").Word2Vec(
        sentences, vector_size=100, min_count=1, sg=1, epochs=10, workers=1, seed=seed
    )
    return WordVectors([], model.vector_size, lambda word: _get(model.wv, word))


def download(name: str) -> Path:
    """Fetch a model's vector file, without running the loader script that comes with it."""
    downloader = _gensim("downloader", f"--vectors {name}")
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return Path(downloader.load(name, return_path=True))
    except Exception as error:  # gensim raises plain `Exception` too.
        raise KuzError(
            f"Cannot download {name} through gensim ({error}). Check the name and the network, "
            "or use --vectors word2vec, which needs none."
        ) from error


def read(path: Path, tokenizer: Tokenizer) -> WordVectors:
    """Read a word2vec (text or binary), GloVe or fastText file, compressed or not."""
    try:
        table = _load(path)
    except KuzError:
        raise
    except (ValueError, TypeError, EOFError, OSError, NotImplementedError) as error:
        raise KuzError(
            f"{path} is not a whole word2vec, GloVe or fastText file ({type(error).__name__}). "
            "Save gensim's own models with save_word2vec_format."
        ) from error
    if not np.isfinite(table.rows.sum(dtype=np.float64)):
        raise KuzError(f"{path} has vectors with NaN or infinity. Train or download them again.")
    # A plain spelling stands for itself, or else for its most frequent variant ("Paris").
    spellings: dict[str, str] = {}
    for key in filter(None, table.words):
        tokens = tokenizer.split(key)
        if len(tokens) == 1 and (tokens[0] == key or tokens[0] not in spellings):
            spellings[tokens[0]] = key
    return WordVectors(
        list(spellings)[:COMMON_WORDS],
        table.rows.shape[1],
        lambda word: _get(table.by_word, spellings.get(word, word)),
    )


def _gensim(module: str, subject: str) -> ModuleType:
    try:
        return importlib.import_module(f"gensim.{module}")
    except ModuleNotFoundError as error:
        raise KuzError(
            f"{subject} needs gensim, which is installed only under Python 3.13 or earlier. Use "
            "one of those, or give --vectors minilm or a word2vec, GloVe or .vec file."
        ) from error


def _load(path: Path) -> _Table:
    with smart_open.open(str(path), "rb") as file:
        first = file.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
        if first.startswith(_FASTTEXT_MAGIC):
            fasttext = _gensim("models.fasttext", f"{path}, a fastText model,")
            vectors = fasttext.load_facebook_vectors(str(path))
            return _Table(vectors.index_to_key, vectors.vectors, vectors)
        lines = iter(partial(file.readline, _LONGEST_LINE), b"")
        header = re.fullmatch(rb"\s*(\d+)\s+(\d+)\s*", first)
        if not header:  # GloVe.
            size = _count_numbers(first)
            return _table(_text_entries(chain([first], lines), size, count=0), size)
        count, size = map(int, header.groups())
        second = next(lines, b"")
        # In a binary file, the first "line" is a word and then bytes that are not numbers.
        if _count_numbers(second) >= min(size, 2):
            return _table(_text_entries(chain([second], lines), size, count), size)
    with smart_open.open(str(path), "rb") as file:
        file.readline()
        return _table(_binary_entries(file, size, count), size)


def _count_numbers(line: bytes) -> int:
    """Return how many numbers end a line, after a word that may be a number or a space itself."""
    fields = line.split() if line[:1].isspace() else line.split()[1:]
    return len(list(takewhile(_NUMBER.fullmatch, reversed(fields))))


def _text_entries(lines: Iterable[bytes], size: int, count: int) -> Iterator[tuple[bytes, bytes]]:
    """Read at least `count` lines of a word, which may hold spaces, and `size` numbers."""
    read = 0
    for line in filter(bytes.strip, lines):
        fields = line.rsplit(None, size)
        word = b"" if len(fields) == size and line[:1].isspace() else fields.pop(0)
        if not size or len(fields) != size or _ENDS_IN_FRACTION.search(word):
            raise ValueError(f"not {size} numbers")
        read += 1
        yield word, array("f", map(float, fields)).tobytes()
    if read < max(count, 1):
        raise EOFError(f"fewer than {count} words")


def _binary_entries(file: IO[bytes], size: int, count: int) -> Iterator[tuple[bytes, bytes]]:
    """Read `count` entries: a word, a space, `size` floats and, in some files, a line break."""
    if not count or not 0 < 4 * size <= _LONGEST_LINE:
        raise ValueError(f"{count} words of {size} numbers")
    for _ in range(count):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b"") and len(word) < _LONGEST_LINE:
            word += byte
        row = file.read(4 * size)
        if byte != b" " or len(row) < 4 * size:
            raise EOFError(f"fewer than {count} words")
        yield bytes(word.lstrip(b"\n")), row


def _table(entries: Iterable[tuple[bytes, bytes]], size: int) -> _Table:
    """Collect words and the bytes of their float32 vectors. Of a repeated word, keep the first."""
    words: dict[str, None] = {}
    values = bytearray()
    for word, row in entries:
        # word2vec cuts long words by bytes. U+FFFD keeps such a word apart from every real one.
        if (key := word.decode(errors="replace")) not in words:
            words[key] = None
            values += row
    rows = np.frombuffer(values, np.float32).reshape(-1, size)
    return _Table(list(words), rows, dict(zip(words, rows, strict=True)))


def _get(vectors: Any, word: str) -> np.ndarray | None:
    return vectors[word] if word in vectors else None  # noqa: SIM401 (gensim's have no `get`)

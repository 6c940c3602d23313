"""Word vectors that gensim reads, downloads or trains."""

import codecs
import contextlib
import re
import sys
from array import array
from collections.abc import Iterable
from functools import partial
from itertools import chain, takewhile
from pathlib import Path

import gensim
import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.fasttext import load_facebook_vectors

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


def train(sentences: list[list[str]], seed: int) -> WordVectors:
    """Train skip-gram vectors. A single worker makes them repeatable."""
    model = Word2Vec(sentences, vector_size=100, min_count=1, sg=1, epochs=10, workers=1, seed=seed)
    return WordVectors([], model.vector_size, lambda word: _get(model.wv, word))


def download(name: str) -> Path:
    """Fetch a model's vector file, without running the loader script that comes with it."""
    import gensim.downloader

    try:
        with contextlib.redirect_stdout(sys.stderr):
            return Path(gensim.downloader.load(name, return_path=True))
    except Exception as error:  # gensim raises plain `Exception` too.
        raise KuzError(
            f"Cannot download {name} through gensim ({error}). Check the name and the network, "
            "or use --vectors word2vec, which needs none."
        ) from error


def read(path: Path, tokenizer: Tokenizer) -> WordVectors:
    """Read a word2vec (text or binary), GloVe or fastText file, compressed or not."""
    try:
        vectors = _load(path)
    except (ValueError, TypeError, EOFError, OSError, NotImplementedError) as error:
        raise KuzError(
            f"{path} is not a whole word2vec, GloVe or fastText file ({type(error).__name__}). "
            "Save gensim's own models with save_word2vec_format."
        ) from error
    if not np.isfinite(vectors.vectors.sum(dtype=np.float64)):
        raise KuzError(f"{path} has vectors with NaN or infinity. Train or download them again.")
    # A plain spelling stands for itself, or else for its most frequent variant ("Paris").
    spellings: dict[str, str] = {}
    for key in filter(None, vectors.index_to_key):
        tokens = tokenizer.split(key)
        if len(tokens) == 1 and (tokens[0] == key or tokens[0] not in spellings):
            spellings[tokens[0]] = key
    return WordVectors(
        list(spellings)[:COMMON_WORDS],
        vectors.vector_size,
        lambda word: _get(vectors, spellings.get(word, word)),
    )


def _load(path: Path) -> KeyedVectors:
    with gensim.utils.open(str(path), "rb") as file:
        first = file.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
        if first.startswith(_FASTTEXT_MAGIC):
            return load_facebook_vectors(str(path))
        lines = iter(partial(file.readline, _LONGEST_LINE), b"")
        header = re.fullmatch(rb"\s*(\d+)\s+(\d+)\s*", first)
        if not header:  # GloVe.
            return _read_text(chain([first], lines), _count_numbers(first), count=0)
        count, size = map(int, header.groups())
        second = next(lines, b"")
        # In a binary file, the first "line" is a word and then bytes that are not numbers.
        if _count_numbers(second) >= min(size, 2):
            return _read_text(chain([second], lines), size, count)
    # word2vec cuts long words by bytes. U+FFFD keeps such a word apart from every real one.
    return KeyedVectors.load_word2vec_format(str(path), binary=True, unicode_errors="replace")


def _count_numbers(line: bytes) -> int:
    """Return how many numbers end a line, after a word that may be a number or a space itself."""
    fields = line.split() if line[:1].isspace() else line.split()[1:]
    return len(list(takewhile(_NUMBER.fullmatch, reversed(fields))))


def _read_text(lines: Iterable[bytes], size: int, count: int) -> KeyedVectors:
    """Read at least `count` lines of a word and `size` numbers.

    gensim's own reader takes the first space for the word's end, but a word may hold spaces.
    """
    words: dict[str, None] = {}
    values, read = array("f"), 0
    for line in filter(bytes.strip, lines):
        fields = line.rsplit(None, size)
        word = b"" if len(fields) == size and line[:1].isspace() else fields.pop(0)
        if not size or len(fields) != size or _ENDS_IN_FRACTION.search(word):
            raise ValueError(f"not {size} numbers")
        read += 1
        if (key := word.decode(errors="replace")) not in words:
            words[key] = None
            values.extend(map(float, fields))
    if read < max(count, 1):
        raise EOFError(f"fewer than {count} words")
    vectors = KeyedVectors(size)
    vectors.index_to_key = list(words)
    vectors.key_to_index = {word: index for index, word in enumerate(words)}
    vectors.vectors = np.frombuffer(values, np.float32).reshape(-1, size)
    return vectors


def _get(vectors: KeyedVectors, word: str) -> np.ndarray | None:
    return vectors[word] if word in vectors else None  # noqa: SIM401 (it has no `get`)

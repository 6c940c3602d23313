"""The mapping from text to word ids and word vectors."""

import json
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np

from keras_uncertainty.errors import KuzError
from keras_uncertainty.text.tokenizer import Tokenizer
from keras_uncertainty.text.vectors import WordVectors, load_vectors

PADDING_ID = 0
UNKNOWN_ID = 1
#: Vectors are centred and scaled to this length, so that one recipe suits every source.
VECTOR_LENGTH = 4.0


class Vocabulary:
    """A tokeniser, word ids and word vectors.

    Attributes:
        words: The word of each id. The first two stand for padding and for an unknown word.
        index: The id of each word.
        tokenizer: Splits text into words.
        counts: How often each id occurs in the texts that `build` was given; else zeros.
    """

    def __init__(
        self,
        words: Sequence[str],
        vectors: np.ndarray | None = None,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        self.words = list(words)
        self.tokenizer = tokenizer or Tokenizer()
        self.counts = np.zeros(len(self.words), np.int64)
        self._vectors = vectors
        self.index = {word: index for index, word in enumerate(self.words)}

    @classmethod
    def build(
        cls, texts: Iterable[str], vectors: str | Path | WordVectors = "minilm", *, seed: int = 0
    ) -> Self:
        """Return the vocabulary of `texts` and of the vectors' own common words.

        Args:
            texts: The training sentences.
            vectors: `"minilm"`; `"word2vec"`, to train on `texts` with no network; a word2vec,
                GloVe or fastText file; or a name in gensim's downloader.
            seed: For word2vec, and for the random vectors of words that the source lacks.
        """
        texts, tokenizer = sentence_list(texts), Tokenizer()
        if not isinstance(vectors, WordVectors):
            vectors = load_vectors(vectors, texts, tokenizer, seed)
        words = list_words(texts, tokenizer, vectors.words)
        found = {i: v for i in range(2, len(words)) if (v := vectors.lookup(words[i])) is not None}
        table = np.random.default_rng(seed).standard_normal((len(words), vectors.dim), np.float32)
        if len(found) > 1:
            rows = np.stack(list(found.values()))
            table[list(found)] = rows - rows.mean(axis=0)
        table *= VECTOR_LENGTH / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-12)
        table[PADDING_ID] = 0
        vocabulary = cls(words, table, tokenizer)
        np.add.at(vocabulary.counts, [i for text in texts for i in vocabulary.ids(text)], 1)
        return vocabulary

    @property
    def vectors(self) -> np.ndarray:
        """The vector of each id, `(words, dim)`."""
        if self._vectors is None:
            raise KuzError("A stored vocabulary has no vectors. They are in its model's embedding.")
        return self._vectors

    def __len__(self) -> int:
        return len(self.words)

    def ids(self, text: str) -> list[int]:
        """Return the id of each token of one sentence."""
        return list(map(self.index.get, self.tokenizer.split(text), repeat(UNKNOWN_ID)))

    def encode(self, texts: Iterable[str]) -> np.ndarray:
        """Return int32 ids, `(sentences, time)`, padded with 0 to the longest sentence."""
        return pad([self.ids(text) for text in sentence_list(texts)])

    def embed(self, phrases: Iterable[str]) -> np.ndarray:
        """Return the mean word vector of each phrase, `(phrases, dim)`."""
        rows = [self.ids(phrase) or [UNKNOWN_ID] for phrase in sentence_list(phrases)]
        means = [self.vectors[row].mean(axis=0) for row in rows]
        return np.array(means, np.float32).reshape(len(rows), self.vectors.shape[1])

    def save(self, path: Path) -> None:
        """Write the words as a JSON list, whose indices are the ids."""
        path.write_text(json.dumps(self.words, ensure_ascii=False, indent=0), encoding="utf-8")

    @classmethod
    def load(cls, path: Path, tokenizer: Tokenizer | None = None) -> Self:
        """Read what `save` wrote."""
        return cls(json.loads(path.read_bytes()), tokenizer=tokenizer)


def list_words(texts: Iterable[str], tokenizer: Tokenizer, common: Iterable[str] = ()) -> list[str]:
    """Return the word of each id: two reserved ones, the common words, then those of `texts`."""
    seen = {word for text in texts for word in tokenizer.split(text)}
    # A lone surrogate is not printable, and could not be stored in a graph.
    return ["[PAD]", "[UNK]", *dict.fromkeys(filter(str.isprintable, [*common, *sorted(seen)]))]


def sentence_list(texts: Iterable[str]) -> list[str]:
    """Return `texts` as a list, refusing one bare string, which would be read letter by letter."""
    if isinstance(texts, str):
        raise KuzError("Expected a list of sentences, not one string. Put it in a list.")
    return list(texts)


def pad(rows: Sequence[Any], width: int = 1, dtype: type = np.int32) -> np.ndarray:
    """Return `rows` as one array, filled with zeros to the longest row and to at least `width`."""
    item = np.shape(rows[0])[1:] if rows else ()
    padded: np.ndarray = np.zeros((len(rows), max([width, *map(len, rows)]), *item), dtype)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded

"""The mapping from text to word ids and word vectors."""

import copy
import json
import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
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
#: In a cased vocabulary, "##ing" stands for every unknown word that ends in "ing".
ENDING_MARK = "##"
ENDING_LENGTH = 3
#: A cased vocabulary has at most this many words beyond the common ones, and capitalised forms.
_MOST_RARE_WORDS = 7_000
_MOST_CAPITALISED = 2_500
#: An ending gets an id if this many known words have it.
_LEAST_WORDS_AN_ENDING = 12
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class Vocabulary:
    """A tokeniser, word ids and word vectors.

    Under a cased tokeniser, a token has the id of the first of these that is in `words`: itself
    ("May"), its lower-case form ("MAY" is "may"), its ending ("##ing"), and the unknown word.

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
        cls,
        texts: Iterable[str],
        vectors: str | Path | WordVectors = "minilm",
        *,
        seed: int = 0,
        cased: bool = False,
    ) -> Self:
        """Return the vocabulary of `texts` and of the vectors' own common words.

        Args:
            texts: The training sentences.
            vectors: `"minilm"`; `"multilingual"`; `"word2vec"`, to train on `texts` with no
                network; a word2vec, GloVe or fastText file; or a name in gensim's downloader.
            seed: For word2vec, and for the random vectors of words that the source lacks.
            cased: Keep capitals and contractions, and give unknown words the id of their ending.
        """
        texts, tokenizer = sentence_list(texts), Tokenizer(cased=cased)
        if not isinstance(vectors, WordVectors):
            vectors = load_vectors(vectors, texts, Tokenizer(), seed)
        if cased:
            words = _list_cased_words(texts, tokenizer, vectors.words)
            found = _cased_vectors(words, vectors)
        else:
            words = list_words(texts, tokenizer, vectors.words)
            looked_up = enumerate(map(vectors.lookup, words[2:]), 2)
            found = {index: vector for index, vector in looked_up if vector is not None}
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
            raise KuzError(
                "A stored vocabulary has no vectors. They are in its model's embedding: call "
                'with_vectors(detector.keras_model.get_layer("words").get_weights()[0]).'
            )
        return self._vectors

    def with_vectors(self, vectors: np.ndarray) -> Self:
        """Return a copy with these vectors, `(words, dim)`, such as a trained model's."""
        if np.ndim(vectors) != 2 or len(vectors) != len(self):
            raise KuzError(f"The vectors are {np.shape(vectors)}. Give {len(self):,} rows.")
        other = copy.copy(self)
        other._vectors = np.asarray(vectors, np.float32)
        return other

    def __len__(self) -> int:
        return len(self.words)

    def ids(self, text: str) -> list[int]:
        """Return the id of each token of one sentence."""
        tokens, find = self.tokenizer.split(text), self.index.get
        if self.tokenizer.cased:
            return [find(token) or self.id_of(token) for token in tokens]
        return list(map(find, tokens, repeat(UNKNOWN_ID)))

    def id_of(self, token: str) -> int:
        """Return the id of one token."""
        if not self.tokenizer.cased:
            return self.index.get(token, UNKNOWN_ID)
        lower = lower_case(token)
        return self.index.get(token) or self.index.get(lower) or self._id_if_unknown(lower)

    def _id_if_unknown(self, word: str) -> int:
        return self.index.get(_ending(word), UNKNOWN_ID)

    @cached_property
    def ids_if_unknown(self) -> np.ndarray:
        """For each id, the one that its word would have if it were unknown. Padding stays."""
        ids = [self._id_if_unknown(lower_case(word)) for word in self.words[1:]]
        return np.array([PADDING_ID, *ids], np.int32)

    def unknown_rate(self, texts: Iterable[str]) -> float:
        """Return the share of the tokens that are not among the words."""
        ids = np.array([index for text in texts for index in self.ids(text)], int)
        return float((self.ids_if_unknown[ids] == ids).sum() / max(len(ids), 1))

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
    def load(cls, path: Path, tokenizer: Tokenizer | None = None) -> "Vocabulary":
        """Read what `save` wrote."""
        stored = json.loads(path.read_bytes())
        if isinstance(stored, list):
            return cls(stored, tokenizer=tokenizer)

        from keras_uncertainty.text.pieces import PieceVocabulary

        return PieceVocabulary(**stored, tokenizer=tokenizer)


def lower_case(token: str) -> str:
    """Lower A to Z alone, as the exported graph does. The tokeniser lowers other capitals."""
    return token.lower() if token.isascii() else token.translate(_ASCII_LOWER)


def _ending(word: str) -> str:
    return ENDING_MARK + word[-ENDING_LENGTH:]


def _list_cased_words(texts: list[str], tokenizer: Tokenizer, common: Sequence[str]) -> list[str]:
    """Return the reserved ids' names, the lower-case words, capitalised forms and endings."""
    tokens = Counter(token for text in texts for token in tokenizer.split(text))
    lowered: Counter[str] = Counter()
    for token, count in tokens.items():
        lowered[lower_case(token)] += count
    known = set(common)
    rare = [word for word, _ in lowered.most_common() if word not in known and word.isprintable()]
    words = dict.fromkeys([*filter(str.isprintable, common), *rare[:_MOST_RARE_WORDS]])
    capitalised = [
        token
        for token, _ in tokens.most_common()
        if token not in words and token == token.capitalize() and lower_case(token) in words
    ]
    endings = Counter(_ending(word) for word in words if len(word) > ENDING_LENGTH)
    usual = [ending for ending, count in endings.most_common() if count >= _LEAST_WORDS_AN_ENDING]
    return ["[PAD]", "[UNK]", *words, *capitalised[:_MOST_CAPITALISED], *usual]


def _cased_vectors(words: list[str], vectors: WordVectors) -> dict[int, np.ndarray]:
    """Return a vector by id: a contraction's is the mean of its parts, an ending's of its words."""
    found: dict[int, np.ndarray] = {}
    by_ending: dict[str, list[np.ndarray]] = {}
    for index, word in enumerate(map(lower_case, words[2:]), 2):
        if word.startswith(ENDING_MARK):
            parts = by_ending.get(word, [])
        else:
            spellings = filter(None, re.split("(')", word))
            parts = [part for part in map(vectors.lookup, spellings) if part is not None]
            by_ending.setdefault(_ending(word), []).extend(parts)
        if parts:
            found[index] = np.mean(parts, axis=0)
    return found


def list_words(texts: Iterable[str], tokenizer: Tokenizer, common: Iterable[str] = ()) -> list[str]:
    """Return the word of each id: two reserved ones, the common words, then those of `texts`."""
    seen = {word for text in texts for word in tokenizer.split(text)}
    # A lone surrogate is not printable, and could not be stored in a graph.
    return ["[PAD]", "[UNK]", *dict.fromkeys(filter(str.isprintable, [*common, *sorted(seen)]))]


def sentence_list(texts: Iterable[str]) -> list[str]:
    """Return `texts` as a list. Refuse one bare string, which would be read letter by letter."""
    if isinstance(texts, str):
        raise KuzError("Expected a list of sentences, not one string. Put it in a list.")
    if hasattr(texts, "columns"):  # It would give its columns' names.
        raise KuzError('Expected sentences, not a table. Pass one column, such as frame["text"].')
    return list(texts)


def pad(rows: Sequence[Any], width: int = 1, dtype: type = np.int32) -> np.ndarray:
    """Return `rows` as one array, filled with zeros to the longest row and to at least `width`."""
    item = np.shape(rows[0])[1:] if rows else ()
    padded: np.ndarray = np.zeros((len(rows), max([width, *map(len, rows)]), *item), dtype)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded

"""Sources of word vectors."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from keras_uncertainty.errors import KuzError
from keras_uncertainty.text.tokenizer import Tokenizer
from keras_uncertainty.text.unigram import UnigramPieces

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LONGEST_PIECE = 20
_GENSIM_PREFIXES = ("glove-", "word2vec-", "fasttext-", "conceptnet-")


@dataclass(frozen=True)
class WordVectors:
    """Vectors for words in their plain form.

    Attributes:
        words: Common words, which every vocabulary gets besides those of its own texts.
        dim: The length of a vector.
        lookup: Returns a word's vector, or `None` where the source has none.
    """

    words: Sequence[str]
    dim: int
    lookup: Callable[[str], np.ndarray | None]


def load_vectors(
    source: str | Path, texts: Sequence[str], tokenizer: Tokenizer, seed: int = 0
) -> WordVectors:
    """Return the vectors that `source` names.

    Args:
        source: `"minilm"`, for English; `"multilingual"`; `"word2vec"`, to train on `texts`; the
            path of a word2vec, GloVe or fastText file; or a name in gensim's downloader.
    """
    if source in ("minilm", MINILM):
        return _minilm(tokenizer)
    if source in ("multilingual", MULTILINGUAL):
        return _multilingual(texts, tokenizer)

    from keras_uncertainty.text import gensim_vectors

    if source == "word2vec":
        return gensim_vectors.train([tokenizer.split(text) for text in texts], seed)
    if Path(source).is_file():
        return gensim_vectors.read(Path(source), tokenizer)
    if str(source).startswith(_GENSIM_PREFIXES) and not Path(source).suffix:
        return gensim_vectors.read(gensim_vectors.download(str(source)), tokenizer)
    raise KuzError(
        f"No word vectors at {source}. Give minilm, multilingual, word2vec, a vector file, or a "
        "gensim name such as glove-wiki-gigaword-100."
    )


def _minilm(tokenizer: Tokenizer) -> WordVectors:
    """Return MiniLM's word-piece table, in which a word is the mean of its pieces."""
    ids, table = _pieces_and_table(MINILM)

    def lookup(word: str) -> np.ndarray | None:
        pieces = word_pieces(word, ids)
        return table[pieces].mean(axis=0) if pieces else None

    words = [word for word in ids if tokenizer.split(word) == [word]]
    return WordVectors(words, table.shape[1], lookup)


def _multilingual(texts: Sequence[str], tokenizer: Tokenizer) -> WordVectors:
    """Return the multilingual MiniLM's table likewise, with the words that resemble `texts`."""
    scored_pieces, table = _pieces_and_table(MULTILINGUAL)
    pieces = UnigramPieces(scored_pieces, tokenizer)

    def lookup(word: str) -> np.ndarray | None:
        ids = pieces.spell(word)
        return table[ids].mean(axis=0) if ids else None

    seen = {word for text in texts for word in tokenizer.split(text)}
    return WordVectors(pieces.words_like(seen), table.shape[1], lookup)


def word_pieces(word: str, ids: Mapping[str, int]) -> list[int]:
    """Return the ids of a word's WordPieces, longest first, or none if it cannot be spelled."""
    pieces: list[int] = []
    while word:
        mark = "##" if pieces else ""
        ends = range(min(len(word), LONGEST_PIECE), 0, -1)
        end = next((end for end in ends if mark + word[:end] in ids), None)
        if end is None:
            return []
        pieces.append(ids[mark + word[:end]])
        word = word[end:]
    return pieces


def _pieces_and_table(model: str) -> tuple[Any, np.ndarray]:
    """Return a Hugging Face model's pieces, as its tokeniser lists them, and their vectors."""
    import safetensors

    pieces = json.loads(Path(_hub_file(model, "tokenizer.json")).read_bytes())["model"]["vocab"]
    with safetensors.safe_open(_hub_file(model, "model.safetensors"), "numpy") as weights:
        return pieces, weights.get_tensor("embeddings.word_embeddings.weight")


def _hub_file(model: str, name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(model, name), str):
        return cached
    try:
        return hf_hub_download(model, name)
    except Exception as error:  # The hub's clients raise errors with no common base.
        which = "default" if model == MINILM else "multilingual"
        raise KuzError(
            f"Cannot download the {which} word vectors, {model} ({type(error).__name__}). "
            "Check the network, or use --vectors word2vec, which needs none."
        ) from error

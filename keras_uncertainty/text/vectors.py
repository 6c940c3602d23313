"""Sources of word vectors."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keras_uncertainty.errors import KuzError
from keras_uncertainty.text.tokenizer import Tokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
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
        source: `"minilm"`; `"word2vec"`, to train on `texts`; the path of a word2vec, GloVe or
            fastText file; or the name of a model in gensim's downloader.
    """
    if source == "minilm":
        return _minilm(tokenizer)

    from keras_uncertainty.text import gensim_vectors

    if source == "word2vec":
        return gensim_vectors.train([tokenizer.split(text) for text in texts], seed)
    if Path(source).is_file():
        return gensim_vectors.read(Path(source), tokenizer)
    if str(source).startswith(_GENSIM_PREFIXES) and not Path(source).suffix:
        return gensim_vectors.read(gensim_vectors.download(str(source)), tokenizer)
    raise KuzError(
        f"No word vectors at {source}. Give minilm, word2vec, a vector file, or a gensim name "
        "such as glove-wiki-gigaword-100."
    )


def _minilm(tokenizer: Tokenizer) -> WordVectors:
    """Return MiniLM's word-piece table, in which a word is the mean of its pieces."""
    import safetensors

    ids = json.loads(Path(_minilm_file("tokenizer.json")).read_bytes())["model"]["vocab"]
    with safetensors.safe_open(_minilm_file("model.safetensors"), "numpy") as weights:
        table = weights.get_tensor("embeddings.word_embeddings.weight")

    def lookup(word: str) -> np.ndarray | None:
        pieces = word_pieces(word, ids)
        return table[pieces].mean(axis=0) if pieces else None

    words = [word for word in ids if tokenizer.split(word) == [word]]
    return WordVectors(words, table.shape[1], lookup)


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


def _minilm_file(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(MINILM, name), str):
        return cached
    try:
        return hf_hub_download(MINILM, name)
    except Exception as error:  # The hub's clients raise errors with no common base.
        raise KuzError(
            f"Cannot download the default word vectors, {MINILM} ({type(error).__name__}). "
            "Check the network, or use --vectors word2vec, which needs none."
        ) from error

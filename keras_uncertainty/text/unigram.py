"""Spelling words with the pieces of a SentencePiece unigram model."""

import math
from collections.abc import Collection, Sequence

from keras_uncertainty.text.tokenizer import Tokenizer

_WORD_START = "▁"
#: A vocabulary gets this many of the model's whole words, which come from a hundred languages.
_COMMON_WORDS = 20_000
_LONGEST_PIECE = 20


class UnigramPieces:
    """A model's pieces under their plain forms, since our words have no accents or capitals.

    Where several pieces have one plain form, such as "▁podría" and "▁Podria", the likeliest
    stands for all.

    Args:
        scored_pieces: Each piece with its log probability, in the order of their ids.
    """

    def __init__(self, scored_pieces: Sequence[tuple[str, float]], tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._pieces: dict[str, tuple[float, int]] = {}
        for index, (piece, score) in enumerate(scored_pieces):
            plain = tokenizer.plain(piece)
            if score > self._pieces.get(plain, (-math.inf, 0))[0]:
                self._pieces[plain] = score, index

    def spell(self, word: str) -> list[int]:
        """Return the ids of the likeliest pieces that spell a word, or none if no pieces do."""
        text = _WORD_START + word
        # For each prefix that can be spelled: its best score, and the pieces that give it.
        best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
        for end in range(1, len(text) + 1):
            spellings = [
                (best[start][0] + piece[0], [*best[start][1], piece[1]])
                for start in range(max(end - _LONGEST_PIECE, 0), end)
                if start in best and (piece := self._pieces.get(text[start:end]))
            ]
            if spellings:
                best[end] = max(spellings)
        _, ids = best.get(len(text), (0.0, []))
        _, bare_mark = self._pieces.get(_WORD_START, (0.0, None))
        return [index for index in ids if index != bare_mark]

    def words_like(self, seen: Collection[str]) -> list[str]:
        """Return the whole words that are most like `seen`, and so are likely of its language.

        They are ranked by the share of their letter triples that `seen` has, then by frequency.
        """
        known = {triple for word in seen for triple in _triples(word)}
        ranks = {}
        for piece, (score, _) in self._pieces.items():
            word = piece[1:]
            if piece.startswith(_WORD_START) and self._tokenizer.split(word) == [word]:
                triples = _triples(word)
                if share := len(triples & known) / len(triples):
                    ranks[word] = (-share, -score)
        return sorted(ranks, key=ranks.__getitem__)[:_COMMON_WORDS]


def _triples(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[start : start + 3] for start in range(len(word))}

"""A transformer's vocabulary: our tokens, each cut into its checkpoint's word pieces."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from keras_uncertainty.text.tokenizer import Tokenizer
from keras_uncertainty.text.vectors import word_pieces
from keras_uncertainty.text.vocabulary import PADDING_ID, UNKNOWN_ID, Vocabulary, lower_case

#: The parts of a token that no piece reaches across, in BERT-type and RoBERTa-type checkpoints.
WORD_PIECE_PARTS = "'|[^']+"
BYTE_PAIR_PARTS = "'(?:s|t|re|ve|m|ll|d)|'|[0-9]+|[^'0-9]+"
#: A longer part is one unknown piece, as in BERT. That bounds the work that a token can cause.
LONGEST_PART = 100
_CACHED_TOKENS = 200_000


def byte_names() -> list[str]:
    """Return the character that stands for each byte in a RoBERTa-type checkpoint's pieces."""
    visible = {*range(33, 127), *range(161, 173), *range(174, 256)}
    substitutes = iter(range(256, 512))
    return [chr(byte if byte in visible else next(substitutes)) for byte in range(256)]


class PieceVocabulary(Vocabulary):
    """Gives an id for each word piece, from which a model can tell where each token starts.

    A token's first piece has its index in `words` as its id. Any other has that plus `len(words)`.

    Args:
        words: The names of padding and of the unknown piece, then the checkpoint's pieces.
        merges: For byte-pair encoding, its merges in order, each as two pieces and a space.
            Without any, tokens are cut by WordPiece.
        lower: Whether the checkpoint was trained on lower-case text.
    """

    def __init__(
        self,
        words: Sequence[str],
        merges: Sequence[str] = (),
        lower: bool = False,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        super().__init__(words, tokenizer=tokenizer or Tokenizer(cased=True))
        self.merges, self.lower = list(merges), lower
        self.parts_pattern = BYTE_PAIR_PARTS if merges else WORD_PIECE_PARTS
        self._ranks = {merge: rank for rank, merge in enumerate(merges)}
        self._byte_names = byte_names()
        self._cache: dict[tuple[str, bool], list[int]] = {}

    def ids(self, text: str) -> list[int]:
        """Return the id of each piece of one sentence."""
        if len(self._cache) > _CACHED_TOKENS:
            self._cache.clear()
        ids, previous_end = [], len(text)
        for token in self.tokenizer.tokenize(text):
            key = token.text, token.start > previous_end
            if (pieces := self._cache.get(key)) is None:
                pieces = self._cache[key] = self._token_ids(*key)
            ids += pieces
            previous_end = token.end
        return ids

    def _token_ids(self, token: str, after_space: bool) -> list[int]:
        ids: list[int] = []
        for part in re.findall(self.parts_pattern, lower_case(token) if self.lower else token):
            if len(part) > LONGEST_PART:
                ids.append(UNKNOWN_ID)
            elif self.merges:
                ids += self._byte_pairs(" " + part if after_space and not ids else part)
            else:
                ids += word_pieces(part, self.index) or [UNKNOWN_ID]
        return [ids[0], *(index + len(self) for index in ids[1:])]

    def _byte_pairs(self, part: str) -> list[int]:
        """Start from the bytes, and apply the earliest merge that fits until none does."""
        pieces = [self._byte_names[byte] for byte in part.encode(errors="replace")]
        while ranked := [
            (self._ranks[merge], place)
            for place, merge in enumerate(map(" ".join, pairwise(pieces)))
            if merge in self._ranks
        ]:
            _, place = min(ranked)
            pieces[place : place + 2] = [pieces[place] + pieces[place + 1]]
        return [self.index.get(piece, UNKNOWN_ID) for piece in pieces]

    @cached_property
    def ids_if_unknown(self) -> np.ndarray:
        ids = np.repeat(np.array([UNKNOWN_ID, UNKNOWN_ID + len(self)], np.int32), len(self))
        ids[PADDING_ID] = PADDING_ID
        return ids

    def save(self, path: Path) -> None:
        stored = {"words": self.words, "merges": self.merges, "lower": self.lower}
        path.write_text(json.dumps(stored, ensure_ascii=False, indent=0), encoding="utf-8")

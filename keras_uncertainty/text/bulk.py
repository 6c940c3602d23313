"""Word ids for many sentences at once, several times as fast as `Vocabulary.ids` gives them.

The time there goes into making a string of each token, and looking it up. Here the sentences are
one array of bytes, and a token is two 64-bit numbers. Whatever that cannot express goes the slow
way, so the ids are always the same.
"""

import re

import numpy as np

from keras_uncertainty.text.tokenizer import CONTRACTION_LETTERS
from keras_uncertainty.text.vocabulary import ENDING_LENGTH, ENDING_MARK, UNKNOWN_ID, Vocabulary

_KEY_BYTES = 16
_SLOT_BITS = 18
#: The arrays for this many sentences stay in the processor's cache.
_SENTENCES_AT_ONCE = 1024
#: Stands for an ASCII character whose plain form is not one ASCII character.
_UNUSUAL = b"\xff"
#: For each length of a token, the bytes of its key that it fills.
_MASKS = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * 255).view(np.uint64).T.copy()
_NOT_ASCII = re.compile("[^\0-\x7f]")


class BulkEncoder:
    """Maps sentences to their ids, end to end, and to how many each has."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, tokenizer = vocabulary, vocabulary.tokenizer
        plain = (tokenizer.characters.get(code, chr(code)).encode() for code in range(256))
        self._plain = b"".join(code if len(code) == 1 else _UNUSUAL for code in plain)
        # These can be replaced ahead of the ASCII characters, as that leaves them as they are.
        self._spellings = {
            chr(code): spelling
            for code, spelling in tokenizer.characters.items()
            if code > 127 and tokenizer.plain(spelling) == spelling
        }
        self._in_word = _byte_class(tokenizer.word_characters).tobytes()
        self._goes_on = _byte_class(CONTRACTION_LETTERS)
        self._is_s, self._spoils_s = _byte_class("sS"), _byte_class("A-Za-z0-9_")
        names = [_UNUSUAL, *map(str.encode, tokenizer.names)]
        self._unusual = re.compile(b"|".join(map(re.escape, names)))
        self._table = _WordTable(vocabulary.words)

    def __call__(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        starts = range(0, max(len(texts), 1), _SENTENCES_AT_ONCE)
        parts = [self._encode(texts[start : start + _SENTENCES_AT_ONCE]) for start in starts]
        ids, lengths = map(np.concatenate, zip(*parts, strict=True))
        return ids, lengths

    def _encode(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        is_ascii = np.fromiter(map(str.isascii, texts), bool, len(texts))
        spelled, unusual = texts.copy(), set()
        for index in np.flatnonzero(~is_ascii).tolist():
            spelled[index] = _NOT_ASCII.sub(self._spell, texts[index])
            if not spelled[index].isascii():
                spelled[index] = ""
                unusual.add(index)
        data = " ".join(["", *spelled, " " * _KEY_BYTES]).encode().translate(self._plain)
        starts, ends = self._tokens(data)
        edges = np.zeros(len(texts) + 1, np.intp)
        edges[1:] = (np.fromiter(map(len, spelled), np.intp, len(texts)) + 1).cumsum()
        ids, bounds = self._look_up(data, starts, ends), np.searchsorted(starts, edges)

        found = [match.start() for match in self._unusual.finditer(data)]
        unusual.update((np.searchsorted(edges, found) - 1).tolist())
        lengths, parts, done = np.diff(bounds), [], 0
        for index in sorted(unusual):
            own = np.array(self._vocabulary.ids(texts[index]), np.int32)
            parts += [ids[done : bounds[index]], own]
            lengths[index], done = len(own), bounds[index + 1]
        return np.concatenate([*parts, ids[done:]]), lengths

    def _spell(self, match: re.Match[str]) -> str:
        return self._spellings.get(match[0], match[0])

    def _tokens(self, data: bytes) -> tuple[np.ndarray, np.ndarray]:
        """Return where each token starts and ends. `data` has spaces at both ends."""
        codes = np.frombuffer(data, np.uint8)
        in_word = np.frombuffer(data.translate(self._in_word), bool)
        # Whether a token ends between each byte and the next.
        apart = ~(in_word[1:] & in_word[:-1])
        if self._vocabulary.tokenizer.cased:
            marks = np.flatnonzero(codes == ord("'"))
            before_s = marks[self._is_s[codes[marks + 1]] & ~self._spoils_s[codes[marks + 2]]]
            within = marks[in_word[marks - 1] & self._goes_on[codes[marks + 1]]]
            within = np.setdiff1d(within, before_s + 2, assume_unique=True)
            apart[before_s] = apart[within] = apart[within - 1] = False
            apart[before_s + 1] = True
        filled = codes != ord(" ")
        return np.flatnonzero(apart & filled[1:]) + 1, np.flatnonzero(apart & filled[:-1]) + 1

    def _look_up(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return what `Vocabulary.id_of` does for each token."""
        sizes = np.minimum(ends - starts, _KEY_BYTES)
        ids = self._table.find(*_keys(data, starts, sizes))
        missed = np.flatnonzero(ids == 0)
        too_long = missed[sizes[missed] == _KEY_BYTES]
        if self._vocabulary.tokenizer.cased:
            lower = data.lower()
            ids[missed] = self._table.find(*_keys(lower, starts[missed], sizes[missed]))
            missed = missed[ids[missed] == 0]
            kept = np.minimum(sizes[missed], ENDING_LENGTH)
            ending, nothing = _keys(lower, ends[missed] - kept, kept)
            mark = np.uint64(int.from_bytes(ENDING_MARK.encode(), "little"))
            ids[missed] = self._table.find(
                ending << np.uint64(8 * len(ENDING_MARK)) | mark, nothing
            )
        ids[missed] = np.maximum(ids[missed], UNKNOWN_ID)
        spans = zip(starts[too_long].tolist(), ends[too_long].tolist(), strict=True)
        ids[too_long] = [self._vocabulary.id_of(data[a:b].decode("latin-1")) for a, b in spans]
        return ids


class _WordTable:
    """A hash table from keys to ids, for the ASCII words that are shorter than a key."""

    def __init__(self, words: list[str]) -> None:
        spelled = np.array([word if word.isascii() else "" for word in words], f"S{_KEY_BYTES}")
        ids = np.flatnonzero(np.strings.str_len(spelled) % _KEY_BYTES).astype(np.int32)
        self._heads, self._tails = spelled.view(np.uint64).reshape(-1, 2).T.copy()
        hashes = _hash(self._heads[ids], self._tails[ids])
        # Where words share a slot, the first one has it. The others are found by a binary search.
        slots, firsts = np.unique(_slot(hashes), return_index=True)
        self._slots = np.zeros(1 << _SLOT_BITS, np.int32)
        self._slots[slots] = ids[firsts]
        others = np.delete(np.arange(len(ids)), firsts)
        others = others[np.argsort(hashes[others])]
        self._other_hashes, self._other_ids = hashes[others], np.append(ids[others], 0)

    def find(self, heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """Return the id of each key, or 0."""
        hashes = _hash(heads, tails)
        ids = self._slots.take(_slot(hashes))
        wrong = np.flatnonzero(self._differ(ids, heads, tails))
        others = self._other_ids[np.searchsorted(self._other_hashes, hashes[wrong])]
        ids[wrong] = np.where(self._differ(others, heads[wrong], tails[wrong]), 0, others)
        return ids

    def _differ(self, ids: np.ndarray, heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
        return (self._heads.take(ids) != heads) | (self._tails.take(ids) != tails)


def _keys(data: bytes, starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first eight bytes of each token and the next eight, filled up with zeros."""
    from_each_byte: np.ndarray = np.ndarray(len(data) - 7, np.uint64, data, strides=(1,))
    heads = from_each_byte[starts] & _MASKS[0].take(sizes)
    tails, longer = np.zeros_like(heads), np.flatnonzero(sizes > 8)
    tails[longer] = from_each_byte[starts[longer] + 8] & _MASKS[1].take(sizes[longer])
    return heads, tails


def _hash(heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
    return heads * np.uint64(0x9E3779B97F4A7C15) + tails * np.uint64(0xC2B2AE3D27D4EB4F)


def _slot(hashes: np.ndarray) -> np.ndarray:
    return (hashes >> np.uint64(64 - _SLOT_BITS)).view(np.int64)


def _byte_class(characters: str) -> np.ndarray:
    """Return whether each byte is in a regular expression's class of characters."""
    matches = re.compile(f"[{characters}]").match
    return np.array([bool(matches(chr(code))) for code in range(256)])

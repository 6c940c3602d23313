"""Word ids for many sentences at once, several times as fast as `Vocabulary.ids` gives them.

The time there goes into making a string of each token, and looking it up. Here the sentences are
one array of bytes, and a token is two 64-bit numbers. Whatever that cannot express goes the slow
way, so the ids are always the same.
"""

import re

import numpy as np

from keras_uncertainty.text.vocabulary import UNKNOWN_ID, Vocabulary

_KEY_BYTES = 16
_SLOT_BITS = 18
#: Stands for an ASCII character whose plain form is not one ASCII character.
_UNUSUAL = b"\xff"
#: For each length of a token, the bytes of its key that it fills.
_MASKS = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * 255).view(np.uint64).T.copy()


class BulkEncoder:
    """Maps sentences to their ids, end to end, and to how many each has."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, tokenizer = vocabulary, vocabulary.tokenizer
        plain = (tokenizer.characters.get(code, chr(code)).encode() for code in range(256))
        self._plain = b"".join(code if len(code) == 1 else _UNUSUAL for code in plain)
        in_word = re.compile(f"[{tokenizer.word_characters}]").match
        self._in_word = bytes(bool(in_word(chr(code))) for code in range(256))
        names = [_UNUSUAL, *map(str.encode, tokenizer.names)]
        self._unusual = re.compile(b"|".join(map(re.escape, names)))

        # A word that fills its key may be longer. Where words share a slot, the first one has it.
        words = np.array([w if w.isascii() else "" for w in vocabulary.words], f"S{_KEY_BYTES}")
        ids = np.flatnonzero(np.strings.str_len(words) % _KEY_BYTES).astype(np.int32)
        self._keys = words.view(np.uint64).reshape(-1, 2)
        slots, firsts = np.unique(_slots(*self._keys[ids].T), return_index=True)
        self._ids = np.zeros(1 << _SLOT_BITS, np.int32)
        self._ids[slots] = ids[firsts]

    def __call__(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        padded = " ".join(["", *texts, " " * _KEY_BYTES])
        data = padded.encode("ascii", "replace").translate(self._plain)
        starts, ends = self._tokens(data)
        edges = np.cumsum([0, *map(len, texts)]) + np.arange(len(texts) + 1)
        ids, bounds = self._look_up(data, starts, ends), np.searchsorted(starts, edges)

        found = [match.start() for match in self._unusual.finditer(data)]
        unusual = {index for index, text in enumerate(texts) if not text.isascii()}
        unusual.update((np.searchsorted(edges, found) - 1).tolist())
        lengths, parts, done = np.diff(bounds), [], 0
        for index in sorted(unusual):
            own = np.array(self._vocabulary.ids(texts[index]), np.int32)
            parts += [ids[done : bounds[index]], own]
            lengths[index], done = len(own), bounds[index + 1]
        return np.concatenate([*parts, ids[done:]]), lengths

    def _tokens(self, data: bytes) -> tuple[np.ndarray, np.ndarray]:
        """Return where each token starts and ends. `data` has a space at both ends."""
        in_word = np.frombuffer(data.translate(self._in_word), bool)
        filled = np.frombuffer(data, np.uint8) != ord(" ")
        apart = ~(in_word[1:] & in_word[:-1])
        return np.flatnonzero(apart & filled[1:]) + 1, np.flatnonzero(apart & filled[:-1]) + 1

    def _look_up(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        from_each_byte: np.ndarray = np.ndarray(len(data) - 7, np.uint64, data, strides=(1,))
        sizes = np.minimum(ends - starts, _KEY_BYTES)
        head = from_each_byte[starts] & _MASKS[0].take(sizes)
        tail = from_each_byte[starts + 8] & _MASKS[1].take(sizes)
        ids = self._ids.take(_slots(head, tail))
        keys = self._keys.take(ids, axis=0)
        missed = np.flatnonzero((keys[:, 0] != head) | (keys[:, 1] != tail))
        text, find = data.decode("latin-1"), self._vocabulary.index.get
        spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        ids[missed] = [find(text[start:end], UNKNOWN_ID) for start, end in spans]
        return ids


def _slots(head: np.ndarray, tail: np.ndarray) -> np.ndarray:
    """Return a multiplicative hash of each key."""
    mixed = head * np.uint64(0x9E3779B97F4A7C15) + tail * np.uint64(0xC2B2AE3D27D4EB4F)
    return (mixed >> np.uint64(64 - _SLOT_BITS)).view(np.int64)

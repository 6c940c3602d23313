"""The tokeniser's twin in core TensorFlow ops, so that a SavedModel can take raw text."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from keras_uncertainty.text.tokenizer import Tokenizer


class GraphTokens(NamedTuple):
    """The tokens' plain forms, and their `[start, end)` code points. Each is `(batch, None)`."""

    words: tf.RaggedTensor
    starts: tf.RaggedTensor
    ends: tf.RaggedTensor


class GraphTokenizer(tf.Module):
    """Splits strings exactly as `tokenizer.split` does. Invalid UTF-8 reads as U+FFFD."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__()
        self._pattern = tokenizer.pattern
        self._names = lookup_table(tokenizer.names, tf.string, default=" ")
        rows = {code: row for row, code in enumerate(tokenizer.characters)}
        self._rows = lookup_table(rows, tf.int32, default=-1)
        self._spellings = tuple(tokenizer.characters.values())

    def __call__(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Return the `(batch, None)` tokens of `(batch,)` strings."""
        return self.tokenize(texts).words

    def tokenize(self, texts: tf.Tensor) -> GraphTokens:
        """Return the tokens with their offsets, as `Tokenizer.tokenize` does."""
        plain, origins, sizes = self._plain(texts)
        encoded = tf.strings.unicode_encode(plain, "UTF-8")
        spaced = tf.strings.regex_replace(encoded, self._pattern, r"\0 ")
        places, tokens, _ = tf.raw_ops.StringSplit(input=spaced, delimiter=" ", skip_empty=True)
        names, sentences = self._names.lookup(tokens), places[:, 0]
        words = tf.RaggedTensor.from_value_rowids(
            tf.where(names == " ", tokens, names),
            sentences,
            nrows=tf.size(texts, tf.int64),
            validate=False,
        )

        # The tokens are the plain text's characters in order, less the spaces.
        filled = tf.where(plain.values != ord(" "))[:, 0]
        lengths = tf.strings.length(tokens, unit="UTF8_CHAR")
        first = tf.gather(filled, tf.cumsum(lengths, exclusive=True))
        last = tf.gather(filled, tf.cumsum(lengths) - 1)
        # A token reaches up to the next character that survives, so that it keeps its accents.
        following = tf.where(
            last + 1 < tf.gather(plain.row_limits(), sentences),
            tf.gather(tf.pad(origins, [(0, 1)]), last + 1),
            tf.gather(sizes, sentences),
        )
        starts, ends = (
            tf.gather(origins, first),
            tf.maximum(following, tf.gather(origins, last) + 1),
        )
        return GraphTokens(
            words, *(words.with_values(tf.cast(t, tf.int32)) for t in (starts, ends))
        )

    def _plain(self, texts: tf.Tensor) -> tuple[tf.RaggedTensor, tf.Tensor, tf.Tensor]:
        """Replace single characters, as `str.translate` does.

        Returns:
            The new code points; where each comes from in its text; and the texts' own lengths.
        """
        decoded = tf.strings.unicode_decode(texts, "UTF-8")
        codes = decoded.values
        # Each character picks a row of code points: its replacement's, or one that holds itself.
        table = tf.ragged.constant(
            [list(map(ord, spelling)) for spelling in self._spellings], tf.int32, ragged_rank=1
        )
        themselves = tf.range(tf.size(codes)) + len(self._spellings)
        rows = self._rows.lookup(codes)
        pieces = tf.gather(
            tf.concat([table, codes[:, tf.newaxis]], axis=0), tf.where(rows < 0, themselves, rows)
        )
        places = tf.ragged.range(decoded.row_lengths()).values
        origins = tf.gather(places, pieces.value_rowids())
        return decoded.with_values(pieces).merge_dims(1, 2), origins, decoded.row_lengths()


def lookup_table(
    entries: Mapping[Any, Any], key_dtype: tf.DType, default: int | str
) -> tf.lookup.StaticHashTable:
    """Return `entries` as a table whose values have the type of `default`."""
    entries = entries or {"" if key_dtype == tf.string else 0: default}  # It cannot be empty.
    values = tf.constant(list(entries.values()), tf.constant(default).dtype)
    initializer = tf.lookup.KeyValueTensorInitializer(tf.constant(list(entries), key_dtype), values)
    return tf.lookup.StaticHashTable(initializer, default)

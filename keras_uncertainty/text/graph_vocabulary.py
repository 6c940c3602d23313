"""The vocabularies' twins in core TensorFlow ops: from tokens to the ids that a model takes."""

import tensorflow as tf

from keras_uncertainty.text.graph_tokenizer import GraphTokens, lookup_table
from keras_uncertainty.text.pieces import LONGEST_PART, PieceVocabulary, byte_names
from keras_uncertainty.text.vectors import LONGEST_PIECE
from keras_uncertainty.text.vocabulary import ENDING_LENGTH, ENDING_MARK, UNKNOWN_ID, Vocabulary

_ABSENT = -1
_NO_MERGE = 1 << 30


class GraphVocabulary(tf.Module):
    """Gives the `(batch, None)` ids that `vocabulary.ids` does."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self._cased = vocabulary.tokenizer.cased
        self._ids = lookup_table(vocabulary.index, tf.string, default=_ABSENT)

    def __call__(self, tokens: GraphTokens) -> tf.RaggedTensor:
        words = tokens.words.values
        ids = self._ids.lookup(words)
        if self._cased:
            lower = tf.strings.lower(words)
            size = tf.strings.length(lower, unit="UTF8_CHAR")
            kept = tf.minimum(size, ENDING_LENGTH)
            ending = ENDING_MARK + tf.strings.substr(lower, size - kept, kept, unit="UTF8_CHAR")
            for spelling in (lower, ending):
                ids = tf.where(ids == _ABSENT, self._ids.lookup(spelling), ids)
        return tokens.words.with_values(tf.where(ids == _ABSENT, UNKNOWN_ID, ids))


class GraphPieces(tf.Module):
    """Gives the `(batch, None)` ids that a `PieceVocabulary` does."""

    def __init__(self, vocabulary: PieceVocabulary) -> None:
        super().__init__()
        self._size, self._lower = len(vocabulary), vocabulary.lower
        self._pattern, self._by_bytes = vocabulary.parts_pattern, bool(vocabulary.merges)
        self._ids = lookup_table(vocabulary.index, tf.string, default=_ABSENT)
        ranks = {merge: rank for rank, merge in enumerate(vocabulary.merges)}
        self._ranks = lookup_table(ranks, tf.string, default=_NO_MERGE)
        names = {bytes([byte]): name for byte, name in enumerate(byte_names())}
        self._byte_names = lookup_table(names, tf.string, default="")

    def __call__(self, tokens: GraphTokens) -> tf.RaggedTensor:
        words = tf.strings.lower(tokens.words.values) if self._lower else tokens.words.values
        spaced = tf.strings.regex_replace(words, self._pattern, r"\0 ")
        places, parts, _ = tf.raw_ops.StringSplit(input=spaced, delimiter=" ", skip_empty=True)
        token_of_part = places[:, 0]
        too_long = tf.strings.length(parts, unit="UTF8_CHAR") > LONGEST_PART
        parts = tf.where(too_long, ".", parts)  # One piece, which becomes the unknown one below.
        if self._by_bytes:
            sentences, ends = tokens.words.value_rowids(), tokens.ends.values
            after_space = (tokens.starts.values > _previous(ends)) & ~_changes(sentences)
            leads = tf.gather(after_space, token_of_part) & _changes(token_of_part) & ~too_long
            ids, part_of_piece = self._byte_pairs(tf.where(leads, " " + parts, parts))
        else:
            ids, part_of_piece = self._word_pieces(parts)
        ids = tf.where(tf.gather(too_long, part_of_piece) | (ids == _ABSENT), UNKNOWN_ID, ids)
        token_of_piece = tf.gather(token_of_part, part_of_piece)
        ids = tf.where(_changes(token_of_piece), ids, ids + self._size)
        sentence_of_piece = tf.gather(tokens.words.value_rowids(), token_of_piece)
        return tf.RaggedTensor.from_value_rowids(
            ids, sentence_of_piece, nrows=tokens.words.nrows(), validate=False
        )

    def _word_pieces(self, parts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each piece's id and part. Each round takes the longest piece off every part."""
        count, sizes = tf.size(parts), tf.range(1, LONGEST_PIECE + 1)
        rest, active = parts, tf.range(count)
        ids = owners = failed = tf.zeros([0], tf.int32)
        mark = tf.constant("")
        while tf.size(active) > 0:
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[
                    (t, tf.TensorShape([None])) for t in (rest, active, ids, owners, failed)
                ]
            )
            left = tf.strings.length(rest, unit="UTF8_CHAR")
            starts = [
                tf.strings.substr(rest, 0, n, unit="UTF8_CHAR") for n in range(1, LONGEST_PIECE + 1)
            ]
            found = self._ids.lookup(mark + tf.stack(starts, axis=1))
            fits = (found != _ABSENT) & (sizes <= left[:, None])
            size = tf.reduce_max(tf.where(fits, sizes, 0), axis=1)
            piece = tf.reduce_max(tf.where(sizes == size[:, None], found, _ABSENT), axis=1)
            ids, owners = tf.concat([ids, piece], 0), tf.concat([owners, active], 0)
            failed = tf.concat([failed, tf.boolean_mask(active, size == 0)], 0)
            goes_on = (size > 0) & (size < left)
            rest = tf.strings.substr(rest, size, left, unit="UTF8_CHAR")
            rest, active = tf.boolean_mask(rest, goes_on), tf.boolean_mask(active, goes_on)
            mark = tf.constant("##")
        # A part that cannot be spelled to its end is one unknown piece: the one that it failed at.
        has_failed = tf.math.unsorted_segment_sum(tf.ones_like(failed), failed, count) > 0
        kept = tf.where(~tf.gather(has_failed, owners) | (ids == _ABSENT))[:, 0]
        kept = tf.gather(kept, tf.argsort(tf.gather(owners, kept), stable=True))
        return tf.gather(ids, kept), tf.gather(owners, kept)

    def _byte_pairs(self, parts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return each piece's id and part. Each round makes one merge in every part."""
        split = tf.strings.bytes_split(parts)
        pieces = self._byte_names.lookup(split.values)
        owners, count = tf.cast(split.value_rowids(), tf.int32), tf.size(parts)
        has_merged = tf.constant(True)
        while has_merged:
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[(t, tf.TensorShape([None])) for t in (pieces, owners)]
            )
            # A merge joins a piece to the one before it.
            ranks = self._ranks.lookup(_previous(pieces) + " " + pieces)
            ranks = tf.where(_changes(owners), _NO_MERGE, ranks)
            least = tf.gather(tf.math.unsorted_segment_min(ranks, owners, count), owners)
            places = tf.range(tf.size(ranks))
            best = tf.where((ranks == least) & (ranks < _NO_MERGE), places, _NO_MERGE)
            joins = places == tf.gather(tf.math.unsorted_segment_min(best, owners, count), owners)
            is_joined_to = tf.roll(joins, -1, 0)
            pieces = tf.where(joins, _previous(pieces) + pieces, pieces)
            pieces, owners = (tf.boolean_mask(t, ~is_joined_to) for t in (pieces, owners))
            has_merged = tf.reduce_any(joins)
        return self._ids.lookup(pieces), owners


def graph_vocabulary(vocabulary: Vocabulary) -> GraphVocabulary | GraphPieces:
    if isinstance(vocabulary, PieceVocabulary):
        return GraphPieces(vocabulary)
    return GraphVocabulary(vocabulary)


def _previous(values: tf.Tensor) -> tf.Tensor:
    """Return the value before each. The first gets itself."""
    return tf.concat([values[:1], values[:-1]], 0)


def _changes(groups: tf.Tensor) -> tf.Tensor:
    """Return whether each entry is the first of its group."""
    return (groups != _previous(groups)) | (tf.range(tf.size(groups)) == 0)

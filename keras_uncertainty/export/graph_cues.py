"""`inference/cues.py` in TensorFlow ops, so that a SavedModel gives cues to any client."""

from collections.abc import Mapping

import tensorflow as tf

from keras_uncertainty.inference.cues import LIKELY, KindChoice


def graph_cues(
    text: tf.Tensor, outputs: Mapping[str, tf.Tensor], kinds: KindChoice
) -> dict[str, tf.Tensor]:
    """Return `cue_count`, `(batch,)`, and the cues' fields, each `(batch, most cues)` and padded.

    Args:
        text: The sentences.
        outputs: Those of the signature `explain`.
    """
    if "kind_probability" in outputs:
        inside, starts = outputs["kind_probability"], outputs["kind_start"]
    else:
        inside, starts = outputs["cue_probability"][..., None], outputs["cue_start"][..., None]
    is_in_cue = _tagged(inside, outputs["label"] > 0, kinds)
    # From here on the tokens come last, so that those of one cue lie side by side.
    is_in_cue, inside, starts = (tf.transpose(t, (0, 2, 1)) for t in (is_in_cue, inside, starts))
    follows = tf.pad(is_in_cue, [(0, 0), (0, 0), (1, 0)])[..., :-1]
    is_first = is_in_cue & (~follows | (starts >= LIKELY))

    places = tf.where(is_in_cue)
    cue_of_token = tf.cumsum(tf.cast(tf.gather_nd(is_first, places), tf.int32)) - 1
    sentence, kind, first = tf.unstack(tf.where(is_first), num=3, axis=1)
    count = tf.size(first)
    last = tf.math.unsorted_segment_max(places[:, 2], cue_of_token, count)
    probability = tf.math.unsorted_segment_max(tf.gather_nd(inside, places), cue_of_token, count)

    def at(name: str, tokens: tf.Tensor) -> tf.Tensor:
        return tf.gather_nd(outputs[name], tf.stack([sentence, tf.cast(tokens, tf.int64)], axis=1))

    def span(name: str, first: tf.Tensor, last: tf.Tensor) -> dict[str, tf.Tensor]:
        start, end = at("token_start", first), at("token_end", last)
        # Encoding it again makes bytes that are not UTF-8 the characters that the offsets count.
        whole = tf.gather(tf.strings.unicode_transcode(text, "UTF-8", "UTF-8"), sentence)
        words = tf.strings.substr(whole, start, end - start, unit="UTF8_CHAR")
        return {f"{name}_text": words, f"{name}_start": start, f"{name}_end": end}

    fields = span("cue", first, last) | {
        "cue_kind": tf.gather([name or "" for name in kinds.names], kind),
        "cue_probability": probability,
        "cue_is_counted": tf.gather(kinds.counted, kind),
    }
    if "scope_first" in outputs:
        scope_last = tf.maximum(tf.cast(at("scope_last", first), tf.int64), last)
        fields |= span("scope", at("scope_first", first), scope_last)

    order = tf.argsort(sentence * tf.shape(inside, tf.int64)[2] + first, stable=True)
    rows = tf.RaggedTensor.from_value_rowids(
        order, tf.gather(sentence, order), nrows=tf.size(text, tf.int64), validate=False
    )
    # TF Serving's JSON has no way to write a dimension of size 0.
    shape = [rows.nrows(), tf.maximum(tf.reduce_max(rows.row_lengths()), 1)]
    padded = {
        name: rows.with_values(tf.gather(values, order)).to_tensor(shape=shape)
        for name, values in fields.items()
    }
    return padded | {"cue_count": tf.cast(rows.row_lengths(), tf.int32)}


def _tagged(inside: tf.Tensor, flagged: tf.Tensor, kinds: KindChoice) -> tf.Tensor:
    """Return whether each token is in a cue of each kind, `(batch, time, kinds)`."""
    counted, bonus = tf.constant(kinds.counted), kinds.counted.astype("float32")
    likeliest = tf.reduce_max(inside * bonus, axis=(1, 2), keepdims=True)
    is_enough = (inside >= likeliest / 2) & (likeliest > 0) & flagged[:, None, None]
    passes = tf.where(counted, is_enough, (inside >= LIKELY) & kinds.shown)
    rank = (inside + bonus) * tf.cast(passes, tf.float32)
    winner = tf.argmax(rank[..., None, :] * kinds.rivals.astype("float32"), -1, tf.int32)
    return passes & (winner == tf.range(len(kinds.names)))

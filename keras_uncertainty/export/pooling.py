"""k-max pooling for inference, as k passes over whole tensors.

`top_k` works through one short row at a time, and would take most of an export's running time.
"""

import tensorflow as tf

from keras_uncertainty.layers._k_max import TIE_TOLERANCE

#: Beyond this k, the passes cost about as much as `top_k`.
MAX_PASSES = 8
_FAR = 1e30


def k_max_per_dim(inputs: tf.Tensor, mask: tf.Tensor, k: int) -> tf.Tensor:
    """Return what `KMaxPerDim(k)` does for finite inputs, ties included."""
    keep = tf.cast(mask, tf.float32)
    length, time = tf.reduce_sum(keep, 1, keepdims=True), tf.shape(keep)[1]
    steps = tf.expand_dims(tf.cast(tf.range(time), tf.float32), 1)
    rest = inputs - _FAR * tf.expand_dims(1 - keep, 2)
    values, places = [], []
    for rank in range(k):
        value = tf.reduce_max(rest, 1)
        smaller = tf.cast(
            rest < tf.expand_dims(value - TIE_TOLERANCE * tf.abs(value), 1), tf.float32
        )
        place = tf.reduce_min(steps + _FAR * smaller, 1)
        rest += tf.one_hot(tf.cast(place, tf.int32), time, -_FAR, 0.0, axis=1)
        # What a short sentence cannot fill is zero, and comes last.
        filled = tf.cast(length > rank, tf.float32)
        values.append(value * filled)
        places.append(place + _FAR * (1 - filled))
    return tf.stack(_in_order(values, places), axis=1)


def _in_order(values: list[tf.Tensor], places: list[tf.Tensor]) -> list[tf.Tensor]:
    """Sort the values by their places, elementwise, by insertion."""
    for newest in range(1, len(values)):
        for i in range(newest, 0, -1):
            swap = places[i] < places[i - 1]
            for row in (values, places):
                left, right = row[i - 1], row[i]
                row[i - 1], row[i] = tf.where(swap, right, left), tf.where(swap, left, right)
    return values

"""The builder of `cue_tagger`."""

import keras
import numpy as np

from keras_uncertainty import layers
from keras_uncertainty.text import Vocabulary
from keras_uncertainty.zoo.models.network import word_vectors
from keras_uncertainty.zoo.models.tagger_models import Tagger


def build_tagger(vocabulary: Vocabulary, spec: Tagger) -> keras.Model:
    """Return a model in which all that precedes the tagger depends on one word alone."""
    ids = keras.Input((None,), dtype="int32", name="ids")
    width = spec.members * spec.units
    words = keras.layers.SpatialDropout1D(spec.vector_dropout)(word_vectors(vocabulary)(ids))
    states = keras.layers.Dense(width, use_bias=False, name="projection")(words)
    states += _own_vectors(ids, vocabulary.counts, spec.tuned_words, width)

    real = keras.ops.not_equal(ids, 0)
    tagger = layers.CueTagger(
        spec.dilations,
        members=spec.members,
        domains=len(spec.domains) or 1,
        dropout=spec.dropout,
        name="tagger",
    )
    verdict = layers.CueVerdict(dtype="float32", name="cues")
    return keras.Model(ids, verdict(tagger(states, mask=real), mask=real)[0])


def _own_vectors(
    ids: keras.KerasTensor, counts: np.ndarray, words: int, width: int
) -> keras.KerasTensor:
    """Return a trained vector for each of the most frequent words, and one for all the rest.

    Training every word's vector would take most of each step, as Adam updates the whole table.
    """
    frequent = np.argsort(-counts, kind="stable")[:words]
    slots = np.zeros((len(counts), 1))
    slots[frequent, 0] = np.arange(len(frequent)) + 1
    find = keras.layers.Embedding(
        *slots.shape, weights=slots, trainable=False, dtype="float32", name="slots"
    )
    table = keras.layers.Embedding(len(frequent) + 1, width, "zeros", name="own_vectors")
    return table(keras.ops.cast(keras.ops.squeeze(find(ids), -1), "int32"))

"""The builder of `cue_tagger`."""

from typing import Any

import keras
import numpy as np

from keras_uncertainty import layers
from keras_uncertainty.layers._tagging import tagging_model
from keras_uncertainty.spans import HEDGE
from keras_uncertainty.tagger_weights import INITIAL_LOGIT, SCOPE_PARTS
from keras_uncertainty.text import Vocabulary
from keras_uncertainty.text.vocabulary import lower_case
from keras_uncertainty.zoo.models.network import word_vectors
from keras_uncertainty.zoo.models.tagger_models import POINTER_UNITS, Tagger

#: Scopes depend on the small words of grammar, and have too few examples to learn rarer ones.
_TUNED_FOR_SCOPES = 600


def build_tagger(vocabulary: Vocabulary, spec: Tagger) -> keras.Model:
    """Return a model in which all that precedes a tagger depends on one word alone.

    Cues and scopes have a network each. So a sentence without a cue pays nothing for scopes, and
    the few sentences that teach them can be shown more often.
    """
    ids = keras.Input((None,), dtype="int32", name="ids")
    real = keras.ops.not_equal(ids, 0)
    vectors = word_vectors(vocabulary)(ids)

    def tagger_input(prefix: str, width: int, tuned_words: int) -> keras.KerasTensor:
        dropped = keras.layers.SpatialDropout1D(spec.vector_dropout)(vectors)
        projected = keras.layers.Dense(width, use_bias=False, name=f"{prefix}projection")(dropped)
        return projected + _own_vectors(prefix, ids, vocabulary, tuned_words, width)

    words = tagger_input("", spec.members * spec.units, spec.tuned_words)
    options: dict[str, Any] = {"members": spec.members, "dropout": spec.dropout, "name": "tagger"}
    if spec.domains:
        tagger = layers.CueTagger(spec.dilations, domains=len(spec.domains), **options)
        verdict = layers.CueVerdict(dtype="float32", name="cues")
        return keras.Model(ids, verdict(tagger(words, mask=real), mask=real)[0])

    kinds = spec.kinds or (HEDGE,)
    tagger = layers.DilatedTagger(
        2 * len(kinds), spec.dilations, initial_score=INITIAL_LOGIT, **options
    )
    named = {"cue_scores": tagger(words, mask=real)}
    if spec.scopes:
        scope_tagger = layers.DilatedTagger(
            2 * SCOPE_PARTS * POINTER_UNITS,
            spec.scope_dilations,
            members=spec.scope_members,
            dropout=spec.dropout,
            name="scope_tagger",
        )
        words = tagger_input("scope_", spec.scope_members * spec.scope_units, _TUNED_FOR_SCOPES)
        named["scope_features"] = scope_tagger(words, mask=real)
    candidates = np.ones((len(vocabulary), len(kinds))) if spec.skip_words else None
    return tagging_model(ids, real, kinds, named, candidates)


def _own_vectors(
    prefix: str, ids: keras.KerasTensor, vocabulary: Vocabulary, words: int, width: int
) -> keras.KerasTensor:
    """Return the sum of two trained vectors: the word's, in any case, and one for its case.

    Only the most frequent words have their own, and the rest share one. Training every word's
    vector would take most of each step, as Adam updates the whole table.
    """
    lower = np.array(
        [vocabulary.index.get(lower_case(w), i) for i, w in enumerate(vocabulary.words)]
    )
    counts = np.bincount(lower, vocabulary.counts, len(lower))
    frequent = np.argsort(-counts, kind="stable")[:words]
    slot_of_word = np.zeros(len(lower))
    slot_of_word[frequent] = np.arange(len(frequent)) + 1
    is_capitalised = lower != np.arange(len(lower))
    slots = np.stack([slot_of_word[lower], len(frequent) + 1 + is_capitalised], axis=1)
    find = keras.layers.Embedding(
        *slots.shape, weights=slots, trainable=False, dtype="float32", name=f"{prefix}slots"
    )
    table = keras.layers.Embedding(len(frequent) + 3, width, "zeros", name=f"{prefix}own_vectors")
    return keras.ops.sum(table(keras.ops.cast(find(ids), "int32")), axis=2)

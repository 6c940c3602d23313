"""Finding the words that a trained tagger ever takes for cues, so that it can skip the others."""

from collections.abc import Sequence

import keras
import numpy as np

from keras_uncertainty.inference.declared import declared_tensors
from keras_uncertainty.layers._tagging import CANDIDATES
from keras_uncertainty.zoo.training.batches import padded_batches

#: A word is a candidate for a kind if its probability reaches the first of these somewhere, and
#: the second on average. The second keeps out "to" and "the", which are parts of a few long cues.
_LEAST_PEAK, _LEAST_MEAN = 0.1, 0.002


def allow_every_word(model: keras.Model) -> np.ndarray | None:
    """Open a model's table of candidates to all words. Return what it held, if there is one."""
    for table in (layer for layer in model.layers if layer.name == CANDIDATES):
        [before] = table.get_weights()
        table.set_weights([np.ones_like(before)])
        return before > 0
    return None


def choose_candidates(
    model: keras.Model, sentences: Sequence[Sequence[int]], keep: np.ndarray | None = None
) -> None:
    """Fill the open table from the model's own tags on its training sentences.

    Each word is also read alone, so that one that the sentences lack can still be a cue.

    Args:
        keep: The candidates that the model had before fine-tuning.
    """
    table = model.get_layer(CANDIDATES)
    tagger = keras.Model(model.input, declared_tensors(model)["kind_probability"])
    peak, total = np.zeros((2, table.input_dim, table.output_dim), np.float32)
    counts = np.zeros((table.input_dim, 1))
    alone = np.arange(table.input_dim, dtype=np.int32)[:, None]
    for ids in (alone, *(ids for _, ids in padded_batches(sentences))):
        probabilities = tagger.predict_on_batch(ids)
        np.maximum.at(peak, ids, probabilities)
        np.add.at(total, ids, probabilities)
        np.add.at(counts, ids, 1)
    chosen = (peak >= _LEAST_PEAK) & (total >= _LEAST_MEAN * counts)
    table.set_weights([(chosen if keep is None else chosen | keep).astype(np.float32)])

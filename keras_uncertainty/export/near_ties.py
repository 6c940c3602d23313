"""Finds the sentences on which k-max selection is at the mercy of rounding.

Values within `TIE_TOLERANCE` count as equal. Where the k-th and the next largest are about that
far apart, the last bit decides which is kept. The two lie at different places in the sentence, so
the output jumps, and no two ways of ordering the arithmetic can promise to agree.
"""

import keras
import numpy as np

from keras_uncertainty.layers._k_max import TIE_TOLERANCE, KMaxLayer

#: Two values tie nearly if they are this close, as a fraction of the largest in their column.
NEAR_TIE = 2 * TIE_TOLERANCE


def has_near_tie(model: keras.Model, ids: np.ndarray) -> bool:
    """Return whether a k-max layer meets a near tie in one unpadded sentence, `(1, time)`."""
    for layer in model.layers:
        if isinstance(layer, KMaxLayer) and ids.shape[1] > layer.k:
            # A layer ranks its weights if it is given any, or else its input.
            ranked = [x for x in keras.tree.flatten(layer.input) if x.dtype != "bool"][-1]
            values = np.sort(keras.Model(model.input, ranked)(ids)[0], axis=0)
            gaps = values[-layer.k] - values[-layer.k - 1]
            if (gaps <= NEAR_TIE * abs(values).max(axis=0)).any():
                return True
    return False

"""The end of every model that tags cues by kind: from its scores to its declared outputs."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from keras_uncertainty.layers._base import Tensor
from keras_uncertainty.layers.kind_verdict import KindVerdict
from keras_uncertainty.layers.named_outputs import NamedOutputs
from keras_uncertainty.tagger_weights import NO_CUE

#: The name of the table that says, for each word id and kind, whether the word can be such a cue.
CANDIDATES = "candidates"


def tagging_model(
    ids: Tensor,
    real: Tensor,
    kinds: Sequence[str],
    named: dict[str, Tensor],
    candidates: np.ndarray | None = None,
) -> keras.Model:
    """Return the model from `ids` to a probability, which declares `named` and the verdict's parts.

    Args:
        real: Boolean `(batch, time)`, false at padding.
        named: `cue_scores`, and perhaps `scope_features` and `attention`.
        candidates: The `CANDIDATES` table, `(ids, kinds)`. Other words get the probability 0.
    """
    scores = named["cue_scores"]
    if candidates is not None:
        table = keras.layers.Embedding(
            *candidates.shape,
            weights=candidates.astype(np.float32),
            trainable=False,
            dtype="float32",
            name=CANDIDATES,
        )
        allowed = ops.expand_dims(ops.concatenate([table(ids)] * 2, axis=-1), 2)
        scores = ops.where(allowed > 0.5, scores, NO_CUE)
    verdict = KindVerdict(dtype="float32", name="cues")(scores, mask=real)
    declare = NamedOutputs(kinds, dtype="float32", name="outputs")
    return keras.Model(ids, declare(verdict | named | {"token_mask": real}))

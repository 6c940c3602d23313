"""How a tagger learns where scopes start and end."""

import keras
import numpy as np
from keras import ops

from keras_uncertainty.layers._base import Tensor
from keras_uncertainty.layers.scope_pointer import edge_logits
from keras_uncertainty.zoo.training.targets import Targets

#: A sentence teaches at most this many scopes. Scoring every token as a cue would take far longer.
_MOST_SCOPES = 6


def scope_columns(targets: Targets) -> np.ndarray:
    """Return `(tokens, 4)`: 1; whether the token has a scope; and its first and last token."""
    columns = np.zeros((len(targets.marked), 4), np.int16)
    columns[:, 0] = 1
    for token, edges in targets.scopes.items():
        columns[token, 1:] = 1, *edges
    return columns


class ScopeLoss(keras.losses.Loss):
    """The cross-entropy of each scope's first and last token. It takes a `ScopePointer`'s input."""

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        has_scope = ops.pad(y_true[..., 1], [(0, 0), (0, _MOST_SCOPES)])
        weights, cues = ops.top_k(has_scope, _MOST_SCOPES)
        cues = ops.where(weights > 0, cues, 0)
        members, losses = y_pred.shape[2], []
        for member in range(members):
            sides = edge_logits(y_pred[:, :, member], y_true[..., 0] > 0, cues)
            for column, logits in enumerate(sides, 2):
                edges = ops.cast(ops.take_along_axis(y_true[..., column], cues, axis=1), "int32")
                chosen = ops.take_along_axis(logits, ops.expand_dims(edges, -1), axis=-1)[..., 0]
                losses.append(ops.sum(weights * (ops.logsumexp(logits, axis=-1) - chosen), axis=1))
        return sum(losses) / members

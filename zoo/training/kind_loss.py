"""How a tagger learns the cues of each kind, from whichever layers of labels a sentence has."""

import keras
import numpy as np
from keras import ops

from keras_uncertainty.layers._base import Tensor
from keras_uncertainty.tagger_weights import NO_CUE
from keras_uncertainty.zoo.training.targets import Targets

#: The columns that come before the four that each kind has.
_SHARED_COLUMNS = 5


def kind_columns(targets: Targets) -> np.ndarray:
    """Return what `KindLoss` needs to know of each token. Padding is all zeros."""
    tokens, kinds = targets.by_kind.inside.shape
    shared = (1, targets.label, targets.untyped is not None, *(targets.untyped or (0, 0)))
    by_kind = (targets.label_kinds, targets.known, *targets.by_kind)
    columns = np.empty((tokens, _SHARED_COLUMNS + len(by_kind) * kinds), np.float16)
    for index, column in enumerate(shared):
        columns[:, index] = column
    for index, block in enumerate(by_kind):
        start = _SHARED_COLUMNS + index * kinds
        columns[:, start : start + kinds] = block
    return columns


class KindLoss(keras.losses.Loss):
    """The cross-entropy of each token's two tags, of each kind's presence, and of the label.

    It takes the input of a `KindVerdict`. Each member has a loss of its own, as members that are
    trained on their mean learn to lean on each other, and gain nothing over one wide network.
    """

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        # All tensors here are (batch, time, members, kinds), with 1 for an axis that they lack.
        y_true = ops.expand_dims(y_true, 2)
        real, label, has_untyped, untyped, untyped_starts = ops.split(
            y_true[..., :_SHARED_COLUMNS], _SHARED_COLUMNS, axis=-1
        )
        label_kinds, known, inside, starts = ops.split(y_true[..., _SHARED_COLUMNS:], 4, axis=-1)
        inside_logits, start_logits = ops.split(y_pred, 2, axis=-1)
        inside_logits = ops.where(real > 0, inside_logits, NO_CUE)
        evidence = ops.logsumexp(inside_logits, axis=1, keepdims=True)
        labelled_logits = ops.where(label_kinds > 0, inside_logits, NO_CUE)
        label_logit = ops.logsumexp(
            ops.where(label_kinds[:, :1] > 0, evidence, NO_CUE), axis=-1, keepdims=True
        )

        # Where a cue's kind, or its place too, is unknown, the model's own best guess stands in.
        # Skipping those would leave only the certain sentences to teach the tags of their words.
        guessed_kind = untyped * ops.softmax(labelled_logits, axis=-1)
        guessed_place = ops.exp(ops.log_sigmoid(labelled_logits) - ops.log_sigmoid(label_logit))
        guess = ops.stop_gradient(ops.where(has_untyped > 0, guessed_kind, label * guessed_place))
        guessed = label_kinds * (1 - known)

        losses = (
            known * cross_entropy(inside, inside_logits),
            known * inside * cross_entropy(starts, start_logits),
            known[:, :1] * cross_entropy(ops.max(inside, axis=1, keepdims=True), evidence),
            guessed * cross_entropy(guess, inside_logits),
            guessed * untyped * cross_entropy(untyped_starts, start_logits),
            real[:, :1] * cross_entropy(label[:, :1], label_logit),
        )
        return ops.mean(sum(ops.sum(loss, axis=(1, 3)) for loss in losses), axis=-1)


def cross_entropy(target: Tensor, logit: Tensor) -> Tensor:
    return ops.softplus(logit) - target * logit

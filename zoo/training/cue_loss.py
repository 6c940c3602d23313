"""How a cue tagger learns from labels, cue spans and domains, whichever of them are known."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from keras_uncertainty.layers._base import Tensor
from keras_uncertainty.layers.cue_verdict import NO_CUE, token_mean
from keras_uncertainty.zoo.training.targets import Lesson

_DOMAIN_WEIGHT = 0.3


def cue_targets(lesson: Lesson, tokens: int, domains: Sequence[str]) -> np.ndarray:
    """Return what `CueLoss` needs to know of each token, `(tokens, 7)`. Padding is all zeros."""
    columns = (
        1,
        lesson.label,
        lesson.inside is not None,
        0 if lesson.inside is None else lesson.inside,
        0 if lesson.marked is None else lesson.marked,
        0 if lesson.starts is None else lesson.starts,
        domains.index(lesson.domain) + 1 if lesson.domain in domains else 0,
    )
    targets = np.empty((tokens, len(columns)), np.float32)
    for index, column in enumerate(columns):
        targets[:, index] = column
    return targets


class CueLoss(keras.losses.Loss):
    """The cross-entropy of the label, of each token's two tags and of the domain.

    It takes the input of a `CueVerdict`. Each member has a loss of its own, as members that are
    trained on their mean learn to lean on each other, and gain nothing over one wide network.
    """

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        real, label, known, inside, marked, starts, domain = ops.split(y_true, 7, axis=-1)
        inside_logits, start_logits, domain_logits = ops.split(y_pred, 3, axis=-1)

        # A sentence of a known domain trains that domain's head. Any other goes by the gate.
        domains = y_pred.shape[-1] // 3
        given = ops.one_hot(ops.cast(domain[:, :1], "int32"), domains + 1)[..., 1:]
        gate = token_mean(domain_logits, real[..., 0] > 0)
        log_gate = gate - ops.logsumexp(gate, axis=-1, keepdims=True)
        heads = ops.where(domain[:, :1, :, None] > 0, given, ops.exp(log_gate))
        inside_logits = ops.where(real > 0, ops.sum(inside_logits * heads, -1), NO_CUE)
        start_logits = ops.sum(start_logits * heads, -1)

        # Unknown spans are the model's own best guess, given the label. Skipping them would leave
        # only the certain sentences to teach the tags of their words.
        evidence = ops.logsumexp(inside_logits, axis=1, keepdims=True)
        guess = ops.exp(ops.log_sigmoid(inside_logits) - ops.log_sigmoid(evidence))
        inside = ops.where(known > 0, inside, label * ops.stop_gradient(guess))

        losses = (
            _cross_entropy(label[:, :1], evidence),
            _cross_entropy(inside, inside_logits),
            marked * _cross_entropy(starts, start_logits),
            -_DOMAIN_WEIGHT * ops.sum(given * log_gate, -1),
        )
        return ops.mean(sum(ops.sum(loss, axis=1) for loss in losses), axis=-1)


def _cross_entropy(target: Tensor, logit: Tensor) -> Tensor:
    return ops.softplus(logit) - target * logit

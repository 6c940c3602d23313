"""How a tagger with domains, or one of format 1, learns from labels, cue spans and domains."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from keras_uncertainty.layers._base import Tensor
from keras_uncertainty.layers.cue_verdict import token_mean
from keras_uncertainty.tagger_weights import NO_CUE
from keras_uncertainty.zoo.training.kind_loss import cross_entropy
from keras_uncertainty.zoo.training.targets import Targets

_DOMAIN_WEIGHT = 0.3


def domain_columns(targets: Targets, domains: Sequence[str]) -> np.ndarray:
    """Return what `DomainLoss` needs to know of each token, `(tokens, 6)`. Padding is all zeros."""
    columns = (
        1,
        targets.label,
        targets.untyped is not None,
        *(targets.untyped or (0, 0)),
        domains.index(targets.domain) + 1 if targets.domain in domains else 0,
    )
    table = np.empty((len(targets.marked), len(columns)), np.float32)
    for index, column in enumerate(columns):
        table[:, index] = column
    return table


class DomainLoss(keras.losses.Loss):
    """The cross-entropy of the label, of each token's two tags and of the domain.

    It takes the input of a `CueVerdict`. Each member has a loss of its own, as in `KindLoss`.
    """

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        real, label, known, spans, starts, domain = ops.split(y_true, 6, axis=-1)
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
        inside = ops.where(known > 0, spans, label * ops.stop_gradient(guess))

        losses = (
            cross_entropy(label[:, :1], evidence),
            cross_entropy(inside, inside_logits),
            spans * cross_entropy(starts, start_logits),
            -_DOMAIN_WEIGHT * ops.sum(given * log_gate, -1),
        )
        return ops.mean(sum(ops.sum(loss, axis=1) for loss in losses), axis=-1)

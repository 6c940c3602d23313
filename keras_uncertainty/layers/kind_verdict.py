"""From the cue scores of a sentence's tokens, for each kind of cue, to its probability."""

from typing import Any

import keras
from keras import ops

from keras_uncertainty.layers._base import Shape, Tensor, serializable
from keras_uncertainty.layers._masks import pad_time, resolve_mask
from keras_uncertainty.tagger_weights import LEAST_SENTENCE_LOGIT, NO_CUE


@serializable
class KindVerdict(keras.layers.Layer):
    """Calls a sentence uncertain if any of its tokens is a cue of a kind that counts.

        eₖ = log Σᵢ exp(sᵢₖ)        p = σ(a · log Σₖ nₖ·exp(eₖ) + b)

    s is the members' mean logit for "in a cue of kind k". Two weights are set, not trained:
    `counted` holds n, which is 1 for a kind that counts and else 0, and `calibration` holds a and
    b. At first every kind counts, a is 1 and b is 0. The sum over kinds is at least 1e-7.
    Padding gets the probability 0, and the mask ends here.

    Call arguments:
        inputs: `(batch, time, members, 2 * kinds)`: the logits of being in a cue of each kind, and
            then those of starting a new one.
        mask: Boolean `(batch, time)`; by default the mask that comes with `inputs`.

    Returns:
        A dict of
        `probability`, p, `(batch, 1)`;
        `kind_logit`, e, `(batch, kinds)`;
        `kind_probability` and `kind_start`, the sigmoids of the logits, `(batch, time, kinds)`;
        `cue_probability` and `cue_start`, the same for the likeliest kind that counts,
        `(batch, time)`.

    Example:
        >>> found = KindVerdict()(ops.zeros((1, 2, 1, 4)))
        >>> round(float(found["probability"][0, 0]), 2), tuple(found["kind_probability"].shape)
        (0.8, (1, 2, 2))
    """

    def build(self, input_shape: Shape) -> None:
        if len(input_shape) != 4 or (input_shape[-1] or 1) % 2:
            raise ValueError(
                f"KindVerdict takes (batch, time, members, 2 * kinds), not {input_shape}."
            )
        kinds = (input_shape[-1] or 0) // 2
        self.counted = self.add_weight(
            name="counted", shape=(kinds,), initializer="ones", trainable=False
        )
        self.calibration = self.add_weight(
            name="calibration",
            shape=(2,),
            initializer=keras.initializers.Constant([1.0, 0.0]),
            trainable=False,
        )

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> dict[str, Tensor]:
        scores = ops.sum(inputs, axis=2) / inputs.shape[2]
        # The extra step is for sequences of length 0, which the back ends' kernels refuse.
        real = ops.expand_dims(pad_time(resolve_mask(scores, mask), 1), -1)
        inside, start = ops.split(ops.where(real, pad_time(scores, 1), NO_CUE), 2, axis=-1)
        counts = ops.cast(self.counted, inside.dtype) > 0

        evidence = ops.logsumexp(inside, axis=1)
        total = ops.logsumexp(ops.where(counts, evidence, NO_CUE), axis=1, keepdims=True)
        total = ops.maximum(total, LEAST_SENTENCE_LOGIT)
        counted_inside = ops.where(counts, inside, NO_CUE)
        likeliest = ops.max(counted_inside, axis=-1, keepdims=True)
        its_start = ops.max(ops.where(counted_inside >= likeliest, start, NO_CUE), axis=-1)
        return {
            "probability": ops.sigmoid(self.calibration[0] * total + self.calibration[1]),
            "kind_logit": evidence,
            "kind_probability": ops.sigmoid(inside[:, :-1]),
            "kind_start": ops.sigmoid(start[:, :-1]),
            "cue_probability": ops.sigmoid(ops.squeeze(likeliest, -1)[:, :-1]),
            "cue_start": ops.sigmoid(its_start[:, :-1]),
        }

    def compute_mask(self, inputs: Tensor, mask: Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> dict[str, Any]:
        batch, time, _, scores = input_shape
        kinds = (scores or 0) // 2
        return {
            "probability": (batch, 1),
            "kind_logit": (batch, kinds),
            "kind_probability": (batch, time, kinds),
            "kind_start": (batch, time, kinds),
            "cue_probability": (batch, time),
            "cue_start": (batch, time),
        }

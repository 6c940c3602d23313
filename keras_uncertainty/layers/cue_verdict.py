"""From the cue scores of a sentence's tokens to its probability."""

import keras
from keras import ops

from keras_uncertainty.layers._base import Shape, Tensor, serializable
from keras_uncertainty.layers._masks import pad_time, resolve_mask, zero_padding
from keras_uncertainty.tagger_weights import NO_CUE


@serializable
class CueVerdict(keras.layers.Layer):
    """Calls a sentence uncertain if any of its tokens is a cue.

        g = softmax(meanᵢ dᵢ)        cᵢ = g·sᵢ        p = σ(a · log Σᵢ exp(cᵢ) + b)

    s and d are the members' mean logits for "in a cue" and for the domain, so the sentence's
    likely domain decides which cue scores count. `calibration` holds a and b. They are not
    trained, and start as 1 and 0. Padding gets the probability 0, and the mask ends here.

    Call arguments:
        inputs: `(batch, time, members, 3 * domains)`, as `CueTagger` gives them.
        mask: Boolean `(batch, time)`; by default the mask that comes with `inputs`.

    Returns:
        The sentence's probability, `(batch, 1)`; each token's probability of being in a cue,
        `(batch, time)`; and that of starting a new one if it is, `(batch, time)`.

    Example:
        >>> probability, in_cue, starts = CueVerdict()(ops.zeros((1, 3, 1, 3)))
        >>> round(float(probability[0, 0]), 2), tuple(in_cue.shape)
        (0.75, (1, 3))
    """

    def build(self, input_shape: Shape) -> None:
        if len(input_shape) != 4 or (input_shape[-1] or 0) % 3:
            raise ValueError(
                f"CueVerdict takes (batch, time, members, 3 * domains), not {input_shape}."
            )
        self.calibration = self.add_weight(
            name="calibration",
            shape=(2,),
            initializer=keras.initializers.Constant([1.0, 0.0]),
            trainable=False,
        )

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        scores = zero_padding(ops.sum(inputs, axis=2) / inputs.shape[2], mask)
        # The extra step is for sequences of length 0, which the back ends' kernels refuse.
        real = pad_time(resolve_mask(scores, mask), 1)
        inside, start, domain = ops.split(pad_time(scores, 1), 3, axis=-1)
        gate = ops.softmax(token_mean(domain, real)) if domain.shape[-1] > 1 else 1.0
        inside, start = (ops.where(real, ops.sum(s * gate, -1), NO_CUE) for s in (inside, start))
        evidence = ops.logsumexp(inside, axis=1, keepdims=True)
        probability = ops.sigmoid(self.calibration[0] * evidence + self.calibration[1])
        return probability, ops.sigmoid(inside[:, :-1]), ops.sigmoid(start[:, :-1])

    def compute_mask(self, inputs: Tensor, mask: Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> tuple[Shape, Shape, Shape]:
        return (input_shape[0], 1), input_shape[:2], input_shape[:2]


def token_mean(values: Tensor, real: Tensor) -> Tensor:
    """Return the mean over axis 1, which stays, of the tokens that the mask `real` keeps."""
    weights = ops.cast(real, values.dtype)
    weights = weights / ops.maximum(ops.sum(weights, axis=1, keepdims=True), 1)
    while len(weights.shape) < len(values.shape):
        weights = ops.expand_dims(weights, -1)
    return ops.sum(values * weights, axis=1, keepdims=True)

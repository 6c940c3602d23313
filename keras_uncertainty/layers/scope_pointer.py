"""Finding where a cue's scope starts and ends."""

import keras
from keras import ops

from keras_uncertainty.layers._base import Shape, Tensor, serializable
from keras_uncertainty.layers._masks import resolve_mask
from keras_uncertainty.tagger_weights import BETWEEN_SCALE, NO_CUE, SCOPE_PARTS


@serializable
class ScopePointer(keras.layers.Layer):
    """Scores each token j as the first, and as the last, of the scope of a cue at each token i.

        f(i, j) = gᵢ · relu(aᵢ + kⱼ + ¼ Σₜ vₜ) / √units,    for the tokens t from i to j, without i

    A token's features are g, a, k and v for the scope's start, and then four more for its end.
    The sum tells what lies between the cue and the edge, such as a "but". The layer has no
    weights, so one pass over a sentence serves all its cues. f is the members' mean. A scope
    contains its cue, so a start after i, an end before i, and padding score far below the rest.

    Call arguments:
        inputs: `(batch, time, members, 8 * units)`, as a `DilatedTagger` gives them.
        mask: Boolean `(batch, time)`; by default the mask that comes with `inputs`.

    Returns:
        The logits of the first token and of the last, each `(batch, time, time)`, with i on
        axis 1. The mask ends here.

    Example:
        >>> first, last = ScopePointer()(ops.ones((2, 5, 1, 16)))
        >>> ops.convert_to_numpy(ops.argmax(last, axis=-1))[0].tolist()
        [4, 4, 4, 4, 4]
    """

    def build(self, input_shape: Shape) -> None:
        if len(input_shape) != 4 or (input_shape[-1] or 1) % (2 * SCOPE_PARTS):
            raise ValueError(
                f"ScopePointer takes (batch, time, members, 8 * units), not {input_shape}."
            )

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        real = resolve_mask(inputs[:, :, 0], mask)
        members = inputs.shape[2]
        found = [edge_logits(inputs[:, :, member], real) for member in range(members)]
        first, last = (sum(side[1:], side[0]) / members for side in zip(*found, strict=True))
        return first, last

    def compute_mask(self, inputs: Tensor, mask: Tensor | None = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> tuple[Shape, Shape]:
        batch, time = input_shape[:2]
        return (batch, time, time), (batch, time, time)


def edge_logits(features: Tensor, real: Tensor, cues: Tensor | None = None) -> list[Tensor]:
    """Return one member's logits for the first token and for the last, each `(batch, cues, time)`.

    Args:
        features: `(batch, time, 8 * units)`.
        real: Boolean `(batch, time)`.
        cues: The positions i to score, `(batch, cues)`; by default all.
    """
    features = ops.where(ops.expand_dims(real, -1), features, 0.0)
    positions = ops.cumsum(ops.cast(real, "int32"), axis=1)

    def at_cues(values: Tensor) -> Tensor:
        if cues is not None:
            values = ops.take_along_axis(values, ops.expand_dims(cues, -1), axis=1)
        return values

    cue_positions = at_cues(ops.expand_dims(positions, -1))
    edge_positions = ops.expand_dims(positions, 1)
    logits = []
    for is_end, side in enumerate(ops.split(features, 2, axis=-1)):
        gate, cue, edge, between = ops.split(side, SCOPE_PARTS, axis=-1)
        running = ops.cumsum(between, axis=1)
        # The sum from i to j is the difference of this at j and at i.
        passed = BETWEEN_SCALE * (running if is_end else between - running)
        hidden = ops.expand_dims(at_cues(cue - passed), 2) + ops.expand_dims(edge + passed, 1)
        scores = ops.sum(ops.relu(hidden) * ops.expand_dims(at_cues(gate), 2), axis=-1)
        in_order = edge_positions >= cue_positions if is_end else edge_positions <= cue_positions
        allowed = ops.logical_and(in_order, ops.expand_dims(real, 1))
        logits.append(ops.where(allowed, scores * gate.shape[-1] ** -0.5, NO_CUE))
    return logits

"""The one definition of a dilated tagger's weights, which Keras, NumPy and the exports share."""

from collections.abc import Sequence

#: Few tokens are cues, so an untrained tagger starts from that belief.
INITIAL_LOGIT = -4.0
#: The logit of a token that cannot be a cue. Its sigmoid is 0, and it fits in half precision.
NO_CUE = -1e4
#: A sentence's least logit, that of 1e-7. No calibration could lift one from `NO_CUE`.
LEAST_SENTENCE_LOGIT = -16.118
#: A token's scope features are for 2 sides, the start and the end, each in this many equal parts.
SCOPE_PARTS = 4
#: Scales a sum over the tokens between a cue and its scope's edge to about the size of one term.
BETWEEN_SCALE = 0.25


def weight_shapes(
    dilations: Sequence[int], members: int, units: int, outputs: int
) -> dict[str, tuple[int, int, int]]:
    """Return the name and the shape of each weight, in the order in which they are used.

    Each convolution has a kernel and a bias, and so has the head, which comes last. A
    convolution's rows are for the left neighbour, the token itself and the right neighbour.
    """
    sizes = [(3 * units, units)] * len(dilations) + [(units, outputs)]
    shapes = {}
    for index, (rows, columns) in enumerate(sizes):
        shapes[f"kernel_{index}"] = (members, rows, columns)
        shapes[f"bias_{index}"] = (members, 1, columns)
    return shapes

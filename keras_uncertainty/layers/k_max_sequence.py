"""Sequence-preserving attention by position."""

from keras_uncertainty.layers._base import Shape, Tensor, serializable
from keras_uncertainty.layers._k_max import KMaxLayer
from keras_uncertainty.layers._masks import resolve_mask


@serializable
class KMaxSequence(KMaxLayer):
    """Keeps the k vectors with the largest attention weights, in sentence order.

        a = [aⱼ | rank(αⱼ) ≤ k]

    Padding is never chosen. A sequence shorter than k is followed by zeros, so the output has a
    fixed size and no mask. Of values that differ only by rounding, the earlier is kept.

    Args:
        k: The number of positions to keep.

    Call arguments:
        inputs: `(batch, time, dim)`, usually an attention layer's weighted sequence.
        weights: `(batch, time)`.
        mask: Boolean `(batch, time)`; by default the mask that comes with `inputs`.

    Returns:
        `(batch, k, dim)`.

    Example:
        >>> from keras import ops
        >>> x, weights = ops.array([[[1.0], [2.0], [3.0]]]), ops.array([[0.3, 0.1, 0.6]])
        >>> ops.convert_to_numpy(KMaxSequence(k=2)(x, weights)).tolist()
        [[[1.0], [3.0]]]

    Reference:
        Adel & Schütze 2017, equation 11 ("per-pos").
    """

    def call(
        self,
        inputs: Tensor,
        weights: Tensor,
        mask: Tensor | None = None,
        inputs_mask: Tensor | None = None,
    ) -> Tensor:
        return self._heaviest(inputs, weights, resolve_mask(inputs, mask, inputs_mask))

    def compute_output_shape(self, inputs_shape: Shape) -> Shape:
        return (inputs_shape[0], self.k, inputs_shape[2])

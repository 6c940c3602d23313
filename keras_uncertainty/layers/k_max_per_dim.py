"""k-max pooling, which is also sequence-preserving attention by dimension."""

from keras import ops

from keras_uncertainty.layers._base import Shape, Tensor, serializable
from keras_uncertainty.layers._k_max import KMaxLayer
from keras_uncertainty.layers._masks import pad_time, resolve_mask


@serializable
class KMaxPerDim(KMaxLayer):
    """Keeps each dimension's k largest values, in sentence order.

        a[:, d] = [xⱼ[d] | rank(xⱼ[d]) ≤ k]

    Padding is never chosen. A sequence shorter than k is followed by zeros, so the output has a
    fixed size and no mask. Of values that differ only by rounding, the earlier is kept.

    Args:
        k: The number of values to keep in each dimension.

    Call arguments:
        inputs: `(batch, time, dim)`.
        mask: Boolean `(batch, time)`; by default the mask that comes with `inputs`.

    Returns:
        `(batch, k, dim)`.

    Example:
        >>> x = ops.array([[[1.0, 9.0], [5.0, 2.0], [7.0, 4.0]]])
        >>> ops.convert_to_numpy(KMaxPerDim(k=2)(x)).tolist()
        [[[5.0, 9.0], [7.0, 4.0]]]

    Reference:
        Kalchbrenner et al. 2014; Adel & Schütze 2017, section 3.3 ("per-dim").
    """

    def call(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        # One value has no order, so either of two equal ones gives the same output.
        chosen = self._positions(inputs, resolve_mask(inputs, mask), ties_matter=self.k > 1)
        positions = ops.transpose(chosen, (0, 2, 1))
        padded = pad_time(inputs, 1)
        batch, time, dim = ops.shape(padded)
        # One gather from the flat tensor is several times faster than `take_along_axis`.
        rows = positions + ops.reshape(ops.arange(batch) * time, (-1, 1, 1))
        return ops.take(ops.reshape(padded, (-1,)), rows * dim + ops.arange(dim), axis=0)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.k, input_shape[2])

"""Choosing the k largest of a padded sequence, in sentence order."""

from typing import Any

import keras
from keras import ops

from keras_uncertainty.layers._base import Tensor
from keras_uncertainty.layers._masks import pad_time, zero_padding

#: Values this close, as a fraction of their size, count as equal. A repeated word gets the same
#: weight each time but for rounding, which changes with the batch and the processor.
TIE_TOLERANCE = 1e-5


def _top_k(rows: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Return each row's k largest values and their positions. Ties go to the earlier one."""
    if keras.backend.backend() != "torch":
        return ops.top_k(rows, k)
    # PyTorch's `top_k` breaks ties in an order that changes with the amount of padding.
    positions = ops.argsort(-rows, axis=-1)[..., :k]
    return ops.take_along_axis(rows, positions, axis=-1), positions


def _level_ties(rows: Tensor, k: int) -> Tensor:
    """Set the values that all but equal their row's k-th largest to exactly that."""
    last = _top_k(rows, k)[0][..., k - 1 :]
    margin = TIE_TOLERANCE * ops.abs(ops.where(last == float("-inf"), 0.0, last))
    return ops.where(ops.logical_and(rows >= last - margin, rows <= last + margin), last, rows)


class KMaxLayer(keras.layers.Layer):
    """Base class of the layers that keep k of a sequence's positions."""

    def __init__(self, k: int = 3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if k < 1:
            raise ValueError(f"k must be at least 1, not {k}.")
        self.k = k

    def _positions(self, ranks: Tensor, mask: Tensor, *, ties_matter: bool = True) -> Tensor:
        """Return where the k largest of `(batch, time, n)` ranks are: `(batch, n, k)`, ascending.

        Places that a short sequence cannot fill come last, and hold the position `time`.
        """
        ranks = ops.where(ops.expand_dims(mask, -1), ops.stop_gradient(ranks), float("-inf"))
        rows = ops.transpose(ranks, (0, 2, 1))
        rows = ops.pad(rows, [(0, 0), (0, 0), (0, self.k)], constant_values=float("-inf"))
        largest, positions = _top_k(_level_ties(rows, self.k) if ties_matter else rows, self.k)
        positions = ops.where(largest == float("-inf"), ops.shape(mask)[1], positions)
        return ops.sort(ops.cast(positions, "int32"), axis=-1)

    def _heaviest(self, inputs: Tensor, weights: Tensor, mask: Tensor) -> Tensor:
        """Return the vectors with the k largest weights: `(batch, k, dim)`, then zeros."""
        positions = self._positions(ops.expand_dims(weights, -1), mask)
        padded = pad_time(zero_padding(inputs, mask), 1)
        batch, time, dim = ops.shape(padded)
        rows = ops.squeeze(positions, 1) + ops.expand_dims(ops.arange(batch) * time, 1)
        return ops.take(ops.reshape(padded, (-1, dim)), rows, axis=0)

    def compute_mask(self, inputs: Tensor, mask: Tensor | None = None) -> None:
        return None

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"k": self.k}

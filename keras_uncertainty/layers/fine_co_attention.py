"""Co-attention through a score for each pair of tokens."""

from typing import Any

import keras
from keras import ops

from keras_uncertainty.layers._base import Shape, Tensor, serializable
from keras_uncertainty.layers._masks import masked_max, resolve_mask, zero_padding
from keras_uncertainty.layers.core import AttentionCore


@serializable
class FineCoAttention(AttentionCore):
    """Weights each token of two sequences by its best match in the other.

        Eᵢⱼ = f(xᵢ, yⱼ)        c₁ = Σᵢ g(maxⱼ Eᵢⱼ)·xᵢ        c₂ = Σⱼ g(maxᵢ Eᵢⱼ)·yⱼ

    The cost grows with the product of the lengths. Opposite an empty sequence every token scores
    0. The masks end here.

    Args:
        compatibility: f, as in `Attention`, with `first` as the queries and `second` as the keys.
        distribution: g, as in `Attention`.

    Call arguments:
        first, second: `(batch, time, dim)`, each with its own length and size.
        first_mask, second_mask: Boolean `(batch, time)`; by default those that come with them.
        return_attention_scores: Whether to return the weights too.

    Returns:
        A pair of contexts, each `(batch, dim)`, and on request a pair of weights, each
        `(batch, time)`.

    Example:
        >>> question, answer = ops.ones((2, 5, 8)), ops.ones((2, 9, 4))
        >>> [tuple(context.shape) for context in FineCoAttention()(question, answer)]
        [(2, 8), (2, 4)]

    Reference:
        dos Santos et al. 2016, attentive pooling.
    """

    def __init__(
        self,
        *,
        compatibility: Any = "activated_general",
        distribution: Any = "softmax",
        **kwargs: Any,
    ) -> None:
        super().__init__(compatibility=compatibility, distribution=distribution, **kwargs)
        if self.heads is not None:
            raise ValueError("FineCoAttention has no heads. Use CoarseCoAttention for those.")

    def build(self, first_shape: Shape, second_shape: Shape) -> None:
        self._build_core(second_shape[-1], first_shape[-1])

    def call(
        self,
        first: Tensor,
        second: Tensor,
        first_mask: Tensor | None = None,
        second_mask: Tensor | None = None,
        return_attention_scores: bool = False,
    ) -> Any:
        first_mask, second_mask = resolve_mask(first, first_mask), resolve_mask(second, second_mask)
        first, second = zero_padding(first, first_mask), zero_padding(second, second_mask)
        pairs = self._score(second, second_mask, first)
        c1, w1 = self._pool(first, first_mask, pairs, second_mask)
        c2, w2 = self._pool(second, second_mask, ops.transpose(pairs, (0, 2, 1)), first_mask)
        return ((c1, c2), (w1, w2)) if return_attention_scores else (c1, c2)

    def _pool(
        self, sequence: Tensor, mask: Tensor, pairs: Tensor, other_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return a sequence's context and weights, from its `(batch, time, other_time)` scores."""
        others = ops.expand_dims(other_mask, 1)
        best = ops.where(ops.any(others, axis=-1, keepdims=True), masked_max(pairs, others), 0.0)
        weights = self._distribute(ops.transpose(best, (0, 2, 1)), mask)
        return ops.squeeze(ops.matmul(weights, sequence), 1), ops.squeeze(weights, 1)

    def compute_mask(self, inputs: Tensor, mask: Tensor | None = None) -> None:
        return None

    def compute_output_spec(
        self, first: Tensor, second: Tensor, return_attention_scores: bool = False, **_: Any
    ) -> Any:
        inputs, dtype = (first, second), self.compute_dtype
        contexts = tuple(keras.KerasTensor((x.shape[0], x.shape[2]), dtype) for x in inputs)
        weights = tuple(keras.KerasTensor((x.shape[0], x.shape[1]), dtype) for x in inputs)
        return (contexts, weights) if return_attention_scores else contexts

"""A small ensemble of convolutional taggers, in one layer."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_uncertainty.layers._base import Shape, Tensor, check_positive, serializable
from keras_uncertainty.layers._masks import resolve_mask, zero_padding
from keras_uncertainty.tagger_weights import weight_shapes


@serializable
class DilatedTagger(keras.layers.Layer):
    """Gives each token some scores, from residual convolutions that reach further at each layer.

        xᵢ ← xᵢ + relu(W·[xᵢ₋ᵣ; xᵢ; xᵢ₊ᵣ] + b)  for each dilation r        sᵢ = V·xᵢ + c

    The members of the ensemble share no weights: each reads its own equal part of the input's
    channels. x is 0 at padding and beyond the ends. `KindVerdict` reads the scores as cues, and
    `ScopePointer` as scopes.

    Args:
        outputs: The number of scores for each token.
        dilations: The distance to the two neighbours, for each layer.
        members: The size of the ensemble.
        dropout: The share of channels that a sentence loses before each layer, in training.
        initial_score: The value at which c starts.

    Call arguments:
        inputs: `(batch, time, members * units)`.
        mask: Boolean `(batch, time)`; by default the mask that comes with `inputs`.

    Returns:
        `(batch, time, members, outputs)`, with the mask of `inputs`.

    Example:
        >>> tuple(DilatedTagger(6, members=2)(ops.ones((4, 5, 16))).shape)
        (4, 5, 2, 6)
    """

    def __init__(
        self,
        outputs: int,
        dilations: Sequence[int] = (1, 2),
        *,
        members: int = 1,
        dropout: float = 0.0,
        initial_score: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_positive(dilations=min(dilations, default=0), members=members, outputs=outputs)
        self.outputs = outputs
        self.dilations = tuple(dilations)
        self.members = members
        self.dropout = dropout
        self.initial_score = initial_score
        self.seeds = keras.random.SeedGenerator() if dropout else None
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=3)

    def build(self, input_shape: Shape) -> None:
        self.units, rest = divmod(input_shape[-1] or 0, self.members)
        if rest:
            raise ValueError(f"{self.members} members cannot share {input_shape[-1]} channels.")
        shapes = weight_shapes(self.dilations, self.members, self.units, self.outputs)
        weights: list[keras.Variable] = []
        for name, shape in shapes.items():
            if name.startswith("kernel"):
                limit = shape[1] ** -0.5
                initializer = keras.initializers.RandomUniform(-limit, limit)
            else:
                is_head = len(weights) == len(shapes) - 1
                initializer = keras.initializers.Constant(self.initial_score if is_head else 0.0)
            weights.append(self.add_weight(name=name, shape=shape, initializer=initializer))
        pairs = [weights[index : index + 2] for index in range(0, len(weights), 2)]
        self.convolutions, self.head = pairs[:-1], pairs[-1]

    def call(self, inputs: Tensor, mask: Tensor | None = None, training: bool = False) -> Tensor:
        batch, time, _ = ops.shape(inputs)
        real = ops.reshape(ops.cast(resolve_mask(inputs, mask), inputs.dtype), (1, batch, time, 1))
        # With the members first, a layer of all of them is one batched matrix product.
        x = ops.reshape(zero_padding(inputs, mask), (batch, time, self.members, self.units))
        x = ops.transpose(x, (2, 0, 1, 3))

        def read(x: Tensor) -> Tensor:
            if not (training and self.dropout):
                return x * real
            ones = ops.ones((self.members, batch, 1, self.units), x.dtype)
            return x * real * keras.random.dropout(ones, self.dropout, seed=self.seeds)

        def affine(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
            rows = ops.reshape(x, (self.members, batch * time, kernel.shape[1]))
            shape = self.members, batch, time, kernel.shape[2]
            return ops.reshape(ops.matmul(rows, kernel) + bias, shape)

        for r, (kernel, bias) in zip(self.dilations, self.convolutions, strict=True):
            centre = read(x)
            padded = ops.pad(centre, [(0, 0), (0, 0), (r, r), (0, 0)])
            window = ops.concatenate([padded[:, :, : -2 * r], centre, padded[:, :, 2 * r :]], -1)
            x = x + ops.relu(affine(window, kernel, bias))
        return ops.transpose(affine(read(x), *self.head), (1, 2, 0, 3))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:2], self.members, self.outputs)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "outputs": self.outputs,
            "dilations": list(self.dilations),
            "members": self.members,
            "dropout": self.dropout,
            "initial_score": self.initial_score,
        }

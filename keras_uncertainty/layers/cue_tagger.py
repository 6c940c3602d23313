"""A small ensemble of convolutional cue taggers, in one layer."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from keras_uncertainty.layers._base import Shape, Tensor, check_positive, serializable
from keras_uncertainty.layers._masks import resolve_mask, zero_padding

#: Few tokens are cues, so an untrained tagger starts from that belief.
INITIAL_LOGIT = -4.0


@serializable
class CueTagger(keras.layers.Layer):
    """Scores each token as a cue, for each member of an ensemble and each domain of text.

        xᵢ ← xᵢ + relu(W·[xᵢ₋ᵣ; xᵢ; xᵢ₊ᵣ] + b)  for each dilation r        sᵢ = V·xᵢ + c

    The members share no weights: each reads its own equal part of the input's channels. x is 0 at
    padding and beyond the ends. `CueVerdict` turns the scores into probabilities.

    Args:
        dilations: The distance to the two neighbours, for each layer.
        members: The size of the ensemble.
        domains: The kinds of text that have their own idea of a cue.
        dropout: The share of channels that a sentence loses before each layer, in training.

    Call arguments:
        inputs: `(batch, time, members * units)`.
        mask: Boolean `(batch, time)`; by default the mask that comes with `inputs`.

    Returns:
        Logits, `(batch, time, members, 3 * domains)`, with the mask of `inputs`. The three parts
        say that the token is in a cue, that it starts one, and that the text is of that domain.

    Example:
        >>> tuple(CueTagger(members=2)(ops.ones((4, 5, 16))).shape)
        (4, 5, 2, 3)
    """

    def __init__(
        self,
        dilations: Sequence[int] = (1, 2),
        *,
        members: int = 1,
        domains: int = 1,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_positive(dilations=min(dilations, default=0), members=members, domains=domains)
        self.dilations = tuple(dilations)
        self.members = members
        self.domains = domains
        self.dropout = dropout
        self.seeds = keras.random.SeedGenerator() if dropout else None
        self.supports_masking = True
        self.input_spec = keras.InputSpec(ndim=3)

    def build(self, input_shape: Shape) -> None:
        self.units, rest = divmod(input_shape[-1] or 0, self.members)
        if rest:
            raise ValueError(f"{self.members} members cannot share {input_shape[-1]} channels.")
        self.convolutions = [
            self._affine(f"convolution_{index}", 3 * self.units, self.units, 0.0)
            for index in range(len(self.dilations))
        ]
        self.head = self._affine("head", self.units, 3 * self.domains, INITIAL_LOGIT)

    def _affine(self, name: str, inputs: int, outputs: int, bias: float) -> list[keras.Variable]:
        limit = inputs**-0.5
        return [
            self.add_weight(
                name=f"{name}_kernel",
                shape=(self.members, inputs, outputs),
                initializer=keras.initializers.RandomUniform(-limit, limit),
            ),
            self.add_weight(
                name=f"{name}_bias",
                shape=(self.members, 1, outputs),
                initializer=keras.initializers.Constant(bias),
            ),
        ]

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
        return (*input_shape[:2], self.members, 3 * self.domains)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "dilations": list(self.dilations),
            "members": self.members,
            "domains": self.domains,
            "dropout": self.dropout,
        }

"""How a model that returns one probability declares what else it works out."""

from collections.abc import Sequence
from typing import Any

import keras

from keras_uncertainty.layers._base import Shape, Tensor, serializable


@serializable
class NamedOutputs(keras.layers.Layer):
    """Takes named tensors, and returns the one named `probability`.

    A model that ends in this layer still maps word ids to a probability, and trains with any loss
    on that. `Detector`, the exports and `kuz train` read the other tensors from the layer's input.
    docs/architecture.md lists the names that they know.

    Args:
        kinds: The names of the kinds of cue, in the order in which the tensors have them.

    Call arguments:
        inputs: A dict of tensors, of which `probability` is `(batch, 1)`.

    Example:
        >>> named = {"probability": ops.ones((2, 1)), "attention": ops.ones((2, 5))}
        >>> tuple(NamedOutputs()(named).shape)
        (2, 1)
    """

    def __init__(self, kinds: Sequence[str] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kinds = tuple(kinds)

    def build(self, inputs_shape: dict[str, Shape]) -> None:
        #: The tensors' names, in the order in which Keras lists them as the layer's `input`.
        self.names = tuple(sorted(inputs_shape))

    def call(self, inputs: dict[str, Tensor]) -> Tensor:
        return inputs["probability"]

    def compute_mask(self, inputs: dict[str, Tensor], previous_mask: Any = None) -> None:
        return None

    def compute_output_shape(self, inputs_shape: dict[str, Shape]) -> Shape:
        return inputs_shape["probability"]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"kinds": list(self.kinds)}

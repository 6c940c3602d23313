"""Attention whose source includes a lexicon of cue vectors."""

import base64
from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from keras_uncertainty.errors import check_choice
from keras_uncertainty.layers._base import Shape, Tensor, check_positive, serializable
from keras_uncertainty.layers._masks import masked_max, resolve_mask, zero_padding
from keras_uncertainty.layers._tanh_sum import literal_tanh_sum, separated_tanh_sum
from keras_uncertainty.layers.compatibility import unit_length
from keras_uncertainty.layers.internal_attention import InternalAttention

#: What a cosine is multiplied by before training, so that the softmax can single out a cue.
_FIRST_SCALE = 10.0


@serializable
class ExternalAttention(InternalAttention):
    """Reweights a sequence by comparing each vector with every cue of a lexicon.

        f(xᵢ) = Σⱼ Vᵀ tanh(U₁xᵢ + U₂cⱼ)        α = softmax(f(x))        aᵢ = αᵢ·xᵢ

    This is `InternalAttention` with Σⱼ tanh(U₁xᵢ + U₂cⱼ) as the keys and V as the query. It is
    called in the same way, returns the same shapes and treats masks alike.

    That sum hides which cue a token resembles. With `scoring="best_cue"` a token is scored by its
    nearest cue instead, times a trained scale s that starts at 10, plus an internal term:

        f(xᵢ) = s·maxⱼ cos(xᵢ, cⱼ) + Wᵀxᵢ

    No trained weight then belongs to a cue, so the lexicon can be replaced after training.

    Args:
        cue_vectors: `(cues, cue_dim)`, one fixed vector for each cue phrase.
        scoring: `"all_cues"` is the sum. `"best_cue"` needs cues of the inputs' size, and makes no
            use of `units`, `reduction`, `method` and the tolerances.
        cue_phrases: The phrase of each cue, which is stored so that a match can be named.
        units: The size of the hidden layer that compares a token with a cue.
        reduction: `"sum"` is the equation. `"mean"` divides by the number of cues, which keeps
            a large lexicon from saturating the softmax.
        method: `"separated"` sums a series that costs (tokens + cues) × units a term, with as
            many terms as `tolerance` needs, and goes cue by cue if the series is too slow to
            converge. `"literal"` builds the tokens × cues × units tensor; use it for second
            derivatives.
        tolerance: The most by which the series may miss any key's value, after the reduction.
        training_tolerance: The same in training steps, whose own noise is far larger.
        **kwargs: `compatibility`, `distribution`, `heads` and `disagreement`, as in
            `InternalAttention`.

    Call arguments:
        return_matches: With `"best_cue"`, return two more tensors after any weights, both
            `(batch, time)`: each token's cosine with its nearest cue, and that cue's index. At
            padding they are 0 and -1.

    Example:
        >>> layer = ExternalAttention(np.ones((30, 8)), units=16)
        >>> weighted, weights = layer(ops.ones((2, 5, 8)), return_attention_scores=True)
        >>> tuple(weighted.shape), tuple(weights.shape)
        ((2, 5, 8), (2, 5))
        >>> layer = ExternalAttention(np.eye(2), scoring="best_cue")
        >>> _, _, cue = layer(ops.array([[[0.1, 3.0], [2.0, 1.0]]]), return_matches=True)
        >>> ops.convert_to_numpy(cue).tolist()
        [[1, 0]]

    Reference:
        Adel & Schütze 2017, equations 8 and 9.
    """

    def __init__(
        self,
        cue_vectors: Tensor,
        units: int = 200,
        *,
        scoring: str = "all_cues",
        cue_phrases: Sequence[str] = (),
        reduction: str = "sum",
        method: str = "separated",
        tolerance: float = 1e-4,
        training_tolerance: float = 1e-2,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_choice("scoring", scoring, ("all_cues", "best_cue"))
        check_choice("reduction", reduction, ("sum", "mean"))
        check_choice("method", method, ("separated", "literal"))
        self._cues = np.array(ops.convert_to_numpy(cue_vectors), dtype="<f4", order="C")
        if self._cues.ndim != 2 or not self._cues.size or not np.isfinite(self._cues).all():
            raise ValueError(
                "cue_vectors must be a finite (cues, dim) matrix with at least one cue; "
                f"its shape is {self._cues.shape}."
            )
        check_positive(units=units, tolerance=tolerance, training_tolerance=training_tolerance)
        if len(cue_phrases) not in (0, len(self._cues)):
            raise ValueError(f"There are {len(self._cues)} cues, but {len(cue_phrases)} phrases.")
        self.scoring = scoring
        self.cue_phrases = tuple(cue_phrases)
        self.units = units
        self.reduction = reduction
        self.method = method
        self.tolerance = tolerance
        self.training_tolerance = training_tolerance

    def build(self, input_shape: Shape) -> None:
        self.cue_vectors = self.add_weight(
            name="cue_vectors",
            shape=self._cues.shape,
            initializer=lambda shape, dtype: ops.convert_to_tensor(self._cues, dtype),
            trainable=False,
            autocast=False,
        )
        if self.scoring == "best_cue":
            self._build_for_best_cue(input_shape[-1])
            return
        self.token_kernel = self.add_weight(
            name="token_kernel", shape=(input_shape[-1], self.units), autocast=False
        )
        self.cue_kernel = self.add_weight(
            name="cue_kernel", shape=(self._cues.shape[1], self.units), autocast=False
        )
        self._build_core(self.units)

    def _build_for_best_cue(self, dim: int | None) -> None:
        if dim != self._cues.shape[1]:
            raise ValueError(
                f"scoring='best_cue' compares inputs and cues as they are, but their sizes are "
                f"{dim} and {self._cues.shape[1]}. Attend to the word vectors themselves."
            )
        # The scale is 10·exp of this, so that it stays positive and weight decay draws it to 10.
        self.log_scale = self.add_weight(
            name="log_scale", shape=(), initializer="zeros", autocast=False
        )
        self._build_core(dim)

    def with_cues(self, cue_vectors: Tensor, cue_phrases: Sequence[str] = ()) -> Self:
        """Return a layer with this one's settings and trained weights, and another lexicon."""
        lexicon = {"cue_vectors": cue_vectors, "cue_phrases": cue_phrases}
        layer = super().from_config(self.get_config() | lexicon)
        if self.built:
            layer.build_from_config(self.get_build_config())
            for new, old in zip(layer.weights, self.weights, strict=True):
                if old is not self.cue_vectors:
                    new.assign(old)
        return layer

    def _cosines(self, inputs: Tensor) -> Tensor:
        """Return each token's cosine with each cue, `(batch, time, cues)`."""
        tokens = unit_length(ops.cast(inputs, self.variable_dtype))
        return ops.matmul(tokens, ops.transpose(unit_length(self.cue_vectors)))

    def match(self, inputs: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return each token's cosine with its nearest cue, and that cue's index."""
        if self.scoring != "best_cue":
            raise ValueError("Only scoring='best_cue' matches a token with one cue.")
        cosines = self._cosines(zero_padding(inputs, mask))
        _, best = ops.top_k(cosines, 1)  # Keras's `argmax` uses an op that TFLite lacks.
        cue = ops.where(resolve_mask(inputs, mask), ops.cast(ops.squeeze(best, -1), "int32"), -1)
        return ops.cast(_greatest(cosines), self.compute_dtype), cue

    def score(self, inputs: Tensor, mask: Tensor | None = None, training: bool = False) -> Tensor:
        scores = super().score(inputs, mask, training)
        if self.scoring == "all_cues":
            return scores
        similarity = _greatest(self._cosines(zero_padding(inputs, mask)))
        return scores + _FIRST_SCALE * ops.exp(self.log_scale) * ops.expand_dims(similarity, 1)

    def call(
        self,
        inputs: Tensor,
        mask: Tensor | None = None,
        return_attention_scores: bool = False,
        training: bool = False,
        return_matches: bool = False,
    ) -> Any:
        outputs = super().call(inputs, mask, return_attention_scores, training)
        if not return_matches:
            return outputs
        return *keras.tree.flatten(outputs), *self.match(inputs, mask)

    def compute_output_spec(
        self,
        inputs: Tensor,
        mask: Tensor | None = None,
        return_attention_scores: bool = False,
        training: bool = False,
        return_matches: bool = False,
    ) -> Any:
        outputs = super().compute_output_spec(inputs, mask, return_attention_scores)
        if not return_matches:
            return outputs
        matches = (keras.KerasTensor(inputs.shape[:2], t) for t in (self.compute_dtype, "int32"))
        return *keras.tree.flatten(outputs), *matches

    def _keys(self, inputs: Tensor, training: bool) -> Tensor:
        if self.scoring == "best_cue":
            return inputs
        batch, time, dim = ops.shape(inputs)
        tokens = ops.reshape(ops.cast(inputs, self.variable_dtype), (-1, dim))
        a = ops.matmul(tokens, self.token_kernel)
        b = ops.matmul(self.cue_vectors, self.cue_kernel)
        divisor = len(self._cues) if self.reduction == "mean" else 1
        if self.method == "literal":
            keys = literal_tanh_sum(a, b)
        else:
            tolerance = self.training_tolerance if training else self.tolerance
            keys = separated_tanh_sum(a, b, tolerance * divisor)
        return ops.reshape(keys / divisor, (batch, time, self.units))

    def get_config(self) -> dict[str, Any]:
        # The cues are an argument, so a layer made from the config alone must have them.
        cues = {"shape": self._cues.shape, "float32": base64.b64encode(self._cues.data).decode()}
        return super().get_config() | {
            "cue_vectors": cues,
            "scoring": self.scoring,
            "cue_phrases": list(self.cue_phrases),
            "units": self.units,
            "reduction": self.reduction,
            "method": self.method,
            "tolerance": self.tolerance,
            "training_tolerance": self.training_tolerance,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        cues = config["cue_vectors"]
        vectors = np.frombuffer(base64.b64decode(cues["float32"]), "<f4").reshape(cues["shape"])
        return super().from_config(config | {"cue_vectors": vectors})


def _greatest(cosines: Tensor) -> Tensor:
    """Return the maximum over the cues, also for a batch of length 0."""
    return ops.squeeze(masked_max(cosines, ops.ones_like(cosines, dtype="bool")), -1)

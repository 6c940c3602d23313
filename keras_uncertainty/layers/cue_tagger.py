"""The tagger that has separate cue scores for each domain of text."""

from collections.abc import Sequence
from typing import Any

from keras_uncertainty.layers._base import check_positive, serializable
from keras_uncertainty.layers.dilated_tagger import DilatedTagger
from keras_uncertainty.tagger_weights import INITIAL_LOGIT


@serializable
class CueTagger(DilatedTagger):
    """A `DilatedTagger` that scores each token as a cue, without a kind, for each domain of text.

    `CueVerdict` turns the scores into probabilities.

    Args:
        dilations: The distance to the two neighbours, for each layer.
        members: The size of the ensemble.
        domains: The number of domains of text, each of which gets its own cue scores.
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
        check_positive(domains=domains)
        super().__init__(
            3 * domains,
            dilations,
            members=members,
            dropout=dropout,
            initial_score=INITIAL_LOGIT,
            **kwargs,
        )
        self.domains = domains

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        del config["outputs"], config["initial_score"]
        return config | {"domains": self.domains}

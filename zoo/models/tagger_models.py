"""The models that go beyond the paper: they tag the cues, and judge a sentence by its cues."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from keras_uncertainty.errors import KuzError, check_choice
from keras_uncertainty.text.vectors import MINILM
from keras_uncertainty.zoo.models.architecture import check_ranges
from keras_uncertainty.zoo.models.registry import ZooModel, add_model

#: The size of the hidden layer that compares a cue with each edge that its scope could have.
POINTER_UNITS = 16
TRANSFORMER_RECIPE = {
    "epochs": 2,
    "learning_rate": 1e-4,
    "warmup": 30,
    "word_dropout": 0.02,
    "clip_norm": 1.0,
}


@dataclass(frozen=True)
class Tagger:
    """The settings of `cue_tagger`. docs/models.md describes them."""

    units: int = 64
    dilations: tuple[int, ...] = (1, 2)
    members: int = 1
    domains: tuple[str, ...] = ()
    tuned_words: int = 3000
    dropout: float = 0.15
    vector_dropout: float = 0.3
    skip_words: bool = False
    kinds: tuple[str, ...] = ()
    scopes: bool = False
    scope_units: int = 48
    scope_dilations: tuple[int, ...] = (1, 2, 4, 8)
    scope_members: int = 2

    def __post_init__(self) -> None:
        check_ranges(self, ("units", "dilations", "members", "tuned_words"))
        check_ranges(self, ("scope_units", "scope_dilations", "scope_members"))
        if self.domains and (self.kinds or self.scopes or self.skip_words):
            raise KuzError("A tagger with domains has no kinds, scopes or skip_words. Choose one.")


@dataclass(frozen=True)
class Transformer:
    """The settings of `transformer`."""

    checkpoint: str = MINILM
    dropout: float = 0.1
    precision: str = "float32"
    kinds: tuple[str, ...] = ()
    scopes: bool = False
    classes: int = 2

    def __post_init__(self) -> None:
        check_ranges(self, ())
        if self.classes > 2 and (self.kinds or self.scopes):
            raise KuzError("With more than two classes it tags no cues. Set no kinds or scopes.")
        check_choice("precision", self.precision, ("float32", "mixed_bfloat16"))


def _tagger(vocabulary: Any, _cue_vectors: Any, **settings: Any) -> Any:
    spec = Tagger(**settings)

    from keras_uncertainty.zoo.models.tagger_network import build_tagger

    return build_tagger(vocabulary, spec)


def _transformer(vocabulary: Any, _cue_vectors: Any, **settings: Any) -> Any:
    spec = Transformer(**settings)

    from keras_uncertainty.zoo.models.transformer_network import build_transformer

    return build_transformer(vocabulary, spec)


def _pieces(settings: Mapping[str, Any]) -> Any:
    from keras_uncertainty.zoo.models.checkpoints import load_pieces

    return load_pieces(Transformer(**settings).checkpoint).vocabulary


add_model(
    ZooModel(
        "cue_tagger",
        "Dilated CNN that tags cues and finds their scopes, as the presets do.",
        _tagger,
        asdict(Tagger()),
        recipe={"epochs": 5, "learning_rate": 3e-3, "weight_decay": 0.1, "scope_passes": 3},
        tags_kinds=True,
    )
)
add_model(
    ZooModel(
        "transformer",
        "A BERT- or RoBERTa-type model, with internal attention and a cue tagger on top.",
        _transformer,
        asdict(Transformer()),
        recipe=TRANSFORMER_RECIPE,
        tags_kinds=True,
        own_vocabulary=_pieces,
    )
)

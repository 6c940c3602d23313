"""The models that go beyond the paper: they tag the cues, and judge a sentence by its cues."""

from dataclasses import asdict, dataclass
from typing import Any

from keras_uncertainty.text.vectors import MINILM
from keras_uncertainty.zoo.models.architecture import check_ranges
from keras_uncertainty.zoo.models.registry import ZooModel, add_model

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

    def __post_init__(self) -> None:
        check_ranges(self, ("units", "dilations", "members", "tuned_words"))


@dataclass(frozen=True)
class Transformer:
    """The settings of `transformer`."""

    checkpoint: str = MINILM
    dropout: float = 0.1

    def __post_init__(self) -> None:
        check_ranges(self, ())


def _tagger(vocabulary: Any, _cue_vectors: Any, **settings: Any) -> Any:
    spec = Tagger(**settings)

    from keras_uncertainty.zoo.models.tagger_network import build_tagger

    return build_tagger(vocabulary, spec)


def _transformer(vocabulary: Any, _cue_vectors: Any, **settings: Any) -> Any:
    spec = Transformer(**settings)

    from keras_uncertainty.zoo.models.transformer_network import build_transformer

    return build_transformer(vocabulary, spec)


add_model(
    ZooModel(
        "cue_tagger",
        "Dilated CNN that tags the cues. The presets are of this kind.",
        _tagger,
        asdict(Tagger()),
        recipe={"epochs": 5, "learning_rate": 3e-3, "weight_decay": 0.1},
    )
)
add_model(
    ZooModel(
        "transformer",
        "A BERT-type model, with internal attention and a cue tagger on top.",
        _transformer,
        asdict(Transformer()),
        recipe=TRANSFORMER_RECIPE,
    )
)

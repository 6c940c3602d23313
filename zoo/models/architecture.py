"""The space of the paper's neural models: encoder × source × focus × selection."""

from collections.abc import Iterable
from dataclasses import dataclass

from keras_uncertainty.errors import KuzError, check_choice

_CHOICES = {
    "encoder": ("cnn", "rnn"),
    "source": (None, "internal", "external"),
    "focus": ("word", "hidden"),
    "selection": ("average", "kavg", "perdim", "perpos"),
    "activation": ("tanh", "relu"),
    "gru": ("standard", "paper"),
    "scoring": ("all_cues", "best_cue"),
    "reduction": ("mean", "sum"),
    "method": ("separated", "literal"),
}
_SIZES = (
    "k",
    "filters",
    "filter_widths",
    "pool_k",
    "rnn_units",
    "attention_units",
    "hidden_units",
    "heads",
)


@dataclass(frozen=True)
class Architecture:
    """One point in that space. Each field is a setting; docs/models.md describes them."""

    encoder: str = "cnn"
    source: str | None = None
    focus: str = "word"
    selection: str = "average"
    attention_only: bool = False
    k: int = 3

    filters: int = 200
    filter_widths: tuple[int, ...] = (3,)
    activation: str = "tanh"
    pool_k: int = 3
    rnn_units: int = 10
    gru: str = "standard"
    hidden_units: int = 200

    scoring: str = "all_cues"
    attention_units: int = 200
    reduction: str = "mean"
    method: str = "separated"
    compatibility: str = "dot"
    distribution: str = "softmax"
    heads: int = 1
    disagreement: float = 0.0

    dropout: float = 0.3
    vector_dropout: float = 0.3
    train_vectors: bool = False
    classes: int = 2

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                check_choice(name, value, map(str, choices))
        check_ranges(self, _SIZES)
        if self.disagreement < 0 or (self.disagreement and self.heads < 2):
            raise KuzError("disagreement compares heads. Give at least 0, and at least 2 heads.")
        if self.scoring == "best_cue" and (self.source, self.focus) != ("external", "word"):
            raise KuzError("best_cue compares words with cues. Set source=external, focus=word.")
        if self.attention_only and self.source is None:
            raise KuzError("attention_only needs attention. Set source to internal or external.")


def check_ranges(spec: object, sizes: Iterable[str]) -> None:
    """Refuse a size, or a list of sizes, below 1, one class alone, and a rate that is no rate."""
    for name in sizes:
        value = getattr(spec, name)
        if (least := min(value, default=0) if isinstance(value, tuple | list) else value) < 1:
            raise KuzError(f"{name} is {least}. Give at least 1.")
    if (classes := getattr(spec, "classes", 2)) < 2:
        raise KuzError(f"classes is {classes}. Give at least 2.")
    for name in ("dropout", "vector_dropout"):
        if not 0 <= (rate := getattr(spec, name, 0)) < 1:
            raise KuzError(f"{name} is {rate}. Give at least 0 and less than 1.")

"""Recipes: how a model is trained, and the settings of the model that go with that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from keras_uncertainty.errors import KuzError, check_choice

RECIPES = ("default", "paper")
#: A small corpus gets more epochs, up to `_MOST_EPOCHS`, until it has had this many batches.
_LEAST_BATCHES = 200
_MOST_EPOCHS = 30


@dataclass(frozen=True)
class Recipe:
    """The training settings, from which each recipe departs. docs/training.md describes them."""

    optimizer: str = "adam"
    learning_rate: float = 2e-3
    warmup: int = 0
    decay: bool = True
    batch_size: int = 32
    epochs: int = 7
    epoch_margin: float = 0.015
    l2: float = 0.0
    weight_decay: float = 0.0
    clip_norm: float = 0.0
    word_dropout: float = 0.05
    scope_passes: int = 0
    random_cues: bool = False
    supervision: float = 0.0
    attention_pretraining: int = 0
    attention_teacher: str | None = None

    def __post_init__(self) -> None:
        check_choice("optimizer", self.optimizer, ("adam", "adagrad", "rmsprop", "sgd"))
        for name in ("learning_rate", "batch_size", "epochs"):
            if not getattr(self, name) > 0:
                raise KuzError(f"{name} is {getattr(self, name)}. Give more than 0.")
        for name in (
            "warmup",
            "epoch_margin",
            "l2",
            "weight_decay",
            "clip_norm",
            "scope_passes",
            "supervision",
            "attention_pretraining",
        ):
            if not getattr(self, name) >= 0:
                raise KuzError(f"{name} is {getattr(self, name)}. Give at least 0.")
        if not 0 <= self.word_dropout < 1:
            raise KuzError(f"word_dropout is {self.word_dropout}. Give at least 0 and less than 1.")
        if self.attention_teacher and not self.supervises:
            raise KuzError("attention_teacher is unused. Set supervision or attention_pretraining.")

    @property
    def supervises(self) -> bool:
        """Whether the attention weights have a loss of their own."""
        return bool(self.supervision or self.attention_pretraining)


RECIPE_SETTINGS = tuple(field.name for field in fields(Recipe))


def recipe_settings(
    name: str, model: Mapping[str, Any], own: Mapping[str, Any], corpus: str, sentences: int
) -> dict[str, Any]:
    """Return the training and model settings in which a recipe departs from the defaults.

    Args:
        model: The model's settings.
        own: The model's own default recipe, if it has one.
    """
    check_choice("recipe", name, RECIPES)
    if own and name == "paper":
        raise KuzError("The paper has no recipe for this model. Leave out --recipe.")
    if own:
        return {**own, "epochs": default_epochs(sentences, own["epochs"])}
    return _paper(model, corpus) if name == "paper" else _default(model, corpus, sentences)


def _default(model: Mapping[str, Any], corpus: str, sentences: int) -> dict[str, Any]:
    if corpus in ("sst2", "sst5"):
        gentler = {"vector_dropout": 0.1, "word_dropout": 0.02}  # It has many times the examples.
        return {"epochs": 2, "batch_size": 128, "activation": "relu", "pool_k": 1, **gentler}
    if corpus == "wiki":  # Its labels are noisy, and its dev score gains nothing from the rest.
        return {"epochs": 4}
    if model.get("encoder") == "rnn":  # A GRU of ten units underfits with the CNN's settings.
        gentler = {"weight_decay": 0.1, "vector_dropout": 0.15, "dropout": 0.1}
        return {"epochs": default_epochs(sentences), "learning_rate": 6e-3, **gentler}
    return {"epochs": default_epochs(sentences), "weight_decay": 0.5, "pool_k": 1}


def default_epochs(sentences: int, least: int = Recipe.epochs) -> int:
    """Return the default recipe's epochs for a training set of this size."""
    epochs = math.ceil(_LEAST_BATCHES * Recipe.batch_size / sentences)
    return min(max(least, epochs), _MOST_EPOCHS)


def _paper(model: Mapping[str, Any], corpus: str) -> dict[str, Any]:
    """Appendix A.1, with the epochs and clipping of the authors' released code."""
    shared = {
        "decay": False,
        "batch_size": 10,
        "epoch_margin": 0.0,
        "l2": 1e-5,
        "word_dropout": 0.0,
        "dropout": 0.0,
        "vector_dropout": 0.0,
        "reduction": "sum",
        "gru": "paper",
    }
    if model.get("encoder") == "rnn":
        epochs = 8 if corpus == "wiki" else 10
        own = {"optimizer": "adagrad", "learning_rate": 0.1, "clip_norm": 1.0}
    else:
        epochs = 25 if model.get("attention_only") else 13 if corpus == "wiki" else 10
        own = {"optimizer": "sgd", "learning_rate": 0.03}
    return shared | own | {"epochs": epochs}

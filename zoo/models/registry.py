"""The zoo's one registry: a name for each model."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from keras_uncertainty.errors import KuzError, check_choice

if TYPE_CHECKING:
    import keras
    import numpy as np

    from keras_uncertainty import Detector
    from keras_uncertainty.text import Vocabulary

Factory = TypeVar("Factory", bound=Callable[..., Any])


@dataclass(frozen=True)
class ZooModel:
    """A registered model.

    Attributes:
        factory: For a Keras model, `(vocabulary, cue_vectors, **settings)` to the model; for a
            baseline, `(**settings)` to the baseline.
        defaults: Every setting, with its default.
        by_corpus: The defaults that differ for a named corpus.
        uses_cues: Whether, with these settings, it needs a cue lexicon.
        recipe: Its own default recipe, in place of the one for the paper's models.
        tags_kinds: Whether it takes the settings `kinds` and `scopes`, and a cased vocabulary.
        own_vocabulary: From its settings to its vocabulary, if it needs no word vectors.
        is_users: Whether it came through `register_model`, and so is checked before training.
        start: The trained model that it goes on from, whose vocabulary it keeps.
    """

    name: str
    summary: str
    factory: Callable[..., Any]
    defaults: Mapping[str, Any]
    uses_cues: Callable[[Mapping[str, Any]], bool] = lambda _: False
    by_corpus: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    neural: bool = True
    recipe: Mapping[str, Any] = field(default_factory=dict)
    tags_kinds: bool = False
    own_vocabulary: Callable[[Mapping[str, Any]], "Vocabulary"] | None = None
    is_users: bool = False
    start: "Detector | None" = None

    def settings(self, corpus: str | None, overrides: Mapping[str, Any]) -> dict[str, Any]:
        """Return every setting: the defaults, then the corpus's, then the overrides."""
        for name in overrides:
            check_choice("setting", name, self.defaults)
        return {**self.defaults, **self.by_corpus.get(corpus or "", {}), **overrides}


_MODELS: dict[str, ZooModel] = {}


def add_model(model: ZooModel) -> None:
    if model.name in _MODELS:
        raise KuzError(f"A model named {model.name!r} is registered already. Pick another name.")
    _MODELS[model.name] = model


def get_model(name: str) -> ZooModel:
    check_choice("model", name, _MODELS)
    return _MODELS[name]


def summary_of(function: Callable[..., Any]) -> str:
    return (inspect.getdoc(function) or "").partition("\n")[0]


def register_model(factory: Factory) -> Factory:
    """Add a model of your own to the zoo, under the name of the decorated function.

    The function takes a `Vocabulary`, and `cue_vectors` if it wants a lexicon. It returns a
    Keras model from word ids, `(batch, time)`, to a probability, `(batch, 1)`. Its other
    arguments, which need defaults, are the model's settings. If one of them is `classes`, it is
    given the number of classes where there are more than two, and returns `(batch, classes)` then.
    """
    parameters = inspect.signature(factory).parameters
    uses_cues = "cue_vectors" in parameters
    defaults = {
        name: parameter.default
        for name, parameter in parameters.items()
        if name != "cue_vectors" and parameter.default is not parameter.empty
    }

    def build(vocabulary: "Vocabulary", cue_vectors: Any, **settings: Any) -> "keras.Model":
        return factory(vocabulary, **settings | ({"cue_vectors": cue_vectors} if uses_cues else {}))

    name, summary = factory.__name__, summary_of(factory)
    add_model(ZooModel(name, summary, build, defaults, lambda _: uses_cues, is_users=True))
    return factory


def list_models() -> list[str]:
    """Return the names of the registered models."""
    return list(_MODELS)


def create_model(
    name: str,
    vocabulary: "Vocabulary",
    *,
    cue_vectors: "np.ndarray | None" = None,
    corpus: str | None = None,
    **settings: Any,
) -> "keras.Model":
    """Return a new, uncompiled Keras model from word ids to a probability.

    Args:
        name: One of `list_models()`.
        vocabulary: Gives the word ids and their vectors.
        cue_vectors: `(cues, dim)`, for the models with external attention.
        corpus: Take the sizes that the paper tuned for `"wiki"`, or those for `"sst2"`. The
            default is the sizes for bio.
        **settings: Any of the model's settings, such as `filters=200` or `classes=3`.
    """
    entry = get_model(name)
    if not entry.neural:
        raise KuzError(f"{name} is not a Keras model. Use train({name!r}, ...) for it.")
    model = entry.factory(vocabulary, cue_vectors, **entry.settings(corpus, settings))
    model.name = name
    return model

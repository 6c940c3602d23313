"""Any zoo model as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import Corpus, Example
from keras_uncertainty.model_folder import writing_model
from keras_uncertainty.text.vocabulary import sentence_list
from keras_uncertainty.zoo.models.registry import get_model
from keras_uncertainty.zoo.training.run import train

__all__ = ["ZooClassifier"]


class ZooClassifier(ClassifierMixin, BaseEstimator):
    """Takes sentences and their classes. Of two, the one that sorts last is class 1.

    With two, `predict` uses the threshold that `fit` chose on a dev split, which need not be 0.5.
    More than two need a model that is no tagger, such as `cnn`.

    Args:
        model: One of `list_models()`.
        settings: Any settings of the model or the recipe, such as `{"epochs": 3}`.
        recipe, vectors, cues, seed, refit: As in `train`.
    """

    def __init__(
        self,
        model: str = "cue_tagger",
        *,
        settings: Mapping[str, Any] | None = None,
        recipe: str = "default",
        vectors: str | Path = "minilm",
        cues: str | Path | Sequence[str] | None = None,
        seed: int = 0,
        refit: bool = True,
    ) -> None:
        self.model = model
        self.settings = settings
        self.recipe = recipe
        self.vectors = vectors
        self.cues = cues
        self.seed = seed
        self.refit = refit

    def fit(self, X: Iterable[str], y: ArrayLike) -> Self:
        texts, labels = _sentences(X), column_or_1d(y)
        check_consistent_length(texts, labels)
        classes, indices = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise KuzError(f"The zoo's models take at least two classes, not {len(classes)}.")
        examples = list(map(Example, texts, indices.tolist()))
        corpus = Corpus(examples, labels=tuple(map(str, classes)))
        arguments = self.get_params(deep=False)
        arguments |= arguments.pop("settings") or {}
        with TemporaryDirectory() as scratch:
            folder = train(data=corpus, out=Path(scratch, "model"), **arguments)
            # The folder's files are the state, so the classifier pickles as a model is stored.
            self._files = {path.name: path.read_bytes() for path in folder.iterdir()}
        self.classes_ = classes
        self.__dict__.pop("_detector", None)
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        probabilities = self._detector.predict_proba(_sentences(X)).astype(float)
        if len(self.classes_) > 2:
            return probabilities
        return np.column_stack([1 - probabilities, probabilities])

    def predict(self, X: Iterable[str]) -> np.ndarray:
        probabilities = self.predict_proba(X)
        if len(self.classes_) > 2:
            return self.classes_[probabilities.argmax(axis=1)]
        return self.classes_[(probabilities[:, 1] >= self._detector.threshold).astype(int)]

    def save(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write a model folder, for `kuz predict`, `kuz export` and `Detector.load`."""
        check_is_fitted(self)
        with writing_model(Path(folder), overwrite) as draft:
            for name, content in self._files.items():
                (draft / name).write_bytes(content)

    @cached_property
    def _detector(self) -> Detector:
        with TemporaryDirectory() as scratch:
            self.save(Path(scratch, "model"))
            return Detector.load(Path(scratch, "model"))

    def __getstate__(self) -> dict[str, Any]:
        return {name: v for name, v in super().__getstate__().items() if name != "_detector"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_class = "classes" in get_model(self.model).defaults
        return tags


def _sentences(texts: Any) -> list[str]:
    """Return the strings of a list, an array, or a table of one column."""
    sentences = sentence_list(column_or_1d(texts) if hasattr(texts, "ndim") else texts)
    if not all(isinstance(text, str) for text in sentences):
        raise KuzError("X must hold sentences, as strings. Give no vectors and no missing values.")
    return list(map(str, sentences))

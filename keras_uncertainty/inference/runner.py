"""What a `Detector` asks of a stored format, and the batching that the formats share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from keras_uncertainty.text import MAX_TOKENS, Vocabulary
from keras_uncertainty.text.vocabulary import pad

#: A batch holds at most this many tokens, padding included.
BATCH_TOKENS = 4096
TOKEN_OUTPUTS = ("attention", "cue_probability", "cue_start")
_CHARACTERS_A_TOKEN = 5
_SURROGATE = re.compile("[\ud800-\udfff]")


class Results(NamedTuple):
    """A model's outputs, with an entry for each sentence.

    Attributes:
        tokens: Those of `TOKEN_OUTPUTS` that the model has, if they were asked for. A sentence's
            entry has a value for each scored token, perhaps followed by padding.
    """

    probability: np.ndarray
    truncated: np.ndarray
    tokens: Mapping[str, Any]


class Runner(ABC):
    """Runs a model in one stored format."""

    @property
    def keras_model(self) -> Any:
        """The Keras network, where the format holds one."""
        return None

    @abstractmethod
    def run(self, texts: list[str], *, explain: bool) -> Results:
        """Score each sentence on its first `MAX_TOKENS` tokens."""


class IdRunner(Runner):
    """A runner whose model takes word ids."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    @abstractmethod
    def run_ids(self, ids: np.ndarray) -> Mapping[str, np.ndarray]:
        """Return `probability`, and any `TOKEN_OUTPUTS`, for `(batch, time)` ids."""

    def run(self, texts: list[str], *, explain: bool) -> Results:
        def run_batch(batch: list[list[int]]) -> dict[str, Any]:
            outputs = self.run_ids(id_batch(batch))
            return {**outputs, "truncated": [len(ids) > MAX_TOKENS for ids in batch]}

        sentences = list(map(self._vocabulary.ids, texts))
        batches = length_batches(list(map(len, sentences)))
        return _collect(run_batch, sentences, batches, explain)


class TextRunner(Runner):
    """A runner whose model has the tokeniser inside."""

    most_sentences = BATCH_TOKENS

    @abstractmethod
    def run_signature(self, name: str, texts: list[str]) -> Mapping[str, Any]:
        """Return the outputs of one of the SavedModel's signatures."""

    def run(self, texts: list[str], *, explain: bool) -> Results:
        # UTF-8 has no lone surrogates. A private-use character is an unknown word just as they are.
        texts = [text if text.isascii() else _SURROGATE.sub("\ue000", text) for text in texts]
        lengths = [len(text) // _CHARACTERS_A_TOKEN for text in texts]
        run_batch = partial(self.run_signature, "explain" if explain else "serving_default")
        return _collect(run_batch, texts, length_batches(lengths, self.most_sentences), explain)


def id_batch(sentences: list[list[int]]) -> np.ndarray:
    """Return the ids that are scored, padded to at least 2, as Keras warns of a softmax over 1."""
    return pad([ids[:MAX_TOKENS] for ids in sentences], width=2)


def _collect(
    run_batch: Callable[[list[Any]], Mapping[str, Any]],
    sentences: Sequence[Any],
    batches: Iterable[list[int]],
    explain: bool,
) -> Results:
    """Run the sentences batch by batch, and return the results in the sentences' order."""
    probability = np.zeros(len(sentences), np.float32)
    truncated = np.zeros(len(sentences), bool)
    tokens: dict[str, dict[int, np.ndarray]] = {}
    for batch in batches:
        outputs = run_batch([sentences[index] for index in batch])
        probability[batch], truncated[batch] = outputs["probability"], outputs["truncated"]
        for name in TOKEN_OUTPUTS:
            if explain and name in outputs:
                rows = np.asarray(outputs[name], np.float32)
                tokens.setdefault(name, {}).update(zip(batch, rows, strict=True))
    return Results(probability, truncated, tokens)


def length_batches(lengths: Sequence[int], most: int = BATCH_TOKENS) -> Iterator[list[int]]:
    """Yield indices, shortest first, in batches of up to `most` sentences and `BATCH_TOKENS`.

    A sentence that is longer than that gets a batch to itself.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if len(batch) == most or (batch and (len(batch) + 1) * lengths[index] > BATCH_TOKENS):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch

"""What a `Detector` asks of a stored format, and the batching that the formats share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from keras_uncertainty.manifest import Manifest
from keras_uncertainty.text import MAX_TOKENS, Vocabulary
from keras_uncertainty.text.vocabulary import pad

#: A batch holds at most this many tokens, padding included.
BATCH_TOKENS = 4096
_CHARACTERS_A_TOKEN = 5
_SURROGATE = re.compile("[\ud800-\udfff]")

#: From some tokens to the first and the last token of each one's scope, all as rows of `tokens`.
ScopeFinder = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Results:
    """A model's outputs for some sentences.

    Attributes:
        sentences: The sentence-level outputs, by name. There is `probability`, `probabilities`
            or `kind_logit`.
        truncated: Whether each sentence has more tokens than were scored.
        tokens: The token-level outputs, if they were asked for, with the sentences end to end.
        bounds: The row of `tokens` at which each sentence starts, and then the number of rows.
        find_scopes: Where the model has scopes, and tokens were asked for.
    """

    sentences: Mapping[str, np.ndarray]
    truncated: np.ndarray
    tokens: Mapping[str, np.ndarray] = field(default_factory=dict)
    bounds: np.ndarray = field(default_factory=lambda: np.zeros(1, np.intp))
    find_scopes: ScopeFinder | None = None


class Runner(ABC):
    """Runs a model in one stored format."""

    @property
    def keras_model(self) -> Any:
        """The Keras network, where the format holds one."""
        return None

    @abstractmethod
    def run(self, texts: list[str], *, explain: bool, kinds: Sequence[str] = ()) -> Results:
        """Score each of one or more sentences on its first `MAX_TOKENS` tokens.

        Args:
            explain: Give the token-level outputs too.
            kinds: The kinds that count. Without `explain`, the logits of others need not be right.
        """


class IdRunner(Runner):
    """A runner whose model takes word ids."""

    def __init__(self, manifest: Manifest, vocabulary: Vocabulary) -> None:
        self._manifest, self._vocabulary = manifest, vocabulary

    @abstractmethod
    def run_ids(self, ids: np.ndarray, explain: bool) -> Mapping[str, np.ndarray]:
        """Return the named outputs for `(batch, time)` ids."""

    def run(self, texts: list[str], *, explain: bool, kinds: Sequence[str] = ()) -> Results:
        def run_batch(batch: list[list[int]]) -> dict[str, Any]:
            ids = id_batch(batch)
            return {
                **self.run_ids(ids, explain),
                "truncated": [len(sentence) > MAX_TOKENS for sentence in batch],
                # A larger id is that of a word piece which does not start a token.
                "length": ((ids > 0) & (ids < len(self._vocabulary))).sum(axis=1),
            }

        sentences = list(map(self._vocabulary.ids, texts))
        batches = length_batches(list(map(len, sentences)))
        return _collect(run_batch, sentences, batches, self._manifest, explain)


class TextRunner(Runner):
    """A runner whose model has the tokeniser inside."""

    manifest: Manifest
    most_sentences = BATCH_TOKENS

    @abstractmethod
    def run_signature(self, name: str, texts: list[str]) -> Mapping[str, Any]:
        """Return the outputs of one of the SavedModel's signatures."""

    def run(self, texts: list[str], *, explain: bool, kinds: Sequence[str] = ()) -> Results:
        # UTF-8 has no lone surrogates. A private-use character is an unknown word just as they are.
        texts = [text if text.isascii() else _SURROGATE.sub("\ue000", text) for text in texts]
        lengths = [len(text) // _CHARACTERS_A_TOKEN for text in texts]
        # The default signature has only the probability for the kinds that it was exported with.
        is_enough = not explain and {*kinds} == {*self.manifest.kinds}
        run_batch = partial(self.run_signature, "serving_default" if is_enough else "explain")
        batches = length_batches(lengths, self.most_sentences)
        return _collect(run_batch, texts, batches, self.manifest, explain)


def id_batch(sentences: list[list[int]]) -> np.ndarray:
    """Return the ids that are scored, padded to at least 2, as Keras warns of a softmax over 1."""
    return pad([ids[:MAX_TOKENS] for ids in sentences], width=2)


def _collect(
    run_batch: Callable[[list[Any]], Mapping[str, Any]],
    sentences: Sequence[Any],
    batches: Iterable[list[int]],
    manifest: Manifest,
    explain: bool,
) -> Results:
    """Run the sentences batch by batch, and return the results in the sentences' order."""
    levels = {"attention": "token"}  # A manifest of format 1 does not say whether it has that.
    levels |= {name: output.level for name, output in manifest.outputs.items()}
    truncated, lengths = np.zeros(len(sentences), bool), np.zeros(len(sentences), np.intp)
    by_sentence: dict[str, np.ndarray] = {}
    by_token: dict[str, dict[int, np.ndarray]] = {}
    for batch in batches:
        outputs = run_batch([sentences[index] for index in batch])
        truncated[batch], lengths[batch] = outputs["truncated"], outputs.get("length", 0)
        for name in outputs.keys() & levels.keys():
            values = np.asarray(outputs[name], np.float32)
            if levels[name] == "sentence":
                if name not in by_sentence:
                    by_sentence[name] = np.zeros((len(sentences), *values.shape[1:]), np.float32)
                by_sentence[name][batch] = values
            elif explain:
                rows = {i: row[: lengths[i]] for i, row in zip(batch, values, strict=True)}
                by_token.setdefault(name, {}).update(rows)
    tokens = {
        name: np.concatenate([rows[index] for index in range(len(sentences))])
        for name, rows in by_token.items()
    }
    bounds = np.concatenate([[0], lengths.cumsum()])
    if "scope_first" not in tokens:
        return Results(by_sentence, truncated, tokens, bounds)
    starts = np.repeat(bounds[:-1], lengths)
    first, last = (tokens[name].astype(np.intp) + starts for name in ("scope_first", "scope_last"))
    return Results(by_sentence, truncated, tokens, bounds, lambda rows: (first[rows], last[rows]))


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

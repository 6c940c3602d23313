"""Batches of sentences of similar length, so that little time goes into padding."""

from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np

from keras_uncertainty.inference.runner import length_batches
from keras_uncertainty.text.vocabulary import PADDING_ID, UNKNOWN_ID, pad


def batch_width(length: int, *, few_shapes: bool) -> int:
    """Return the width to pad to. XLA compiles each shape anew, so it gets only a few."""
    if not few_shapes:
        return max(length, 1)
    return max(8, -(-length // 8) * 8) if length <= 48 else 1 << int(length - 1).bit_length()


class Epoch(keras.utils.PyDataset):
    """One shuffled pass over the sentences, which depends on `seed` alone.

    Args:
        sentences: The word ids of each sentence.
        targets: For each of the model's outputs, one number or one row for each sentence.
            Rows hold an entry for each token, and are padded like the ids. The rows of a 2-d array
            are taken as they are.
        rows: The sentences to show, each as often as it is listed; by default each once.
        switches: If given, whether each output's loss counts.
        word_dropout: The share of words that become unknown.
        ids_if_unknown: What each id becomes then; by default, the one unknown word.
    """

    def __init__(
        self,
        sentences: Sequence[Sequence[int]],
        targets: Sequence[Sequence[Any] | np.ndarray],
        *,
        batch_size: int,
        seed: Sequence[int],
        rows: Sequence[int] | None = None,
        switches: Sequence[bool] = (),
        word_dropout: float = 0.0,
        ids_if_unknown: np.ndarray | None = None,
        few_shapes: bool = False,
    ) -> None:
        # With workers, Keras turns off tf.data's autotuner, whose thread can sleep for up to a
        # minute while the end of an epoch waits for it.
        super().__init__(workers=2)
        self._sentences, self._targets, self._switches = sentences, targets, switches
        self._seed, self._word_dropout, self._ids_if_unknown = seed, word_dropout, ids_if_unknown

        rng = np.random.default_rng(seed)
        lengths = np.array([len(sentence) for sentence in sentences])
        shown = np.arange(len(lengths)) if rows is None else np.array(rows)
        order = shown[np.argsort(lengths[shown] + 3 * rng.random(len(shown)))]
        starts = rng.permutation(np.arange(0, len(order), batch_size))
        self._rows = [order[start : start + batch_size] for start in starts]
        self._widths = [batch_width(lengths[r].max(), few_shapes=few_shapes) for r in self._rows]
        # On TensorFlow, Keras fixes any dimension on which the first two batches agree.
        if len(self) > 1 and self._widths[0] == self._widths[1]:
            self._widths[0] += 8

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        rows, width = self._rows[index], self._widths[index]
        ids = pad([self._sentences[row] for row in rows], width)
        draws = np.random.default_rng([*self._seed, index]).random(ids.shape)
        dropped = (draws < self._word_dropout) & (ids != PADDING_ID)
        unknown = self._ids_if_unknown
        ids[dropped] = UNKNOWN_ID if unknown is None else unknown[ids[dropped]]
        targets = tuple(_stack(target, rows, width) for target in self._targets)
        if not self._switches:
            return ids, targets
        return ids, targets, tuple(np.full(len(rows), on, np.float32) for on in self._switches)


def _stack(target: Sequence[Any] | np.ndarray, rows: np.ndarray, width: int) -> np.ndarray:
    if isinstance(target, np.ndarray) and target.ndim == 2:
        return target[rows]
    values = [target[row] for row in rows]
    if np.ndim(values[0]):
        return pad(values, width, np.float32)
    return np.array(values, np.float32)[:, None]


def padded_batches(sentences: Sequence[Sequence[int]]) -> Iterator[tuple[list[int], np.ndarray]]:
    """Yield the indices and the padded ids of each batch, shortest sentences first."""
    for rows in length_batches(list(map(len, sentences)), most=128):
        width = batch_width(len(sentences[rows[-1]]), few_shapes=True)
        yield rows, pad([sentences[row] for row in rows], width)


def predict_batches(model: keras.Model, sentences: Sequence[Sequence[int]]) -> np.ndarray:
    """Return the model's probability for each sentence, or a row with one for each class."""
    width = model.outputs[0].shape[-1] if isinstance(model, keras.Function) else 1
    probabilities = np.empty((len(sentences), width), np.float32)
    for rows, ids in padded_batches(sentences):
        probabilities[rows] = np.reshape(model.predict_on_batch(ids), (-1, width))
    return probabilities if width > 1 else probabilities[:, 0]

"""What a model is to learn from a sentence."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keras_uncertainty.data import Example
from keras_uncertainty.spans import Span
from keras_uncertainty.text import Tokenizer

#: Offsets into a sentence: the `[start, end)` of each of its tokens.
Offsets = Sequence[tuple[int, int]]


class ModelKinds(NamedTuple):
    """The kinds of cue that the model in training tags, and those that count. Both may be empty."""

    all: tuple[str, ...] = ()
    counted: tuple[str, ...] = ()

    def mask(self, kinds: Sequence[str]) -> np.ndarray:
        """Return whether each of the model's kinds is among these."""
        return np.array([kind in kinds for kind in self.all], bool)


class Tags(NamedTuple):
    """For each token, the probability that it is in a cue, and that it then starts one."""

    inside: np.ndarray
    starts: np.ndarray


@dataclass
class Targets:
    """The targets of one sentence. What is unknown teaches nothing.

    Attributes:
        label: The probability that it has a cue of one of the `label_kinds`; for a model without
            kinds, that of class 1.
        label_kinds: `(kinds,)`, Boolean.
        known: `(kinds,)`: whether `by_kind` has the tags of each kind.
        by_kind: `(tokens, kinds)`.
        untyped: `(tokens,)`: the cues behind `label`, where their places are known but not their
            kinds.
        scopes: For the first token of each cue whose scope is known, that scope's first and last.
        marked: `(tokens,)`: whether each is in one of the example's own `cues`.
        classes: `(classes,)`: with more than two, the probability of each, in place of `label`.
    """

    text: str
    label: float
    label_kinds: np.ndarray
    known: np.ndarray
    by_kind: Tags
    untyped: Tags | None
    scopes: dict[int, tuple[int, int]]
    marked: np.ndarray
    domain: str | None = None
    repeats: int = 1
    classes: np.ndarray | None = None

    @classmethod
    def unknown(cls, text: str, tokens: int, kinds: ModelKinds) -> "Targets":
        """Return targets with no tags yet, whose label is still to be set."""
        by_kind = Tags(*np.zeros((2, tokens, len(kinds.all)), np.float16))
        marked = np.zeros(tokens, np.float16)
        return cls(text, 0.0, kinds.mask(kinds.counted), kinds.mask(()), by_kind, None, {}, marked)


def targets_of(example: Example, tokenizer: Tokenizer, kinds: ModelKinds) -> Targets:
    """Return what an example's own layers teach."""
    offsets = tokenizer.offsets(example.text)
    targets = Targets.unknown(example.text, len(offsets), kinds)
    targets.label, targets.domain, targets.repeats = example.label, example.domain, example.repeats
    first = example.layers[0]
    first_tags = _tags(first.cues or (), offsets)
    targets.marked = first_tags.inside
    if kinds.mask(first.kinds).any():
        targets.label_kinds = kinds.mask(first.kinds)
    elif (
        first.cues is not None and not kinds.mask(_other_kinds(example))[targets.label_kinds].any()
    ):
        targets.untyped = first_tags

    for layer in example.layers:
        own = kinds.mask(layer.kinds)
        if layer.cues is None:
            # Here the label is all that is known. The first layer's tags imply its own label.
            if own.any() and targets.known[targets.label_kinds].all():
                targets.label, targets.label_kinds = layer.label, own
            continue
        targets.known |= own
        for index in np.flatnonzero(own):
            if cues := [cue for cue in layer.cues if cue.kind == kinds.all[index]]:
                tags = _tags(cues, offsets)
                targets.by_kind.inside[:, index], targets.by_kind.starts[:, index] = tags
        for cue in layer.cues:
            if cue.scope and (tokens := token_range(cue, offsets)):
                scope = token_range(cue.scope, offsets)
                targets.scopes.setdefault(tokens[0], (scope[0], scope[-1]))
    return targets


def token_range(span: Span, offsets: Offsets) -> range:
    """Return the tokens that overlap a span."""
    first = bisect_right(offsets, span.start, key=lambda token: token[1])
    return range(first, bisect_left(offsets, span.end, key=lambda token: token[0]))


def _other_kinds(example: Example) -> list[str]:
    return [kind for layer in example.layers[1:] for kind in layer.kinds]


def _tags(cues: Sequence[Span], offsets: Offsets) -> Tags:
    inside, starts = np.zeros((2, len(offsets)), np.float16)
    for cue in cues:
        tokens = token_range(cue, offsets)
        inside[list(tokens)], starts[list(tokens[:1])] = 1, 1
    return Tags(inside, starts)

"""What the non-neural systems share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from keras_uncertainty.data import Example
from keras_uncertainty.errors import KuzError
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.text.lexicon import Lexicon, cue_flags


class Baseline(ABC):
    """A sentence classifier whose dataclass fields are its settings."""

    format: ClassVar[str]

    @abstractmethod
    def fit(self, examples: Sequence[Example], cues: list[str], tokenizer: Tokenizer) -> Self: ...

    @abstractmethod
    def predict_proba(self, sentences: list[list[str]]) -> np.ndarray:
        """Return the probability of class 1 for each list of tokens, or that of each class."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def load(self, folder: Path) -> Self: ...


def tagged_sentences(
    examples: Sequence[Example], lexicon: Lexicon, tokenizer: Tokenizer
) -> Iterator[tuple[list[str], list[bool]]]:
    """Yield the tokens of each sentence, and which of them are in a cue.

    Where a positive sentence's spans are unknown, the lexicon's matches stand in. One that has
    no match either is left out, since it would teach that its cue is none.
    """
    found = False
    for example in examples:
        words, flags = tokenizer.split(example.text), cue_flags(example, tokenizer)
        if example.label and not example.cues:
            flags = lexicon.covers(words)
        if words and any(flags) == bool(example.label):
            found |= any(flags)
            yield words, flags
    if not found:
        raise KuzError("No cue occurs in a positive training sentence. Check the --cues file.")

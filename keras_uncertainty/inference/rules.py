"""A user's own cue phrases, which add to the model's cues or suppress them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from keras_uncertainty.errors import KuzError, unknown_name
from keras_uncertainty.inference.cues import KindChoice, cue_tags, find_cues
from keras_uncertainty.inference.decoding import calibrated, logit
from keras_uncertainty.inference.runner import Results
from keras_uncertainty.manifest import Manifest
from keras_uncertainty.spans import HEDGE, NOT_DOUBT, SZEGED_KINDS
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.text.vocabulary import lower_case

IGNORE = "ignore"
#: Where a model does not report one of these, the first kind of doubt that counts stands in.
_DOUBTS = (*(kind for kind in SZEGED_KINDS if kind not in NOT_DOUBT), HEDGE)


class Rules:
    """Matches whole tokens, in any letter case. The leftmost match wins, and then the longest."""

    def __init__(
        self, rules: str | Path | Mapping[str, str], manifest: Manifest, tokenizer: Tokenizer
    ) -> None:
        if not manifest.finds_cues:
            raise KuzError(f"{manifest.model} finds no cues, so rules cannot apply. Use a tagger.")
        self._manifest, self._tokenizer = manifest, tokenizer
        known = dict.fromkeys([*manifest.all_kinds, *_DOUBTS, IGNORE])
        self._kinds: dict[tuple[str, ...], str] = {}
        for phrase, name in rules.items() if isinstance(rules, Mapping) else _read(Path(rules)):
            if not (words := self._words(phrase)):
                raise KuzError(f"A rule for {name!r} has no phrase. Fill it in, or remove it.")
            if (kind := name.strip().lower()) not in known:
                raise unknown_name("kind in the rules", kind, list(known))
            if self._kinds.setdefault(words, kind) != kind:
                raise KuzError(f"The rules give {phrase!r} two kinds. Keep one.")
        self._first_words = {words[0] for words in self._kinds}
        self._sizes = sorted({len(words) for words in self._kinds}, reverse=True)

    def _words(self, text: str) -> tuple[str, ...]:
        return tuple(map(lower_case, self._tokenizer.split(text)))

    def _index(self, name: str, kinds: KindChoice) -> int | None:
        """Return the index of a rule's kind among the model's, or `None` to suppress its phrase."""
        if name == IGNORE:
            return None
        counted = list(compress(kinds.names, kinds.counted))
        if name in counted or name in compress(kinds.names, kinds.shown):
            return kinds.names.index(name)
        doubts = [kind for kind in counted if kind not in NOT_DOUBT]
        return kinds.names.index([*doubts, *self._manifest.kinds, *counted][0])

    def _matches(self, words: tuple[str, ...]) -> Iterator[tuple[int, int, str]]:
        """Yield the `[start, end)` tokens and the kind of each match."""
        free = 0
        for start, word in enumerate(words):
            if start >= free and word in self._first_words:
                for phrase in (words[start : start + size] for size in self._sizes):
                    if phrase in self._kinds:
                        free = start + len(phrase)
                        yield start, free, self._kinds[phrase]
                        break

    def apply(
        self, texts: Sequence[str], results: Results, probabilities: np.ndarray, kinds: KindChoice
    ) -> tuple[Results, np.ndarray]:
        """Return the results and the sentences' probabilities, as if the model knew the rules."""
        bounds = results.bounds.tolist()
        matches = [
            (sentence, bounds[sentence] + start, bounds[sentence] + end, self._index(kind, kinds))
            for sentence, text in enumerate(texts)
            for start, end, kind in self._matches(
                self._words(text)[: bounds[sentence + 1] - bounds[sentence]]
            )
        ]
        if not matches:
            return results, probabilities
        inside, starts = (tags.copy() for tags in cue_tags(results))
        matched = np.zeros(len(inside), bool)
        for _, start, end, _ in matches:
            matched[start:end] = True
        inside[matched] = 0
        # A cue that a rule touches goes whole, or the rest of it would be a cue by itself.
        own = find_cues(results, np.ones(len(texts), bool), kinds)
        for first, last, kind in zip(own.first, own.last, own.kind, strict=True):
            if matched[first : last + 1].any():
                inside[first : last + 1, kind] = 0
        for _, start, end, kind in matches:
            if kind is not None:
                inside[start:end, kind], starts[start:end, kind] = 1, 0
                starts[start, kind] = starts[end : end + 1, kind] = 1

        probabilities = probabilities.copy()
        for sentence in {match[0] for match in matches}:
            logits = logit(inside[bounds[sentence] : bounds[sentence + 1], kinds.counted])
            probabilities[sentence] = calibrated(
                np.logaddexp.reduce(logits.ravel()), self._manifest
            )
        for sentence, _, _, kind in matches:
            if kind is not None and kinds.counted[kind]:
                probabilities[sentence] = 1
        tokens = {**results.tokens, "kind_probability": inside, "kind_start": starts}
        return replace(results, tokens=tokens), probabilities


def _read(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the phrase and the kind of each row of a table."""
    from keras_uncertainty.data.labelled import read_columns

    if not path.is_file():
        raise KuzError(f"No rules at {path}. Give a table with the columns phrase and kind.")
    yield from read_columns(path, "phrase", "kind")

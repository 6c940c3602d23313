"""Cue lexicons: lists of phrases, tokenised and joined by spaces, most frequent first."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest
from pathlib import Path

from keras_uncertainty.data import Example
from keras_uncertainty.errors import KuzError, first_few
from keras_uncertainty.text.tokenizer import Tokenizer
from keras_uncertainty.text.vocabulary import UNKNOWN_ID, Vocabulary

log = logging.getLogger(__name__)


class Lexicon:
    """Finds cue phrases, as `plain_phrases` gives them, in tokenised sentences."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self.phrases = list(phrases)
        self._by_first_word: dict[str, list[list[str]]] = {}
        for words in map(str.split, self.phrases):
            self._by_first_word.setdefault(words[0], []).append(words)

    def matches(self, words: list[str]) -> Iterator[tuple[int, int]]:
        """Yield the `[start, end)` token range of every occurrence of every phrase."""
        for start, word in enumerate(words):
            for phrase in self._by_first_word.get(word, ()):
                if words[start : start + len(phrase)] == phrase:
                    yield start, start + len(phrase)

    def covers(self, words: list[str]) -> list[bool]:
        """Return whether each token lies in an occurrence of a phrase."""
        inside = {index for start, end in self.matches(words) for index in range(start, end)}
        return [index in inside for index in range(len(words))]


def plain_phrases(phrases: Iterable[str], tokenizer: Tokenizer) -> list[str]:
    """Return the distinct phrases, each as its tokens joined by spaces."""
    plain = (" ".join(tokenizer.split(phrase)) for phrase in phrases)
    return list(dict.fromkeys(filter(None, plain)))


def known_phrases(phrases: Sequence[str], vocabulary: Vocabulary) -> list[str]:
    """Leave out the phrases with an unknown word, which would match every other unknown word."""
    unknown = dict.fromkeys(p for p in phrases if UNKNOWN_ID in vocabulary.ids(p))
    if len(unknown) == len({*phrases}):
        raise KuzError("The model has no vector for any of the cues. Give more usual words.")
    if unknown:
        log.warning(
            "Leaving out %s of the cues, as the model has no vector for a word of theirs: %s.",
            f"{len(unknown):,}",
            first_few(unknown, 20),
        )
    return [phrase for phrase in phrases if phrase not in unknown]


def read_cues(path: Path) -> list[str]:
    """Return the phrases of a UTF-8 file that has one a line."""
    try:
        phrases = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    except UnicodeDecodeError as error:
        raise KuzError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if not phrases:
        raise KuzError(f"{path} holds no cues. Write one phrase a line.")
    return phrases


def annotated_cues(examples: Iterable[Example]) -> list[str]:
    """Return the phrases that are marked as cues, most frequent first."""
    counts = Counter(e.text[start:end].lower() for e in examples for start, end in e.cues or ())
    return [phrase for phrase, _ in counts.most_common()]


def attested_cues(
    phrases: Iterable[str], examples: Iterable[Example], tokenizer: Tokenizer
) -> list[str]:
    """Return the phrases that occur in a positive example."""
    lexicon = Lexicon(plain_phrases(phrases, tokenizer))
    seen: set[str] = set()
    for example in examples:
        if example.label:
            words = tokenizer.split(example.text)
            seen.update(" ".join(words[start:end]) for start, end in lexicon.matches(words))
    return [phrase for phrase in lexicon.phrases if phrase in seen]


def mine_cues(examples: Sequence[Example], tokenizer: Tokenizer, limit: int = 200) -> list[str]:
    """Return the words and word pairs that best mark class 1, or each of more than two classes.

    They are ranked by the z-score of their smoothed log odds ratio. The weak ones (z < 2) are
    left out, unless that leaves a class fewer than ten. `limit` is for each class.
    """
    sizes = Counter(example.label for example in examples)
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for example in examples:
        words = tokenizer.split(example.text)
        counts[example.label].update({*words, *map(" ".join, pairwise(words))})
    totals = sum(counts.values(), Counter[str]())

    def best_for(label: int) -> list[str]:
        positives, negatives = sizes[label], len(examples) - sizes[label]

        def z_score(phrase: str) -> float:
            hits, alarms = counts[label][phrase], totals[phrase] - counts[label][phrase]
            a, b, c, d = (n + 0.5 for n in (hits, positives - hits, alarms, negatives - alarms))
            return math.log(a * d / (b * c)) / math.sqrt(1 / a + 1 / b + 1 / c + 1 / d)

        ranked = sorted(counts[label], key=lambda phrase: (-z_score(phrase), phrase))[:limit]
        return [phrase for rank, phrase in enumerate(ranked) if rank < 10 or z_score(phrase) >= 2]

    by_rank = zip_longest(*map(best_for, sorted(sizes) if len(sizes) > 2 else [1]))
    return list(dict.fromkeys(phrase for phrases in by_rank for phrase in phrases if phrase))


def cue_tokens(example: Example, tokenizer: Tokenizer) -> list[list[int]]:
    """Return the indices of each marked cue's tokens."""
    offsets = tokenizer.offsets(example.text) if example.cues else []
    return [
        [index for index, (first, last) in enumerate(offsets) if first < end and start < last]
        for start, end in example.cues or ()
    ]


def cue_flags(example: Example, tokenizer: Tokenizer) -> list[bool]:
    """Return whether each token lies in a marked cue; all false where the spans are unknown."""
    inside = {index for cue in cue_tokens(example, tokenizer) for index in cue}
    return [index in inside for index in range(len(tokenizer.split(example.text)))]

"""Splitting prose into sentences, in constant memory. docs/documents.md has the rules."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from keras_uncertainty.documents.boundaries import sentence_ends
from keras_uncertainty.documents.languages import language_code
from keras_uncertainty.documents.line_breaks import hard_breaks
from keras_uncertainty.errors import KuzError

#: The most characters in a sentence. The corpora's longest has about a hundredth of that.
MAX_SENTENCE = 100_000
#: Prose is split this many characters at a time.
WINDOW = 1 << 16
#: Whether a sentence ends at some place depends on at most this many characters on either side.
_CONTEXT = WINDOW // 16


class SentenceTooLong(KuzError):
    def __init__(self, start: int) -> None:
        super().__init__(
            f"The sentence at character {start:,} has more than {MAX_SENTENCE:,} characters. "
            "Check that this is prose; for one sentence a line, use --lines."
        )
        self.start = start

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return type(self), (self.start,)


def split_sentences(
    pieces: Iterable[str], language: str | None = None
) -> Iterator[tuple[int, str]]:
    """Yield the offset and the text of each sentence of a document that arrives in pieces.

    An empty line, a heading's end and a list's item end a sentence; a line break that only wraps
    the text counts as a space. Only white space lies between the sentences.

    Args:
        language: A code such as `"es"`, for that language's abbreviations. The default is English.
    """
    return ((start, text) for start, text, _ in split_paragraphs(pieces, language))


def split_paragraphs(
    pieces: Iterable[str], language: str | None = None
) -> Iterator[tuple[int, str, bool]]:
    """Yield what `split_sentences` does, and whether each sentence starts a paragraph."""
    language = language_code(language)
    text, offset = "", 0  # What is held of the document, and where that starts.
    done = 0  # The sentences before this index of `text` are out already.
    for window in (p[i : i + WINDOW] for p in pieces for i in range(0, len(p), WINDOW)):
        text += window
        if len(text) - done < WINDOW:
            continue
        spans = list(_spans(text, done, language))
        # Where the last sentences end depends on what follows, so they wait for it.
        done = next((start for start, end, _ in spans if end > len(text) - _CONTEXT), len(text))
        yield from _sentences(text, offset, [span for span in spans if span[0] < done])
        if len(text) - done > MAX_SENTENCE + _CONTEXT:
            raise SentenceTooLong(offset + done)
        dropped = max(done - _CONTEXT, 0)
        text, offset, done = text[dropped:], offset + dropped, done - dropped
    yield from _sentences(text, offset, _spans(text, done, language))


def _sentences(
    text: str, offset: int, spans: Iterable[tuple[int, int, bool]]
) -> Iterator[tuple[int, str, bool]]:
    for start, end, is_first in spans:
        if end - start > MAX_SENTENCE:
            raise SentenceTooLong(offset + start)
        yield offset + start, text[start:end], is_first


def _spans(text: str, first: int, language: str) -> Iterator[tuple[int, int, bool]]:
    """Yield each sentence's start and end from index `first` on, and whether it comes first."""
    for left, right in pairwise([0, *hard_breaks(text), len(text)]):
        if right <= first:
            continue
        start = max(left, first)
        is_first = not text[left:start].strip()
        for end in sentence_ends(text[left:right], language):
            found = text[start : left + end]
            if sentence := found.strip():
                start += len(found) - len(found.lstrip())
                yield start, start + len(sentence), is_first
                is_first = False
            start = max(left + end, first)

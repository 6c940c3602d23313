"""Splitting prose into sentences, with sentencex. docs/predicting.md says why that library."""

import re
from collections.abc import Iterable, Iterator

from keras_uncertainty.errors import KuzError

#: The most characters in a sentence. The corpora's longest has about a hundredth of that.
MAX_SENTENCE = 100_000
#: Prose is split this many characters at a time.
WINDOW = 1 << 16

_EMPTY_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[^\S\r\n]*[\r\n]|\u2029")
#: Line breaks, and the lone surrogates that sentencex cannot take.
_NOT_FOR_SPLITTER = re.compile("[\t\r\n\ud800-\udfff]")


class SentenceTooLong(KuzError):
    def __init__(self, start: int) -> None:
        super().__init__(
            f"The sentence at character {start:,} has more than {MAX_SENTENCE:,} characters. "
            "Check that this is prose; for one sentence a line, use --lines."
        )
        self.start = start


def split_sentences(pieces: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the offset and the text of each sentence of a document that arrives in pieces.

    An empty line ends a sentence, and a single line break counts as a space. Only white space
    lies between the sentences.
    """
    text, offset = "", 0
    for window in (p[i : i + WINDOW] for p in pieces for i in range(0, len(p), WINDOW)):
        text += window
        if len(text) < WINDOW:
            continue
        spans = list(_spans(text))
        # Where the last sentences end depends on what follows, so they wait for it.
        keep = next((start for start, end in spans if end > len(text) - WINDOW // 8), len(text))
        yield from _sentences(text, offset, [span for span in spans if span[0] < keep])
        text, offset = text[keep:], offset + keep
        if len(text) > MAX_SENTENCE + WINDOW:
            raise SentenceTooLong(offset)
    yield from _sentences(text, offset, _spans(text))


def _sentences(
    text: str, offset: int, spans: Iterable[tuple[int, int]]
) -> Iterator[tuple[int, str]]:
    for start, end in spans:
        if end - start > MAX_SENTENCE:
            raise SentenceTooLong(offset + start)
        yield offset + start, text[start:end]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    from sentencex import segment

    position = 0
    for paragraph in _EMPTY_LINE.split(text):
        first = position = text.index(paragraph, position)
        for part in segment("en", _NOT_FOR_SPLITTER.sub(_stand_in, paragraph)):
            found = text[position : position + len(part)]
            if sentence := found.strip():
                start = position + found.index(sentence)
                yield start, start + len(sentence)
            position += len(part)
        position = first + len(paragraph)


def _stand_in(match: re.Match[str]) -> str:
    return " " if match[0].isspace() else "\ufffd"

"""From a file to its sentences."""

import importlib
import logging
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from keras_uncertainty.documents.binary import refuse_binary
from keras_uncertainty.documents.cleaning import prose_only
from keras_uncertainty.documents.files import DEFAULT_ENCODING, decode, open_document
from keras_uncertainty.documents.formats import DOCUMENT_FORMATS, document_format
from keras_uncertainty.documents.paragraph import Paragraph
from keras_uncertainty.documents.sentence import Sentence
from keras_uncertainty.documents.splitting import (
    WINDOW,
    SentenceTooLong,
    split_paragraphs,
    split_sentences,
)
from keras_uncertainty.errors import KuzError, check_choice, naming_missing_libraries

log = logging.getLogger(__name__)

#: Every sentence carries its section's name, so a longer heading is cut short there.
_MAX_SECTION = 200
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<\?xml\s")


def read_document(
    path: str | Path,
    format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    language: str | None = None,
) -> Iterator[Sentence]:
    """Yield the sentences of a document's prose, in reading order.

    Args:
        path: The file, which may be gzipped, or `-` for standard input.
        format: `"text"` or one of `DOCUMENT_FORMATS`. By default that of `document_format`, or
            else plain text.
        encoding: That of plain text, Markdown, and HTML that declares none.
        language: A code such as `"es"`, whose rules split the sentences. The default is English.

    Raises:
        KuzError: The file cannot be read, or is past a limit.
    """
    path = Path(path)
    form = format or document_format(path) or "text"
    check_choice("document format", form, ("text", *DOCUMENT_FORMATS))
    try:
        if form == "text":
            yield from _plain_sentences(path, encoding, language, refuse_xml=format is None)
        else:
            # Each format has a module of its name, which imports the format's library.
            with naming_missing_libraries(path):
                reader = importlib.import_module(f"{__package__}.{form}")
            paragraphs = prose_only(reader.read_paragraphs(path, encoding))
            yield from _sentences(path, paragraphs, language)
    except SentenceTooLong as error:
        raise KuzError(f"{path}: {error}") from error


def text_sentences(pieces: Iterable[str], language: str | None) -> Iterator[Sentence]:
    """Yield the sentences of plain text that arrives in pieces, with their paragraphs' numbers."""
    paragraph = -1
    for start, text, starts_paragraph in split_paragraphs(pieces, language):
        if starts_paragraph:
            paragraph += 1
        yield Sentence(text, start, start + len(text), paragraph=paragraph)


def _plain_sentences(
    path: Path, encoding: str, language: str | None, refuse_xml: bool
) -> Iterator[Sentence]:
    with open_document(path) as file:
        head = file.read(WINDOW)
        refuse_binary(path, head[:512])
        if refuse_xml and _XML.match(head):
            raise KuzError(f"{path} is XML, but neither JATS nor PubMed. Save it as plain text.")
        chunks = chain([head], iter(partial(file.read, WINDOW), b""))
        yield from text_sentences(decode(path, chunks, encoding), language)


def _sentences(
    path: Path, paragraphs: Iterable[Paragraph], language: str | None
) -> Iterator[Sentence]:
    offset, heading = 0, None
    for number, paragraph in enumerate(paragraphs):
        if paragraph.role == "heading":
            heading = paragraph.text
            if len(heading) > _MAX_SECTION:
                heading = heading[: _MAX_SECTION - 1] + "…"
        for first, text in _split(paragraph, offset, language):
            start, end, origins = offset + first, offset + first + len(text), None
            if paragraph.origins:
                origins = tuple(paragraph.origins[first : first + len(text)])
                start, end = origins[0][0], origins[-1][1]
                if all(origin == (i, i + 1) for i, origin in enumerate(origins, start)):
                    origins = None
            page = paragraph.pages[first] if paragraph.pages else None
            section = paragraph.section or heading
            yield Sentence(text, start, end, page, section, number, paragraph.role, origins)
        offset += len(paragraph.text) + len("\n\n")
    if not offset:
        log.warning("%s has no prose.", path)


def _split(paragraph: Paragraph, offset: int, language: str | None) -> list[tuple[int, str]]:
    try:
        return list(split_sentences([paragraph.text], language))
    except SentenceTooLong as error:
        start = paragraph.origins[error.start][0] if paragraph.origins else offset + error.start
        raise SentenceTooLong(start) from None

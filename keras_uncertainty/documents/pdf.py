"""PDF files, through pypdfium2."""

import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pypdfium2

from keras_uncertainty.documents.binary import refuse_binary
from keras_uncertainty.documents.files import MEGABYTE, read_bytes
from keras_uncertainty.documents.paragraph import Paragraph
from keras_uncertainty.documents.pdf_lines import Line, page_lines
from keras_uncertainty.documents.pdf_paragraphs import join_lines
from keras_uncertainty.errors import KuzError

log = logging.getLogger(__name__)

MAX_BYTES = 200 * MEGABYTE
MAX_PAGES = 5_000
#: A dense page of a newspaper has about a third of this.
MAX_PAGE_CHARACTERS = 100_000

_OCR = "Run OCR on it, with OCRmyPDF for example."
_LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)


def read_paragraphs(path: Path, encoding: str) -> Iterator[Paragraph]:
    content = read_bytes(path, MAX_BYTES)
    if b"%PDF-" not in content[:1024]:
        refuse_binary(path, content[:512])
    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            if len(document) > MAX_PAGES:
                raise KuzError(f"{path} has more than {MAX_PAGES:,} pages. Split it.")
            pages = [_read_page(path, document, index) for index in range(len(document))]
    except pypdfium2.PdfiumError as error:
        if error.err_code in _LOCKED:
            raise KuzError(f"{path} is a PDF with a password. Save a copy without one.") from error
        raise KuzError(f"{path} is damaged, or is not a PDF. Copy or save it again.") from error
    _check_text(path, pages)
    yield from join_lines(pages)


def _read_page(path: Path, document: Any, index: int) -> list[Line]:
    with closing(document[index]) as page, closing(page.get_textpage()) as text_page:
        if text_page.count_chars() > MAX_PAGE_CHARACTERS:
            raise KuzError(
                f"{path} has more than {MAX_PAGE_CHARACTERS:,} characters on page {index + 1}. "
                "Save it as plain text."
            )
        return page_lines(text_page)


def _check_text(path: Path, pages: list[list[Line]]) -> None:
    text = "".join(line.text for lines in pages for line in lines)
    if not text:
        raise KuzError(f"{path} is a PDF without text, such as a scan. {_OCR}")
    if text.count("\ufffd") > len(text) / 5:
        raise KuzError(f"{path} is a PDF whose fonts do not say which letters they draw. {_OCR}")
    if empty := [number for number, lines in enumerate(pages, 1) if not lines]:
        log.warning(
            "%s has no text on %d of its %d pages, such as page %d. If they are scans, run OCR.",
            path,
            len(empty),
            len(pages),
            empty[0],
        )

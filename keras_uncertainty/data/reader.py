"""The one reader of users' files, for training, evaluating and predicting."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar

from keras_uncertainty.data import lines as line_formats
from keras_uncertainty.data.headers import is_plainly_a_header
from keras_uncertainty.data.json_arrays import read_json
from keras_uncertainty.data.records import (
    ANNOTATION_FORMATS,
    BLOCK_CHARACTERS,
    BLOCK_RECORDS,
    Block,
    Fault,
    ReadOptions,
    Record,
    describe,
)
from keras_uncertainty.data.sources import (
    format_of,
    is_undecoded,
    open_text,
    read_lines,
    read_pieces,
)
from keras_uncertainty.data.tables import DELIMITERS, read_table
from keras_uncertainty.documents import DOCUMENT_FORMATS, read_document
from keras_uncertainty.documents.files import wrong_encoding
from keras_uncertainty.documents.splitting import WINDOW, SentenceTooLong, split_sentences
from keras_uncertainty.errors import KuzError, import_extra

log = logging.getLogger(__name__)

#: The characters in a typical sentence, to estimate the size of prose that is not split yet.
_SENTENCE_LENGTH = 100

Item = TypeVar("Item")


def choose_format(path: Path, options: ReadOptions, *, prose: bool) -> str:
    """Return the one of `INPUT_FORMATS` in which a file is read."""
    if options.input_format:
        return options.input_format
    form = format_of(path) or "text"
    return "text" if form == "markdown" and not prose else form


def read_blocks(path: Path, options: ReadOptions, *, prose: bool = False) -> Iterator[Block]:
    """Yield a file's records, a block at a time, in constant memory.

    The sentences of a document come in blocks whose `unit` is `"character"`, and whose records
    are numbered by their offsets.

    Args:
        prose: Treat plain text and Markdown as documents. Otherwise each line is a sentence.
    """
    source, form = str(path), choose_format(path, options, prose=prose)
    if form in ANNOTATION_FORMATS:
        raise KuzError(f"The format {form} is for --data alone. Give {source} as plain text.")
    if form in DOCUMENT_FORMATS:
        sentences = read_document(path, form, options.encoding, options.language)
        records = ((s.start, {"text": s.text, "sentence": s}) for s in sentences)
        yield from _blocks(source, records, unit="character", is_document=True)
    elif form == "parquet":
        parquet = import_extra("keras_uncertainty.data.parquet_rows", "parquet")
        yield from parquet.read_parquet(path, options)
    elif form == "xlsx":
        from keras_uncertainty.data.workbooks import read_workbook

        for sheet, rows in read_workbook(path, options):
            yield from _blocks(source, rows, unit="row", own_columns=True, sheet=sheet)
    elif form == "xml":
        from keras_uncertainty.data.corpus_xml import read_xml

        yield from _blocks(source, read_xml(path), unit="sentence")
    else:
        with open_text(path, options.encoding) as file:
            if form == "text":
                yield from _text_blocks(source, file, options, prose)
            elif form == "json":
                yield from _json_blocks(source, file, options)
            elif form == "jsonl":
                yield from _json_line_blocks(source, read_lines(file, source), options)
            else:
                yield from _table_blocks(source, read_lines(file, source), form, options)


def given_blocks(
    source: str, text: str, *, prose: bool, language: str | None = None
) -> Iterator[Block]:
    """Yield the records of plain text that is in memory."""
    if prose:
        return _prose_blocks(source, iter([text]), ReadOptions(language=language))
    lines = io.StringIO(text, newline="")
    return _line_blocks(source, lines, line_formats.plain_line, "utf-8")


def in_parts(
    items: Iterable[Item], fullness: Callable[[Item], float]
) -> Iterator[tuple[list[Item], float]]:
    """Yield lists of items with their total fullness. A list ends at a total of 1, or an error."""
    part: list[Item] = []
    total = 0.0
    try:
        for item in items:
            part.append(item)
            total += fullness(item)
            if total >= 1:
                yield part, total
                part, total = [], 0.0
    except (KuzError, OSError):
        if part:  # What came before the fault is sound.
            yield part, total
        raise
    if part:
        yield part, total


def _text_blocks(source: str, file: IO[str], options: ReadOptions, prose: bool) -> Iterator[Block]:
    """Return the blocks of a text file, whose first line may show labels or a table's header."""
    lines = read_lines(file, source)
    head = _head(lines)
    if head and not options.input_format:
        if labelled := line_formats.labelled_format(head[-1]):
            return _line_blocks(source, chain(head, lines), labelled, options.encoding)
        if _is_table(head[-1], options):
            return _table_blocks(source, chain(head, lines), "tsv", options)
        _note_if_not_prose(source, head[-1])
    if not prose:
        return _line_blocks(source, chain(head, lines), line_formats.plain_line, options.encoding)
    return _prose_blocks(source, chain(head, read_pieces(file, source, WINDOW)), options)


def _head(lines: Iterator[str]) -> list[str]:
    """Return the lines up to the first that is not empty."""
    head = []
    for line in islice(lines, BLOCK_RECORDS):
        head.append(line)
        if not line.isspace():
            break
    return head


def _is_table(first_line: str, options: ReadOptions) -> bool:
    """Return whether a text file is a table, as Excel's "Unicode text" is."""
    if options.text_names[0].isdecimal() and "\t" in first_line:
        return True
    line = first_line[:WINDOW]
    named = any(name in line.lower() for name in options.text_names)
    return named and any(is_plainly_a_header(line, d, options) for d in DELIMITERS)


def _note_if_not_prose(source: str, first_line: str) -> None:
    if "\t" in first_line.strip():
        kind, flags = "has tabs", "a table, give --input-format tsv and --text-column"
    elif first_line.startswith(('{"', '[{"')):
        kind, flags = "looks like JSON", "that, give --input-format json"
    else:
        return
    log.warning("%s %s, but is read as text. If it is %s.", describe(source), kind, flags)


def _prose_blocks(source: str, pieces: Iterator[str], options: ReadOptions) -> Iterator[Block]:
    start = ""
    for piece in pieces:
        start += piece
        if len(start) > WINDOW:
            records = _prose_records(source, options, chain([start], pieces))
            yield from _blocks(source, records, unit="character")
            return
    # A short file is left for a worker to split.
    fullness = (1 + len(start) / _SENTENCE_LENGTH) / BLOCK_RECORDS
    parse = partial(_prose_records, source, options)
    yield Block(source, [start], parse, unit="character", fullness=fullness)


def _prose_records(source: str, options: ReadOptions, pieces: Iterable[str]) -> Iterator[Record]:
    undecoded = Fault(wrong_encoding(options.encoding))
    try:
        for start, text in split_sentences(pieces, options.language):
            yield start, undecoded if is_undecoded(text) else {"text": text}
    except SentenceTooLong as error:
        raise KuzError(f"{describe(source)}: {error}") from error


def _json_blocks(source: str, file: IO[str], options: ReadOptions) -> Iterator[Block]:
    """Return the blocks of a `.json` file, which often holds JSON Lines."""
    lines = read_lines(file, source)
    head = _head(lines)
    first = head[-1].strip() if head else ""
    if first.startswith("[") or first.endswith(("{", "[", ",")):
        pieces = chain(head, read_pieces(file, source, WINDOW))
        records = read_json(pieces, describe(source), options.encoding)
        return _blocks(source, records, unit="item", own_columns=True, options=options)
    return _json_line_blocks(source, chain(head, lines), options)


def _json_line_blocks(source: str, lines: Iterable[str], options: ReadOptions) -> Iterator[Block]:
    parse = line_formats.json_line
    return _line_blocks(source, lines, parse, options.encoding, own_columns=True, options=options)


def _table_blocks(
    source: str, lines: Iterator[str], form: str, options: ReadOptions
) -> Iterator[Block]:
    return _blocks(source, read_table(lines, describe(source), form, options), own_columns=True)


def _line_blocks(
    source: str,
    lines: Iterable[str],
    parse_line: Callable[[str], Any],
    encoding: str,
    **attributes: Any,
) -> Iterator[Block]:
    """Yield blocks of lines that are not parsed yet, as parsing takes most of the reading."""
    number, parse = 1, partial(line_formats.parse_lines, parse_line, encoding)
    for part, fullness in in_parts(lines, _text_fullness):
        yield Block(source, (number, part), parse, fullness=fullness, **attributes)
        number += len(part)


def _blocks(source: str, records: Iterable[Record], **attributes: Any) -> Iterator[Block]:
    for part, fullness in in_parts(records, _record_fullness):
        yield Block(source, part, fullness=fullness, **attributes)


def _text_fullness(text: str) -> float:
    return _fullness(len(text))


def _record_fullness(record: Record) -> float:
    values = record[1] if isinstance(record[1], Fault) else record[1].values()
    return _fullness(sum([1 + len(str(v)) for v in values if type(v) in (str, list, dict)]))


def _fullness(characters: int) -> float:
    share = characters / BLOCK_CHARACTERS
    return share if share > 1 / BLOCK_RECORDS else 1 / BLOCK_RECORDS

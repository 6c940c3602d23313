"""The one reader of users' files, for training, evaluating and predicting."""

import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeVar

from keras_uncertainty.data import lines as line_formats
from keras_uncertainty.data.records import INPUT_FORMATS, Block, Fault, ReadOptions, Record
from keras_uncertainty.data.sources import (
    MAX_RECORD,
    STDIN,
    format_of,
    is_undecoded,
    open_bytes,
    open_text,
    read_lines,
    wrong_encoding,
)
from keras_uncertainty.data.tables import read_table
from keras_uncertainty.errors import KuzError, check_choice, import_extra
from keras_uncertainty.prose import WINDOW, SentenceTooLong, split_sentences

#: A block ends at this many records, or once it has this many characters.
_BLOCK_RECORDS = 2048
_BLOCK_CHARACTERS = 1_000_000

Item = TypeVar("Item")


def read_blocks(path: Path, options: ReadOptions, *, prose: bool = False) -> Iterator[Block]:
    """Yield a file's records, a block at a time, in constant memory.

    Args:
        prose: Split plain text into sentences, in blocks whose `unit` is `"character"` and whose
            records are numbered by their offsets. Otherwise each line is a sentence.
    """
    source, form = str(path), options.input_format or format_of(path) or "text"
    check_choice("input format", form, INPUT_FORMATS)
    if form == "parquet":
        yield from _parquet_blocks(path)
    elif form == "xml":
        from keras_uncertainty.data.corpus_xml import read_xml

        yield from (Block(source, part, unit="sentence") for part in _record_parts(read_xml(path)))
    else:
        with open_text(path, options.encoding) as file:
            if form == "jsonl":
                yield from _line_blocks(source, read_lines(file), line_formats.json_line, options)
            elif form == "text":
                yield from _text_blocks(source, file, options, prose)
            else:
                records = read_table(read_lines(file), path, options)
                yield from (
                    Block(source, part, own_columns=True) for part in _record_parts(records)
                )


def given_blocks(source: str, text: str, *, prose: bool) -> Iterator[Block]:
    """Yield the records of plain text that is in memory."""
    options = ReadOptions(input_format="text")
    return _text_blocks(source, io.StringIO(text, newline=""), options, prose)


def _text_blocks(source: str, file: IO[str], options: ReadOptions, prose: bool) -> Iterator[Block]:
    head = [file.readline(MAX_RECORD + 1)]
    while head[-1].isspace() and len(head) < _BLOCK_RECORDS:
        head.append(file.readline(MAX_RECORD + 1))
    labelled = None if options.input_format else line_formats.labelled_format(head[-1])
    if labelled or not prose:
        lines = read_lines(file, filter(None, head))
        yield from _line_blocks(source, lines, labelled or line_formats.plain_line, options)
    else:
        pieces = chain(head, iter(partial(file.read, WINDOW), ""))
        records = _prose_records(source, pieces, options.encoding)
        yield from (Block(source, part, unit="character") for part in _record_parts(records))


def _prose_records(source: str, pieces: Iterable[str], encoding: str) -> Iterator[Record]:
    try:
        for start, text in split_sentences(pieces):
            yield start, Fault(wrong_encoding(encoding)) if is_undecoded(text) else {"text": text}
    except SentenceTooLong as error:
        raise KuzError(f"{source}: {error}") from error


def _line_blocks(
    source: str, lines: Iterable[str], parse_line: Callable[[str], Any], options: ReadOptions
) -> Iterator[Block]:
    """Yield blocks of lines that are not parsed yet, as parsing takes most of the reading."""
    number, parse = 1, partial(line_formats.parse_lines, parse_line, options.encoding)
    for part in _parts(lines, len):
        yield Block(source, (number, part), parse, own_columns=parse_line is line_formats.json_line)
        number += len(part)


def _parquet_blocks(path: Path) -> Iterator[Block]:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    with open_bytes(path) as file:
        if path == STDIN and not file.seekable():
            raise KuzError("Parquet cannot be read from a pipe. Give the file's name.")
        try:
            table, number = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False), 1
            for batch in table.iter_batches(_BLOCK_RECORDS // 4):
                for part in _record_parts(enumerate(batch.to_pylist(), number)):
                    yield Block(str(path), part, unit="row", own_columns=True, schema=batch.schema)
                number += len(batch)
        except (arrow.ArrowException, ValueError, OSError) as error:
            raise KuzError(f"{path} cannot be read as Parquet ({error}). Check it.") from error


def _record_parts(records: Iterable[Record]) -> Iterator[list[Record]]:
    def size(record: Record) -> int:
        values = record[1] if isinstance(record[1], Fault) else record[1].values()
        return sum([len(value) for value in values if type(value) is str])

    return _parts(records, size)


def _parts(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    part: list[Item] = []
    characters = 0
    for item in items:
        part.append(item)
        characters += size(item)
        if len(part) == _BLOCK_RECORDS or characters >= _BLOCK_CHARACTERS:
            yield part
            part, characters = [], 0
    if part:
        yield part

"""CoNLL columns: a token and its tags on each line, and an empty line after each sentence."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from keras_uncertainty.data.annotating import MarkedSentence
from keras_uncertainty.data.cue_types import CueTypes
from keras_uncertainty.data.records import ReadOptions, fold
from keras_uncertainty.data.sources import format_of, line_fault, open_text, read_lines
from keras_uncertainty.data.token_tags import (
    BadToken,
    has_prefixes,
    is_plainly_a_tag,
    join_tokens,
    tagged_spans,
)
from keras_uncertainty.errors import KuzError, counted

CONLL_SUFFIXES = (".conll", ".conllu", ".bio", ".iob", ".iob2")
_NEW_DOCUMENT = re.compile(r"-DOCSTART-|#\s*newdoc\b")
_METADATA = re.compile(r"#\s*[\w.]+\s*[=:]")
#: In CoNLL-U, such a line repeats the words that follow it.
_RANGE = re.compile(r"\d+[-.]\d+")
_TOKEN_NAMES = ("token", "tokens", "word", "words", "form")
_LINES_TO_RECOGNISE = 200
#: A column holds tags if at least this share of its cells plainly are tags.
_LEAST_TAGS = 0.5


class _Line(NamedTuple):
    number: int
    cells: list[str]


class _Sentence(NamedTuple):
    lines: list[_Line]
    doc: str | None


def looks_like_conll(path: Path, options: ReadOptions) -> bool:
    """Return whether a text file or a table starts with single words and their tags."""
    with open_text(path, options.encoding) as file:
        lines = list(islice(read_lines(file, str(path)), _LINES_TO_RECOGNISE))
    delimiter = _delimiter(path, options)
    cells = (_cells(line, delimiter) for line in lines if not line.startswith("#"))
    rows = [row for row in cells if any(row)]
    tagged = [
        row
        for row in rows
        if not any(" " in cell for cell in row) and len(row) > 1 and any(map(is_plainly_a_tag, row))
    ]
    widths = {len(row) for row in tagged}  # Lines of prose would differ in their numbers of words.
    return len(tagged) > 0.8 * len(rows) and len(widths) <= 2 and any("O" in row for row in tagged)


def read_conll(path: Path, options: ReadOptions, cue_types: CueTypes) -> list[MarkedSentence]:
    """Return a file's sentences, with the cues from every column that holds tags."""
    with open_text(path, options.encoding) as file:
        sentences = list(_sentences(path, read_lines(file, str(path)), options))
    header = _take_header(sentences)
    lines = [line for sentence in sentences for line in sentence.lines]
    if not lines:
        return []
    _check_widths(path, lines)
    is_numbered = all(s.lines[0].cells[0] in ("0", "1") for s in sentences if s.lines)
    is_numbered = is_numbered or all(line.cells[0].isdecimal() for line in lines)
    token_column = 1 if is_numbered else 0
    if options.text_column:
        token_column = _column(path, options.text_column, header, lines[0])
    if options.label_column:
        tag_columns = [_column(path, options.label_column, header, lines[0])]
    else:
        tag_columns = _tag_columns(path, lines, token_column)

    prefixed = {c: has_prefixes(line.cells[c] for line in lines) for c in tag_columns}
    marked = []
    for sentence in sentences:
        rows = [s for s in sentence.lines if not (is_numbered and _RANGE.fullmatch(s.cells[0]))]
        tokens = join_tokens([row.cells[token_column] for row in rows])
        try:
            cues = cue_types.choose(
                span
                for column in tag_columns
                for span in tagged_spans(tokens, [r.cells[column] for r in rows], prefixed[column])
            )
        except BadToken as error:
            raise KuzError(f"{path}, line {rows[error.index].number}: {error}") from error
        if rows:
            marked.append(MarkedSentence(tokens.text, cue_types.label(cues), cues, sentence.doc))
    return marked


def _delimiter(path: Path, options: ReadOptions) -> str | None:
    return options.delimiter or ("," if format_of(path) == "csv" else None)


def _cells(line: str, delimiter: str | None = None) -> list[str]:
    """Tabs divide the cells where there are any, so that a token may hold a space."""
    line = line.strip(" \t\r\n")
    if delimiter and not delimiter.isspace() and len(line) < csv.field_size_limit():
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))] or [""]
    cells = [cell.strip() for cell in re.split(r"\t+" if "\t" in line else " +", line)]
    # A quote mark is a token like any other, unless a spreadsheet has put one around every cell.
    is_quoted = all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
    return [cell[1:-1].replace('""', '"') for cell in cells] if is_quoted else cells


def _sentences(path: Path, lines: Iterable[str], options: ReadOptions) -> Iterator[_Sentence]:
    sentence, delimiter = _Sentence([], None), _delimiter(path, options)
    for number, line in enumerate(lines, 1):
        if fault := line_fault(line, options.encoding):
            raise KuzError(f"{path}, line {number}: {fault}")
        cells, starts_document = _cells(line, delimiter), _NEW_DOCUMENT.match(line.lstrip())
        if not any(cells) or starts_document:
            if sentence.lines:
                yield sentence
            sentence = _Sentence([], f"{path.name}:{number}" if starts_document else sentence.doc)
        elif sentence.lines or not _is_comment(line.lstrip(), cells):
            sentence.lines.append(_Line(number, cells))
    if sentence.lines:
        yield sentence


def _is_comment(line: str, cells: Sequence[str]) -> bool:
    """A sentence may also start with the token `#` or with a hashtag, but those have a tag."""
    has_tag = any(map(is_plainly_a_tag, cells[1:]))
    return bool(_METADATA.match(line)) or (line.startswith("#") and not has_tag)


def _take_header(sentences: list[_Sentence]) -> list[str]:
    """Remove the first line if it names the columns, and return those names."""
    cells = sentences[0].lines[0].cells if sentences else []
    names = list(map(fold, cells))
    if any(map(is_plainly_a_tag, cells)) or {*names}.isdisjoint(_TOKEN_NAMES):
        return []
    del sentences[0].lines[0]
    return names


def _check_widths(path: Path, lines: Sequence[_Line]) -> None:
    usual = sorted(len(line.cells) for line in lines)[len(lines) // 2]
    for number, cells in lines:
        if len(cells) != usual or usual < 2:
            raise KuzError(
                f"{path}, line {number}: {counted(len(cells), 'column')}, where "
                f"{max(usual, 2)} are expected. Write a token and its tags on each line, with tabs "
                "or spaces between them, or give --delimiter."
            )


def _column(path: Path, name: str, header: list[str], first: _Line) -> int:
    """Return the index of the column that the user gave by its name, or its number from 1."""
    if fold(name) in header[: len(first.cells)]:
        return header.index(fold(name))
    if name.isdecimal() and 1 <= int(name) <= len(first.cells):
        return int(name) - 1
    raise KuzError(f"{path} has no column {name}. Give a number from 1 to {len(first.cells)}.")


def _tag_columns(path: Path, lines: Sequence[_Line], token_column: int) -> list[int]:
    columns = [
        column
        for column in range(token_column + 1, len(lines[0].cells))
        if sum(is_plainly_a_tag(line.cells[column]) for line in lines) >= _LEAST_TAGS * len(lines)
    ]
    if not columns:
        raise KuzError(
            f"{path} has no column of tags such as B-Hedge, I-Hedge and O. Give its number with "
            "--label-column, and that of the tokens with --text-column."
        )
    return columns

"""Finding a table's header: the first line that names the text column, below nothing but a title.

Where a file could be read in two ways, the error says so and names the flag that decides.
"""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from keras_uncertainty.data.records import ReadOptions, distinct_names, fold
from keras_uncertainty.errors import KuzError, first_few

log = logging.getLogger(__name__)

#: A table's header must be among this many first lines.
HEADER_SEARCH = 30

#: A table's first rows under one separator: the cells of the row that starts on each line.
Rows = Mapping[int, Sequence[str]]

_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")
_SENTENCE_END = re.compile(r"\w \w+[.!]\s*$")


class NoTextColumn(KuzError):
    """No line that could be a table's header names its text column."""


class Header(NamedTuple):
    """The line of the column names, or 0 for none; the separator; and the cells of that line."""

    line: int
    delimiter: str
    cells: Sequence[str]


def find_header(readings: Mapping[str, Rows], where: str, options: ReadOptions) -> Header:
    """Return a table's header.

    Args:
        readings: The first rows under each possible separator, the likeliest separator first.
        where: The table's name, for messages.
    """
    if options.header_line == 0:
        return _no_header(readings, where)
    naming = [
        Header(line, delimiter, cells)
        for delimiter, rows in readings.items()
        for line, cells in rows.items()
        if options.header_line in (None, line) and names_text(cells, options)
    ]
    naming.sort(key=lambda header: (header.line, len(header.cells) == 1))
    if options.header_line is None and options.text_names[0].isdecimal():
        return _by_number(readings, naming, where, options)
    if not naming:
        raise _no_text_column(readings, where, options)
    if options.header_line:
        return naming[0]
    header = _below_title(readings, naming, where)
    above = [line for rows in readings.values() for line in rows if line < header.line]
    if _looks_like_data(header.cells, strict=any(_has_text(readings, line) for line in above)):
        raise _no_text_column(readings, where, options, header.line)
    if not all(_is_title(readings, line, header) for line in above):
        raise _no_text_column(readings, where, options, header.line)
    return header


def names_text(cells: Sequence[str], options: ReadOptions) -> bool:
    return any(fold(cell) in options.text_names for cell in cells)


def is_plainly_a_header(line: str, delimiter: str, options: ReadOptions) -> bool:
    """Return whether a line is a row of names even in a file whose suffix does not say so."""
    cells = [cell.strip('"\r\n') for cell in line.split(delimiter)]
    return (
        len(cells) > 1
        and names_text(cells, options)
        and not any(cell.startswith(" ") for cell in cells)
        and not _looks_like_data(cells, strict=True)
    )


def column_names(header: Header, where: str, options: ReadOptions) -> list[str]:
    """Return a name of its own for each column."""
    if not header.line and len(header.cells) == 1 and not options.text_column:
        return ["text"]
    cells = header.cells if header.line else [""] * len(header.cells)
    names = [cell.strip("\ufeff \t") or f"column_{n}" for n, cell in enumerate(cells, 1)]
    check_named_once(names, where, options)
    if not names_text(names, options):
        raise NoTextColumn(
            f"{where} has no header, and {len(names)} columns. Give the number of the sentence's "
            "column, from 1, with --text-column."
        )
    return distinct_names(names)


def check_named_once(names: Sequence[str], where: str, options: ReadOptions) -> None:
    folded = list(map(fold, names))
    for name in (*options.text_names, *options.label_names):
        if folded.count(name) > 1:
            raise KuzError(f"{where} has two columns named {name!r}. Rename one.")


def _below_title(readings: Mapping[str, Rows], naming: list[Header], where: str) -> Header:
    """Return the first header, unless that is a title such as "Text" above a wider one."""
    first = naming[0]
    wider = (
        h for h in naming if _filled(h.cells) > 1 and not _looks_like_data(h.cells, strict=True)
    )
    second = next(wider, None) if _width(first.cells) == 1 else None
    if second is None:
        return first
    below = readings[second.delimiter].get(second.line + 1, ())
    if not _has_text(readings, first.line + 1) and len(below) > 1:
        return second
    raise KuzError(
        f"{where} could have its header on line {first.line} or on line {second.line}. "
        "Say which with --header-line."
    )


def _is_title(readings: Mapping[str, Rows], line: int, header: Header) -> bool:
    """Return whether a line above the header could not be the header itself."""
    if _width(header.cells) == 1:
        # In a single column, only an empty line tells a title from a header.
        narrow = all(_filled(rows.get(line, ())) <= 1 for rows in readings.values())
        return narrow and not _has_text(readings, header.line - 1)
    for rows in readings.values():
        above, own = rows.get(line, ()), rows.get(header.line)
        if _filled(above) > 1 and (own is None or (len(own) > 1 and _width(own) <= _width(above))):
            return False
    return True


def _looks_like_data(cells: Sequence[str], strict: bool) -> bool:
    """Return whether a row has both a number and a sentence; or, if `strict`, either."""
    signs = any(map(_NUMBER.fullmatch, cells)), any(map(_SENTENCE_END.search, cells))
    return any(signs) if strict else all(signs)


def _by_number(
    readings: Mapping[str, Rows], naming: list[Header], where: str, options: ReadOptions
) -> Header:
    """Return the header of a table whose text column is given as a number."""
    position = int(options.text_names[0])
    if naming and not any(_has_text(readings, line) for line in range(naming[0].line)):
        # A number is a column's name if there is no text at that position, as under pandas' 0,1,2.
        cells = naming[0].cells
        if not 1 <= position <= len(cells) or _NUMBER.fullmatch(cells[position - 1]):
            return naming[0]
    header = _no_header(readings, where)
    log.warning(
        "%s is read without a header, as its columns go by number. If it has one, use their names.",
        where,
    )
    return header


def _no_header(readings: Mapping[str, Rows], where: str) -> Header:
    """Return the first row, under the one separator that divides the rows evenly."""
    widths = {
        delimiter: {len(cells) for cells in rows.values() if _filled(cells)}
        for delimiter, rows in readings.items()
    }
    even = [d for d, found in widths.items() if len(found) == 1 and found != {1}]
    if len(even) > 1:
        raise KuzError(
            f"{where} could have its cells divided by {even[0]!r} or by {even[1]!r}. "
            "Say which with --delimiter."
        )
    delimiter = next(iter(even or readings))
    first = next((cells for cells in readings[delimiter].values() if _filled(cells)), [""])
    return Header(0, delimiter, first)


def _no_text_column(
    readings: Mapping[str, Rows], where: str, options: ReadOptions, other_line: int | None = None
) -> NoTextColumn:
    rows = [(line, cells) for rows in readings.values() for line, cells in rows.items()]
    # The likeliest header is the first line with several cells.
    rows.sort(key=lambda row: (-min(_filled(row[1]), 2), row[0], -len(row[1])))
    line, cells = rows[0] if rows else (0, ())
    first = [cell.strip()[:30] for cell in cells[: _width(cells)]]
    missing = f"no column named {options.text_names[0]!r}"
    if not first:
        return NoTextColumn(
            f"{where} has {missing}: it is empty, at least at the top. Check the file, or give "
            "--header-line."
        )
    shown = first_few(map(repr, first), 8)
    hint = "--header-line and --delimiter describe an unusual table."
    if other_line:
        hint = f"If line {other_line} is the header, give --header-line {other_line}."
    return NoTextColumn(
        f"{where} has {missing}: line {line} has {shown}. Name the sentence's column with "
        f"--text-column, or give its number there if the table has no header. {hint}"
    )


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _width(cells: Sequence[str]) -> int:
    """Return the number of cells, without the empty ones at the end."""
    return max((position for position, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _has_text(readings: Mapping[str, Rows], line: int) -> bool:
    """Return whether a line is more than white space and separators."""
    rows_there = [rows[line] for rows in readings.values() if line in rows]
    return bool(rows_there) and all(map(_filled, rows_there))

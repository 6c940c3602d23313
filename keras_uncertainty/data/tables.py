"""CSV and TSV, as spreadsheets save them."""

import csv
import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from keras_uncertainty.data.headers import (
    HEADER_SEARCH,
    Header,
    NoTextColumn,
    Rows,
    column_names,
    find_header,
    is_plainly_a_header,
)
from keras_uncertainty.data.records import Fault, ReadOptions, Record
from keras_uncertainty.data.sources import MAX_RECORD, TOO_LONG, line_fault
from keras_uncertainty.errors import KuzError, counted

log = logging.getLogger(__name__)

DELIMITERS = ",;\t|"

#: A row's first line, and its cells.
Row = tuple[int, list[str] | Fault]


def read_table(
    lines: Iterator[str], where: str, form: str, options: ReadOptions
) -> Iterator[Record]:
    """Yield each row that is not empty, with a field for each column.

    Args:
        where: The file's name, for messages.
        form: `"csv"` or `"tsv"`.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    first = options.header_line or 1
    head = _first_lines(islice(lines, first - 1, None))
    header = _header(head, first, where, form, options)
    columns = column_names(header, where, options)

    start = header.line or first
    splitter = _Splitter(header, head[start - first] if header.line else "", where, options)
    rows = splitter.rows(chain(head[start - first :], lines), start)
    names = None
    if header.line:
        _, cells = next(rows)
        if isinstance(cells, Fault):
            raise KuzError(f"{where}, line {header.line}: {cells.cause}")
        names = cells
    yield from table_records(rows, columns, names, where)


def table_records(
    rows: Iterable[tuple[int, list | Fault]], columns: list[str], header: list | None, where: str
) -> Iterator[Record]:
    """Name the cells. Leave out empty rows, and the copies of the header in joined tables."""
    width, copies = len(columns), 0
    for number, cells in rows:
        if isinstance(cells, Fault):
            yield number, cells
        elif cells == header and width > 1:
            copies += 1
        elif any(cell is not None and str(cell).strip() for cell in cells):
            yield number, dict(zip(columns, cells + [""] * (width - len(cells)), strict=False))
    if copies:
        log.warning("%s repeats its header in %d of its rows, which are left out.", where, copies)


def _first_lines(lines: Iterable[str]) -> list[str]:
    head, characters = [], 0
    for line in islice(lines, HEADER_SEARCH):
        head.append(line)
        characters += len(line)
        if characters > MAX_RECORD:
            break
    return head


def _header(head: list[str], first: int, where: str, form: str, options: ReadOptions) -> Header:
    delimiters = options.delimiter or DELIMITERS
    if form == "tsv" and not options.delimiter:
        # The sentences in a TSV have bare commas, so only a clear first line overrules the suffix.
        top = next((line for line in head if line.strip()), "")
        delimiters = next((d for d in "\t,;|" if is_plainly_a_header(top, d, options)), "\t")
    readings = {d: _first_rows(head, first, d, options) for d in delimiters}
    try:
        return find_header(readings, where, options)
    except NoTextColumn:
        for number, line in enumerate(head, first):
            if fault := line_fault(line, options.encoding):
                raise KuzError(f"{where}, line {number}: {fault}") from None
        raise


def _first_rows(head: list[str], first: int, delimiter: str, options: ReadOptions) -> Rows:
    """Return the rows of the first lines, read leniently, as a title may have any quotes."""
    quoting: Any = csv.QUOTE_NONE if options.quotes == "plain" else csv.QUOTE_MINIMAL
    reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True, quoting=quoting)
    rows, line = {}, first
    with suppress(csv.Error):  # A cell that is too long is refused when its row is read.
        for cells in reader:
            rows[line], line = cells, first + reader.line_num
    return rows


class _Splitter:
    """Cuts lines into rows of cells. A row with a broken quote costs only its own line."""

    def __init__(self, header: Header, header_text: str, where: str, options: ReadOptions) -> None:
        self._delimiter, self._width = header.delimiter, len(header.cells)
        self._where, self._encoding = where, options.encoding
        self._plain = options.quotes == "plain"
        # Some programs quote the cells of a TSV, and others write every quote as it is.
        self._either = header.delimiter == "\t" and not options.quotes and '"' not in header_text
        self._noted = False
        # A space after each separator is layout only if the header has one too.
        self._spaced = f"{header.delimiter} " in header_text and header.delimiter != " "

    def rows(self, lines: Iterator[str], number: int) -> Iterator[Row]:
        """Yield each row, given the number of the first line."""
        again: deque[str] = deque()  # The lines that a broken quote ran over.
        while True:
            recovering = bool(again)
            taken = [again.popleft() if recovering else next(lines, "")]
            if not taken[0]:
                return
            try:
                # No line is read more than twice: only the last of `again` may start a longer row.
                cells = self._cells(taken, iter(()) if again else lines, number)
            except csv.Error as error:
                cells = self._split(taken[0]) if self._either else _broken(error, taken, number)
                again.extend(taken[1:])
                del taken[1:]
            if fault := line_fault("".join(taken), self._encoding):
                yield number, Fault(fault)
            elif isinstance(cells, Fault):  # Each of its lines may be a row, and so each counts.
                yield from ((number + offset, cells) for offset in range(len(taken)))
            else:
                yield number, self._checked(cells, recovering and not self._either)
            number += len(taken)

    def _cells(self, taken: list[str], lines: Iterator[str], number: int) -> list[str] | Fault:
        """Return the row that starts with `taken`'s line, and add any further lines to `taken`."""
        if self._plain or '"' not in taken[0]:
            return self._split(taken[0])
        cells = self._unquote(taken, lines)
        return self._one_meaning(cells, taken, number) if self._either else cells

    def _split(self, line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(self._delimiter)
        return [cell.lstrip(" ") for cell in cells] if self._spaced else cells

    def _unquote(self, taken: list[str], lines: Iterator[str]) -> list[str]:
        def row_lines() -> Iterator[str]:
            yield taken[0]
            characters = len(taken[0])
            while characters <= MAX_RECORD and (line := next(lines, "")):
                taken.append(line)
                characters += len(line)
                yield line

        reader = csv.reader(
            row_lines(), delimiter=self._delimiter, skipinitialspace=self._spaced, strict=True
        )
        return next(reader)

    def _checked(self, cells: list[str], recovering: bool) -> list[str] | Fault:
        """Return the cells, if they fit under the header."""
        if len(cells) == self._width:
            return cells
        count = f"{counted(len(cells), 'cell')} under {self._width} column names."
        # Under a single name, even a separator at the end of a line may be part of the text.
        if self._width == 1 or any(map(str.strip, cells[self._width :])):
            return Fault(
                f"{count} Put quotes around text that holds {self._delimiter!r}, or check the "
                "separator (--delimiter)."
            )
        if recovering and len(cells) < self._width and any(map(str.strip, cells)):
            return Fault(f"{count} It may be part of the bad row above. Mend that.")
        return cells

    def _one_meaning(self, cells: list[str], taken: list[str], number: int) -> list[str] | Fault:
        """Return the cells of a TSV's row, unless its quotes could as well be ordinary text."""
        tabs = sum(line.count("\t") for line in taken)
        if len(taken) > 1 and (self._width == 1 or tabs >= self._width):
            joined = f"lines {number} to {number + len(taken) - 1}"
        elif len(cells) < self._width and tabs >= len(cells):
            joined = "its cells"
        else:
            if not self._noted and cells != self._split(taken[0]):
                self._noted = True
                log.warning(
                    "%s, line %d: the quotes around a cell are not taken as its text. "
                    "--quotes plain keeps them, and --quotes csv leaves out this note.",
                    self._where,
                    number,
                )
            return cells
        return Fault(
            f"quotes join {joined} into one. Give --quotes plain if they are ordinary text, or "
            "--quotes csv if they enclose a cell."
        )


def _broken(error: csv.Error, taken: list[str], number: int) -> Fault:
    if sum(map(len, taken)) > MAX_RECORD:
        return Fault(f"an unclosed quote, or {TOO_LONG}")
    return Fault(
        f"{error}. Check the quotes from there to line {number + len(taken) - 1}. "
        "If they are ordinary text, give --quotes plain."
    )

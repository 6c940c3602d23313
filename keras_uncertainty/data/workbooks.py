"""XLSX, through python-calamine. Each sheet that has the text column is a table."""

import io
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from keras_uncertainty.data.headers import HEADER_SEARCH, NoTextColumn, column_names, find_header
from keras_uncertainty.data.records import ReadOptions, Record, describe, find_column, fold
from keras_uncertainty.data.tables import table_records
from keras_uncertainty.documents.files import MEGABYTE, open_bytes
from keras_uncertainty.errors import KuzError, unknown_name

log = logging.getLogger(__name__)

#: The most bytes in a workbook, zipped or unzipped. A whole sheet is in memory at once.
MAX_WORKBOOK = 200 * MEGABYTE
#: The most cells from A1 to a sheet's last row and column with a value. Empty ones take memory too.
MAX_CELLS = 10_000_000

#: How the container of a `.xls`, or of a workbook with a password, starts.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
#: The column and row of a cell that is not just `<c ... />`.
_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_LONGEST_TAG = 1000


def read_workbook(path: Path, options: ReadOptions) -> Iterator[tuple[str, Iterator[Record]]]:
    """Yield the name and the records of each sheet to read. A note names the other sheets."""
    with open_bytes(path) as file:
        content = file.read(MAX_WORKBOOK + 1)
    where = describe(path)
    try:
        _check_limits(content, where)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            yield from _tables(workbook, path, options)
    except KuzError:
        raise
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise KuzError(f"{where} cannot be read as XLSX ({error}). Save it again.") from error


def _tables(
    workbook: CalamineWorkbook, path: Path, options: ReadOptions
) -> Iterator[tuple[str, Iterator[Record]]]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if options.sheet is None:
        chosen = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    elif not (chosen := [name for name in names if fold(name) == fold(options.sheet)]):
        raise KuzError(f"{describe(path)}: {unknown_name('sheet', options.sheet, names)}")
    read, empty, refusals = [], [], []
    for name in chosen:
        rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
        if not rows:
            empty.append(name)
            continue
        try:
            records = _records(rows, describe(path, name), options)
        except NoTextColumn as error:
            refusals.append(error)
            continue
        read.append(name)
        yield name, records
    if not read:
        raise refusals[0] if refusals else KuzError(f"{describe(path)} is empty. Check the file.")
    others = [name for name in names if name not in read + empty]
    if options.sheet is None and (others or len(read) > 1):
        note = f"{describe(path)}: read {', '.join(map(repr, read))}"
        if others:
            note += f"; left out {', '.join(map(repr, others))} (hidden, or no text column)"
        log.warning("%s. --sheet picks one sheet.", note)


def _records(rows: list[list[Any]], where: str, options: ReadOptions) -> Iterator[Record]:
    first = options.header_line or 1
    head = enumerate(rows[first - 1 :][:HEADER_SEARCH], first)
    header = find_header({"": {n: list(map(_shown, row)) for n, row in head}}, where, options)
    columns = column_names(header, where, options)
    names, body = rows[header.line - 1] if header.line else None, rows[header.line :]

    data = [row for row in body if row != names or len(columns) == 1]
    text = find_column(columns, options.text_names)
    for index, column in enumerate(columns):
        _give_one_type(data, index, as_text=column == text)
    return table_records(enumerate(body, header.line + 1), columns, names, where)


def _give_one_type(rows: list[list[Any]], index: int, as_text: bool) -> None:
    """Turn a column of mixed types into text. In any other column, an empty cell becomes null."""
    values = [row[index] for row in rows if row[index] != ""]
    kinds = set(map(type, values))
    convert: Any = None
    if as_text or not kinds or str in kinds:
        convert = _shown
    elif kinds <= {int, float}:
        convert = int if all(map(_is_whole, values)) else float
    elif kinds == {date, datetime}:  # calamine gives a date for a time at midnight.
        convert = _as_datetime
    elif len(kinds) > 1:
        convert = _shown
    for row in rows:
        if row[index] == "" and convert is not _shown:
            row[index] = None
        elif convert:
            row[index] = convert(row[index])


def _is_whole(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 2**53 and value == int(value)


def _shown(value: Any) -> str:
    return str(int(value) if _is_whole(value) else value)


def _as_datetime(value: date) -> datetime:
    return value if isinstance(value, datetime) else datetime.combine(value, time())


def _check_limits(content: bytes, where: str) -> None:
    if content.startswith(_COMPOUND_FILE):
        raise KuzError(f"{where} has a password, or is an old .xls. Save it as XLSX without one.")
    too_large = f"{where} unzips to more than {MAX_WORKBOOK // MEGABYTE} MB. Save it as CSV."
    if len(content) > MAX_WORKBOOK:
        raise KuzError(too_large)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK:
            raise KuzError(too_large)
        for member in archive.infolist():
            with archive.open(member) as file:
                if _area(file) > MAX_CELLS:
                    raise KuzError(
                        f"{where} has a sheet that spans more than {MAX_CELLS:,} cells. "
                        "Delete any stray cell far from the table, or save it as CSV."
                    )


def _area(file: IO[bytes]) -> int:
    """Return the number of cells that a sheet's XML spans. Its stated dimension is often wrong."""
    rows = columns = 0
    tail = b""
    while rows * columns <= MAX_CELLS and (piece := file.read(1 << 20)):
        if cells := _CELL.findall(tail + piece):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column, letters))
        tail = piece[-_LONGEST_TAG:]
    return rows * columns


def _column(letters: bytes) -> int:
    """Return a column's number: 1 for A, 27 for AA."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number

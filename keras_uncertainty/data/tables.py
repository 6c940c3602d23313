"""CSV and TSV, as spreadsheets save them."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from keras_uncertainty.data.records import Fault, ReadOptions, Record, fold
from keras_uncertainty.data.sources import MAX_RECORD, line_fault
from keras_uncertainty.errors import KuzError

#: A table's header must be among this many first lines.
_HEADER_SEARCH = 30


def read_table(lines: Iterator[str], path: Path, options: ReadOptions) -> Iterator[Record]:
    """Yield each row that is not empty, with a field for each column."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    head = list(islice(lines, _HEADER_SEARCH))
    skipped, delimiter = _find_header(head, path, options)
    faults: list[str] = []

    def checked() -> Iterator[str]:
        for line in chain(head[skipped:], lines):
            if fault := line_fault(line, options.encoding):
                faults.append(fault)
            yield _quote_plain_cells(line) if delimiter == "\t" and '"' in line else line

    rows = csv.reader(checked(), delimiter=delimiter, skipinitialspace=True, strict=True)
    header, columns = None, []
    while True:
        number = skipped + rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            end = skipped + rows.line_num
            faults.append(f"{error}. Check the quotes from there to line {end}.")
        if faults and header is None:
            raise KuzError(f"{path}, line {number}: {faults[0]}")
        if faults:
            yield number, Fault(faults[0])
            faults.clear()
        elif header is None:
            header, columns = row, _column_names(row, path, options)
        elif len(row) > len(header) and any(map(str.strip, row[len(header) :])):
            cause = f"{len(row)} cells under {len(header)} column names."
            yield number, Fault(f"{cause} Put quotes around text that holds {delimiter!r}.")
        elif any(map(str.strip, row)) and row != header:
            yield number, dict(zip(columns, row + [""] * len(columns), strict=False))


def _column_names(header: list[str], path: Path, options: ReadOptions) -> list[str]:
    """Return a name of its own for each column, so that none is lost."""
    for name in (*options.text_names, *options.label_names):
        if list(map(fold, header)).count(name) > 1:
            raise KuzError(f"{path} has two columns named {name!r}. Rename one.")
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell.strip("\ufeff \t") or f"column_{position}"
        while name in names:
            name += f"_{position}"
        names[name] = None
    return list(names)


def _quote_plain_cells(line: str) -> str:
    """Protect a tab-separated cell that merely opens with a quotation, as in `"Yes," he said`."""
    body = line.rstrip("\r\n")
    cells = [
        '"' + cell.replace('"', '""') + '"'
        if cell.startswith('"') and '"' in cell[1:].replace('""', "")[:-1]
        else cell
        for cell in body.split("\t")
    ]
    return "\t".join(cells) + line[len(body) :]


def _find_header(head: list[str], path: Path, options: ReadOptions) -> tuple[int, str]:
    """Return the index of the line that names the text column, and its separator."""
    found = [
        (len(cells) == 1, index, delimiter)
        for index, line in enumerate(head)
        for delimiter in ("\t,;|" if "tsv" in (options.input_format, path.suffix[1:]) else ",;\t|")
        if {*options.text_names} & {*map(fold, cells := _cells([line[:100_000]], delimiter))}
    ]
    if found:  # A lone cell may be a title, so a line with several cells wins.
        _, index, delimiter = min(found, key=lambda candidate: candidate[:2])
        return index, delimiter
    for number, line in enumerate(head, 1):
        if fault := line_fault(line, options.encoding):
            raise KuzError(f"{path}, line {number}: {fault}")
    raise KuzError(
        f"{path} has no column named {options.text_names[0]!r}. Add a header row, or name "
        "the sentence's column with --text-column."
    )


def _cells(line: Iterable[str], delimiter: str) -> list[str]:
    return next(csv.reader(line, delimiter=delimiter, skipinitialspace=True), [])

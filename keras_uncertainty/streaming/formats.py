"""What the output formats share, and the two simplest: JSON Lines and CSV.

Any process may `render` rows. One then calls `write` on all the parts, in order.
"""

import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import IO, Any, ClassVar

from keras_uncertainty.data.records import Block
from keras_uncertainty.errors import KuzError
from keras_uncertainty.escaping import printable, spreadsheet_safe
from keras_uncertainty.streaming.fields import PLACE_TYPES
from keras_uncertainty.streaming.json_text import as_string, only_ascii, to_json
from keras_uncertainty.streaming.labelling import Labeller
from keras_uncertainty.streaming.rows import Row, place_fields


@dataclass
class Format(ABC):
    """An output format.

    Attributes:
        verdict: The names of the fields that a prediction adds.
        keep_arrow: Whether it needs no Python values for the columns of Parquet input.
    """

    verdict: tuple[str, ...]
    keep_arrow: ClassVar[bool] = False

    def survey(self, block: Block, labeller: Labeller) -> None:  # noqa: B027
        """Take note of a block's columns, before anything is rendered."""

    @abstractmethod
    def render(self, rows: list[Row]) -> Any:
        """Return a part of the output."""

    def header(self) -> bytes:
        """Return what precedes the first part."""
        return b""

    def write(self, parts: Iterable[Any], file: IO[bytes]) -> None:
        for index, part in enumerate(parts):
            file.write(self.header() + part if index == 0 else part)
            file.flush()


def encode(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


class JsonLines(Format):
    def render(self, rows: list[Row]) -> bytes:
        lines = [only_ascii(to_json(row.record(self.verdict))) for row in rows]
        return b"\n".join([*lines, b""])


@dataclass
class Columnar(Format):
    """A format that must name its columns before it has seen all rows."""

    _own: dict[str, None] = field(default_factory=dict, init=False)
    _places: set[str] = field(default_factory=set, init=False)

    @property
    def columns(self) -> list[str]:
        places = [name for name in PLACE_TYPES if name in self._places]
        return [*(self._own | {"text": None}), *self.verdict, *places]

    def survey(self, block: Block, labeller: Labeller) -> None:
        self._places.update(place_fields(block, labeller.split))
        if block.unit != "character":
            self._survey_table(block, labeller)

    def _survey_table(self, block: Block, labeller: Labeller) -> None:
        for columns in labeller.own_columns(block):
            self._own.update(dict.fromkeys(columns))

    def _records(self, rows: list[Row]) -> list[dict[str, Any]]:
        """Return the rows' records, unless one has a field without a column."""
        records, known = [row.record(self.verdict) for row in rows], set(self.columns)
        for record in records:
            if not known.issuperset(record):
                raise late_column(record["source"], next(n for n in record if n not in known))
        return records


def late_column(source: str, name: str) -> KuzError:
    return KuzError(
        f"{source} brings the column {name!r}, which its first rows lack. "
        "Use --format jsonl, or give input that has the same columns throughout."
    )


@dataclass
class Csv(Columnar):
    """CSV that is safe in a spreadsheet; and in a terminal too, if it goes to one."""

    terminal: bool = False

    def render(self, rows: list[Row]) -> bytes:
        columns = self.columns
        return self._lines(map(record.get, columns) for record in self._records(rows))

    def header(self) -> bytes:
        return self._lines([self.columns])

    def _lines(self, rows: Iterable[Iterable[Any]]) -> bytes:
        text, cell = io.StringIO(), _terminal_cell if self.terminal else _cell
        # Bare text would be cut into cells, each a possible formula, where `;` is the separator.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(cell, row) for row in rows)
        return encode(text.getvalue())


def _cell(value: Any) -> Any:
    if type(value) is str:
        return spreadsheet_safe(value)
    if value is None or type(value) is int or isinstance(value, float):
        return value
    return spreadsheet_safe(as_string(value))


def _terminal_cell(value: Any) -> Any:
    value = _cell(value)
    return printable(value) if isinstance(value, str) else value

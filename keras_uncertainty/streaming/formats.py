"""The text formats. Any process may `render` rows; one then calls `write` on all, in order."""

import csv
import io
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import IO, Any

from keras_uncertainty.data.labelled import HEDGE_LABELS
from keras_uncertainty.errors import KuzError
from keras_uncertainty.escaping import printable, spreadsheet_safe, xml_text
from keras_uncertainty.streaming.labelling import Row

_HIGHLIGHT = "\x1b[1;30;43m{}\x1b[0m"
# Dates, decimals and bytes come from Parquet.
_to_json = json.JSONEncoder(default=str, check_circular=False).encode
_to_cell = json.JSONEncoder(default=str, ensure_ascii=False).encode


class Format(ABC):
    def begin(self, rows: list[Row], types: Mapping[str, Any]) -> None:  # noqa: B027
        """Take the columns from the first rows, given the Arrow types that the input states."""

    @abstractmethod
    def render(self, rows: list[Row]) -> Any:
        """Return a part of the output."""

    def header(self) -> bytes:
        """Return what precedes the first part."""
        return b""

    def write(self, parts: Iterable[Any], file: IO[bytes]) -> None:
        for index, part in enumerate(parts):
            file.write(part if index else self.header() + part)
            file.flush()


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def _marked(row: Row) -> list[tuple[str, bool]]:
    """Return a row's text in pieces, and whether each is a cue."""
    text, pieces, position = row["text"], [], 0
    shift = row["start"] if _is_placed(row) else 0
    for cue in row.get("cues", ()):
        start, end = max(cue["start"] - shift, position), cue["end"] - shift
        pieces += [(text[position:start], False), (text[start:end], True)]
        position = end
    return [*pieces, (text[position:], False)]


def _is_placed(row: Row) -> bool:
    """Return whether the row ends with our `start` and `end`, rather than having a user's own."""
    return next(reversed(row)) == "end"


class JsonLines(Format):
    def render(self, rows: list[Row]) -> bytes:
        return "".join([_to_json(row) + "\n" for row in rows]).encode()


@dataclass
class Table(Format):
    """A line for each sentence, for people. It streams, so its columns have fixed widths."""

    labels: tuple[str, str]
    colour: bool
    places: bool

    def render(self, rows: list[Row]) -> bytes:
        return _encode("".join(map(self._line, rows)))

    def header(self) -> bytes:
        return _encode(self._cells("label", "probability", "cues", "text"))

    def _line(self, row: Row) -> str:
        pieces = [(_one_line(piece), is_cue) for piece, is_cue in _marked(row)]
        text = "".join(_HIGHLIGHT.format(p) if cue and self.colour else p for p, cue in pieces)
        text += " (truncated)" * row["truncated"]
        if self.places:
            place = [row["source"], *([row["line"]] if "line" in row else [])]
            place += [f"{row['start']}-{row['end']}"] if _is_placed(row) else []
            text += f"  ({printable(':'.join(map(str, place)))})"
        cues = ", ".join(piece for piece, is_cue in pieces if is_cue)
        return self._cells(self.labels[row["label"]], f"{row['probability']:.3f}", cues, text)

    def _cells(self, label: str, probability: str, cues: str, text: str) -> str:
        width = max(map(len, (*self.labels, "label")))
        return f"{printable(label):{width}}  {probability:>11}  {cues:14}  {text}\n"


def _one_line(text: str) -> str:
    return printable(text.replace("\r\n", " ").replace("\n", " ").replace("\t", " "))


@dataclass
class Columnar(Format):
    """A format that must name its columns before it has seen all rows."""

    columns: dict[str, None] = field(default_factory=dict)

    def begin(self, rows: list[Row], types: Mapping[str, Any]) -> None:
        self.columns = dict.fromkeys(name for row in rows for name in row)

    def _check(self, rows: list[Row]) -> None:
        for row in rows:
            if not row.keys() <= self.columns.keys():
                name = next(name for name in row if name not in self.columns)
                raise KuzError(
                    f"{row['source']} brings the column {name!r}, which the first rows lack. "
                    "Use --format jsonl, or give input that has the same columns throughout."
                )


class Csv(Columnar):
    def render(self, rows: list[Row]) -> bytes:
        self._check(rows)
        return self._lines(map(row.get, self.columns) for row in rows)

    def header(self) -> bytes:
        return self._lines([self.columns])

    def _lines(self, rows: Iterable[Iterable[Any]]) -> bytes:
        text = io.StringIO()
        # Bare text would be cut into cells, each a possible formula, where `;` is the separator.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
        return _encode(text.getvalue())


def _cell(value: Any) -> Any:
    if value is None or type(value) in (int, float):
        return value
    return (
        _to_cell(value) if isinstance(value, bool | list | dict) else spreadsheet_safe(str(value))
    )


class CorpusXml(Format):
    """The markup of the CoNLL-2010 shared task's task 1, with a document for each source."""

    def render(self, rows: list[Row]) -> list[tuple[str, str, str]]:
        """Return each sentence's document, its id if it has one, and the rest of its element."""
        return [
            (
                xml_text(str(row.get("doc") or row["source"])),
                xml_text(str(row.get("id", ""))),
                _rest(row),
            )
            for row in rows
        ]

    def write(self, parts: Iterable[list[tuple[str, str, str]]], file: IO[bytes]) -> None:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<Annotation>\n<DocumentSet>\n')
        documents = groupby((sentence for part in parts for sentence in part), lambda s: s[0])
        for document, (name, sentences) in enumerate(documents, 1):
            opening = f'<Document>\n<DocID>{name}</DocID>\n<DocumentPart type="Text">\n'
            file.write(opening.encode())
            for number, (_, given, rest) in enumerate(sentences, 1):
                file.write(f'<sentence id="{given or f"S{document}.{number}"}" {rest}\n'.encode())
            file.write(b"</DocumentPart>\n</Document>\n")
        file.write(b"</DocumentSet>\n</Annotation>\n")


def _rest(row: Row) -> str:
    pieces = (f"<ccue>{xml_text(p)}</ccue>" if cue else xml_text(p) for p, cue in _marked(row))
    return f'certainty="{HEDGE_LABELS[row["label"]]}">{"".join(pieces)}</sentence>'

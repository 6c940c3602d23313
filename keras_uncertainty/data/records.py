"""The record: the fields of one row, line or sentence of a file, whatever its format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from keras_uncertainty.errors import KuzError

INPUT_FORMATS = ("text", "csv", "tsv", "jsonl", "parquet", "xml")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a file cannot say for itself. Column names match in any letter case.

    Attributes:
        input_format: One of text, csv, tsv, jsonl, parquet and xml; by default, by the suffix.
        encoding: The default is UTF-8, with or without a BOM. XML and Parquet state their own.
        text_column: The field that holds the sentence; by default `text` or `sentence`.
        label_column: The field that holds the label; by default `label` or `certainty`.
        positive_label: The label of class 1, where the spellings are not the usual ones.
    """

    input_format: str | None = None
    encoding: str = "utf-8-sig"
    text_column: str | None = None
    label_column: str | None = None
    positive_label: str | None = None

    @property
    def text_names(self) -> tuple[str, ...]:
        return (fold(self.text_column),) if self.text_column else ("text", "sentence")

    @property
    def label_names(self) -> tuple[str, ...]:
        return (fold(self.label_column),) if self.label_column else ("label", "certainty")

    @property
    def no_text(self) -> str:
        """The fault of a record without a sentence."""
        return (
            f"no string in a field named {self.text_names[0]!r}. "
            "Name the sentence's field with --text-column."
        )


class Fault(NamedTuple):
    """Stands for a record that cannot be read. `cause` ends with the remedy."""

    cause: str


#: A record's line (in Parquet and XML, its number), and its fields.
Record = tuple[int, dict[str, Any] | Fault]


class Block(NamedTuple):
    """Consecutive records of one file, which another process may parse.

    Attributes:
        source: The file's name.
        items: What `parse` turns into records; by default, the records themselves.
        unit: What a record's number counts.
        own_columns: Whether the file names its columns. Otherwise the sentence is in `text`.
        schema: The Arrow types of the fields, where the file states them.
    """

    source: str
    items: Any
    parse: Callable[[Any], Iterable[Record]] = iter
    unit: str = "line"
    own_columns: bool = False
    schema: Any = None

    def records(self) -> Iterable[Record]:
        return self.parse(self.items)

    def text_names(self, options: ReadOptions) -> tuple[str, ...]:
        return options.text_names if self.own_columns else ("text",)

    def error(self, number: int, cause: str) -> KuzError:
        source = "Standard input" if self.source == "-" else self.source
        return KuzError(f"{source}, {self.unit} {number}: {cause}")


def fold(name: str) -> str:
    """Return the form in which column names are compared."""
    return name.strip().strip("\ufeff").strip().lower()


def find_column(columns: Iterable[str], names: Iterable[str]) -> str | None:
    """Return the column that has the first of these folded names that any has."""
    folded = {fold(column): column for column in sorted(columns)}  # Lower case comes last.
    return next((folded[name] for name in names if name in folded), None)

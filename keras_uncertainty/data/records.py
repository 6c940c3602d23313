"""The record: the fields of one row, line or sentence of a file, whatever its format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from keras_uncertainty.documents import DOCUMENT_FORMATS
from keras_uncertainty.documents.files import DEFAULT_ENCODING
from keras_uncertainty.documents.languages import language_code
from keras_uncertainty.errors import KuzError, check_choice

INPUT_FORMATS = ("text", "csv", "tsv", "jsonl", "json", "parquet", "xlsx", "xml", *DOCUMENT_FORMATS)
#: The formats that only labelled data comes in.
ANNOTATION_FORMATS = ("brat", "conll")
QUOTES = ("csv", "plain")
#: A block ends at this many records, or once it has this many characters.
BLOCK_RECORDS = 2048
BLOCK_CHARACTERS = 1_000_000
#: What `nested_value` gives for a field that a record lacks. `None` is a field that holds null.
MISSING: Any = object()


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Column names match in any letter case.

    Attributes:
        input_format: One of `INPUT_FORMATS` or `ANNOTATION_FORMATS`; by default, by the suffix.
        encoding: The default is UTF-8. A BOM is never text. XML, Parquet and XLSX state their own.
        text_column: The field that holds the sentence; by default `text` or `sentence`. It may be
            nested (`review.body`), or a column's number, from 1, in a table without a header.
        label_column: The field that holds the label, likewise; by default `label` or `certainty`.
        positive_label: The label of class 1, where the spellings are not the usual ones.
        header_line: The line with a table's column names, from 1; or 0 if there is none.
        delimiter: The character between the cells of CSV or TSV; by default, the header's.
        quotes: `"csv"` if quotes enclose cells, or `"plain"` if they are text like any other.
        sheet: The one sheet of a workbook to read; by default, all that have the text column.
        cue_types: The types of annotation that are cues, as a list or as `"A,B"`. They become the
            kinds, in lower case; `"Type=kind"` gives one another name.
        language: The code of the language whose rules split prose into sentences, such as `"es"`.
        classes: The labels of the classes in their order, as a list or as `"a,b,c"`. By default,
            more than two are in the order of the alphabet, or of their numbers.
    """

    input_format: str | None = None
    encoding: str = DEFAULT_ENCODING
    text_column: str | None = None
    label_column: str | None = None
    positive_label: str | None = None
    header_line: int | None = None
    delimiter: str | None = None
    quotes: str | None = None
    sheet: str | None = None
    cue_types: str | Sequence[str] | None = None
    language: str | None = None
    classes: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.classes is not None:
            given = self.classes.split(",") if isinstance(self.classes, str) else self.classes
            names = tuple(str(name).strip() for name in given)
            if len(names) < 2 or len({name.lower() for name in names if name}) < len(names):
                raise KuzError(f"The classes are {list(names)}. Name two or more, each once.")
            if self.positive_label is not None:
                raise KuzError("The classes are known already. Leave out --positive-label.")
            object.__setattr__(self, "classes", names)
        if self.language is not None:
            object.__setattr__(self, "language", language_code(self.language))
        if self.input_format:
            check_choice("input format", self.input_format, INPUT_FORMATS + ANNOTATION_FORMATS)
        if self.quotes:
            check_choice("kind of quotes", self.quotes, QUOTES)
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise KuzError(f"{self.delimiter!r} cannot divide cells. Give one character, or tab.")

    @cached_property
    def text_names(self) -> tuple[str, ...]:
        return _spellings(self.text_column) if self.text_column else ("text", "sentence")

    @cached_property
    def label_names(self) -> tuple[str, ...]:
        return _spellings(self.label_column) if self.label_column else ("label", "certainty")

    @property
    def no_text(self) -> str:
        """The fault of a record without a sentence."""
        return (
            f"no string in a field named {self.text_names[0]!r}. Name the sentence's field with "
            "--text-column, as a.b if it is nested."
        )


def _spellings(column: str) -> tuple[str, ...]:
    """Return the folded names that a user's choice of column stands for."""
    name = fold(column)
    return (name, f"column_{name}") if name.isdecimal() else (name,)


class Fault(NamedTuple):
    """Stands for a record that cannot be read. `cause` ends with the remedy."""

    cause: str


#: A record's number, which counts its block's `unit`, and its fields.
Record = tuple[int, dict[str, Any] | Fault]


class Block(NamedTuple):
    """Consecutive records of one file, which another process may parse.

    Attributes:
        source: The file's name.
        items: What `parse` turns into records; by default, the records themselves.
        unit: What a record's number counts. For prose it is `"character"`.
        own_columns: Whether the file names its columns. Otherwise the sentence is in `text`.
        schema: The Arrow types of the fields, where the file states them. `items` is then the
            first row's number and an Arrow record batch.
        fullness: Roughly its size, where a full block is 1.
        sheet: The workbook's sheet that it comes from.
        is_document: Whether each record has a `sentence`, as `read_document` yields it.
        options: How the file is read, where the text or the label may be nested or null.
    """

    source: str
    items: Any
    parse: Callable[[Any], Iterable[Record]] = iter
    unit: str = "line"
    own_columns: bool = False
    schema: Any = None
    fullness: float = 1.0
    sheet: str | None = None
    is_document: bool = False
    options: ReadOptions | None = None

    def records(self) -> Iterable[Record]:
        """Return the records. A nested text or label is at the top too, and a null text is ""."""
        records = self.parse(self.items)
        return _with_text_and_label(records, self.options) if self.options else records

    def text_names(self, options: ReadOptions) -> tuple[str, ...]:
        return options.text_names if self.own_columns else ("text",)

    def error(self, number: int, cause: str) -> KuzError:
        return KuzError(f"{describe(self.source, self.sheet)}, {self.unit} {number}: {cause}")


def describe(source: object, sheet: str | None = None) -> str:
    """Return how a message names a file, or a sheet of it."""
    name = "Standard input" if str(source) == "-" else str(source)
    return name if sheet is None else f"{name}, sheet {sheet!r}"


def _with_text_and_label(records: Iterable[Record], options: ReadOptions) -> Iterator[Record]:
    nested = [name for name in (*options.text_names, *options.label_names) if "." in name]
    for number, fields in records:
        if not isinstance(fields, Fault):
            for name in nested:
                value = MISSING if find_column(fields, [name]) else nested_value(fields, name)
                if value is not MISSING:
                    fields = fields | {name: value}
            if column := find_column(fields, options.text_names):
                fields = fields | {column: as_text(fields[column])}
        yield number, fields


def as_text(value: Any) -> Any:
    """Return a field as a string if it can stand for one, and otherwise unchanged."""
    if value is None or value != value:  # pandas writes NaN for an empty cell.
        return ""
    if isinstance(value, bytes):  # Some writers of Parquet do not mark their strings as such.
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value
    return value


def nested_value(fields: Mapping[str, Any], path: str) -> Any:
    """Return the value at a folded path, such as `review.body` or `turns.0.text`, or `MISSING`."""
    value: Any = fields
    for step in path.split("."):
        if isinstance(value, dict) and (key := find_column(value, [step])) is not None:
            value = value[key]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None if value is None else MISSING
    return value


def fold(name: str) -> str:
    """Return the form in which column names are compared."""
    return name.strip().strip("\ufeff").strip().lower()


def find_column(columns: Iterable[str], names: Iterable[str]) -> str | None:
    """Try these folded names in order, and return the first column that matches."""
    folded = {fold(column): column for column in sorted(columns)}  # `text` wins over `Text`.
    return next((folded[name] for name in names if name in folded), None)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Make the names distinct, by appending its position to each repeat: `a`, `a_2`."""
    names = list(names)
    given, distinct = set(names), dict[str, None]()
    for position, name in enumerate(names, 1):
        if name in distinct:
            while name in distinct or name in given:
                name += f"_{position}"
        distinct[name] = None
    return list(distinct)

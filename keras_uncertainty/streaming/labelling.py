"""From blocks of records to rows, and their predictions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from keras_uncertainty.data.records import (
    Block,
    Fault,
    ReadOptions,
    Record,
    as_text,
    find_column,
    fold,
    nested_value,
)
from keras_uncertainty.documents.splitting import MAX_SENTENCE, split_sentences
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector
from keras_uncertainty.streaming.fields import make_room, verdict_fields
from keras_uncertainty.streaming.rows import Row, place_fields

_TOO_LONG = f"a text of more than {MAX_SENTENCE:,} characters. Use --split, or leave out --lines."
_NOT_UTF8 = "the text is not UTF-8. Mend it where the file was written."


class Labelled(NamedTuple):
    """The rows of some blocks, and an error for each of their bad records."""

    rows: list[Row]
    errors: list[KuzError]


@dataclass(frozen=True)
class Labeller:
    """Labels blocks.

    Attributes:
        split: Whether a record's text is prose, which gives a row for each sentence.
        reserved: More fields of the output, such as those of other files. An input column with
            one of these names gets another.
        keep_arrow: Whether the output needs no Python values for the columns of Parquet input.
    """

    options: ReadOptions
    split: bool = False
    reserved: tuple[str, ...] = ()
    keep_arrow: bool = False

    def __call__(self, blocks: Iterable[Block], detector: Detector) -> Labelled:
        rows: list[Row] = []
        labelled = Labelled(rows, [])
        for block in blocks:
            if block.unit == "character":
                _read_prose(block, labelled)
            else:
                self._read_table(block, labelled)
        for row, found in zip(rows, detector.predict([row.text for row in rows]), strict=True):
            row.found = found
        return labelled

    def own_columns(self, block: Block) -> Iterator[dict[str, Any]]:
        """Yield the fields of each of a block's records, under their names in the output."""
        names, ours = block.text_names(self.options), self._ours(block)
        for _, fields in block.parse(block.items):
            if not isinstance(fields, Fault):
                _, renamed = _layout(tuple(fields), names, ours, self.split)
                yield dict(zip(renamed, fields.values(), strict=True)) if renamed else fields

    def output_names(self, block: Block) -> list[str]:
        """Return the name that each column of an Arrow block has in the output."""
        columns = tuple(block.schema.names)
        _, renamed = _layout(columns, self.options.text_names, self._ours(block), self.split)
        return renamed or list(columns)

    def _ours(self, block: Block) -> tuple[str, ...]:
        return ("text", *verdict_fields(), *place_fields(block, self.split), *self.reserved)

    def _read_table(self, block: Block, labelled: Labelled) -> None:
        rows, errors = labelled
        names, ours, split = block.text_names(self.options), self._ours(block), self.split
        in_arrow = self.keep_arrow and block.schema is not None
        last_columns, column, renamed = None, None, None
        for number, fields in _text_alone(block, names) if in_arrow else block.parse(block.items):
            if isinstance(fields, Fault):
                errors.append(block.error(number, fields.cause))
                continue
            if (columns := tuple(fields)) != last_columns:
                last_columns, (column, renamed) = columns, _layout(columns, names, ours, split)
            text = nested_value(fields, names[0]) if column is None else fields[column]
            if type(text) is not str and type(text := as_text(text)) is not str:
                cause = _NOT_UTF8 if isinstance(text, bytes) else self.options.no_text
                errors.append(block.error(number, cause))
                continue
            if in_arrow:
                fields = {}
            elif renamed:
                fields = dict(zip(renamed, fields.values(), strict=True))
            if split:
                _split(Row(block, number, fields, text), labelled, self.options.language)
            elif len(text) > MAX_SENTENCE:
                errors.append(block.error(number, _TOO_LONG))
            else:
                rows.append(Row(block, number, fields, text))


def _read_prose(block: Block, labelled: Labelled) -> None:
    for start, fields in block.records():
        if isinstance(fields, Fault):
            labelled.errors.append(block.error(start, fields.cause))
        else:
            row = Row(block, start, {}, fields["text"], start, fields.get("sentence"))
            labelled.rows.append(row)


def _split(whole: Row, labelled: Labelled, language: str | None) -> None:
    """Add a row for each sentence of a record's text, or one row if it has no sentence."""
    block, number = whole.block, whole.number
    try:
        sentences = list(split_sentences([whole.text], language)) or [(0, "")]
    except KuzError as error:
        labelled.errors.append(block.error(number, str(error)))
        return
    columns, repeated = whole.columns | {"text": ""}, 0
    if len(sentences) > 1 and block.schema is not None and not whole.columns:
        first, batch = block.items
        repeated = max(batch.slice(number - first, 1).nbytes - len(whole.text), 0)
    elif len(sentences) > 1:
        repeated = len(str(columns))
    labelled.rows.extend(
        Row(block, number, columns, text, start, repeated=repeated) for start, text in sentences
    )


def _text_alone(block: Block, names: tuple[str, ...]) -> Iterator[Record]:
    """Return the records of an Arrow block, with only the column that holds the text."""
    first, batch = block.items
    column = find_column(batch.schema.names, (*names, names[0].partition(".")[0]))
    if column is None:
        return ((first + index, {}) for index in range(len(batch)))
    return iter(block.parse((first, batch.select([column]))))


@lru_cache(256)
def _layout(
    columns: tuple[str, ...], text_names: tuple[str, ...], ours: tuple[str, ...], split: bool
) -> tuple[str | None, list[str] | None]:
    """Return the text's column, and the columns' names in the output unless they are the same."""
    text = find_column(columns, text_names)
    names = make_room(columns, ours)
    if text is not None and (split or fold(text) == "text"):
        names[columns.index(text)] = "text"
    return text, None if tuple(names) == columns else names

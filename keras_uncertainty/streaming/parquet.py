"""Parquet output. The columns of Parquet input go from Arrow to Arrow, whatever their types."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from typing import IO, Any

import pyarrow
from pyarrow import types
from pyarrow.parquet import ParquetWriter

from keras_uncertainty.data.parquet_rows import python_values
from keras_uncertainty.data.records import Block
from keras_uncertainty.errors import KuzError
from keras_uncertainty.streaming.fields import PLACE_TYPES, VERDICT_TYPES, arrow_type
from keras_uncertainty.streaming.formats import Columnar, late_column
from keras_uncertainty.streaming.json_text import as_string
from keras_uncertainty.streaming.labelling import Labeller
from keras_uncertainty.streaming.rows import Row

_ROW_GROUP_BYTES = 16 << 20
#: Readers of Parquet refuse a schema that nests much deeper.
_MAX_DEPTH = 30
_STRING = pyarrow.string()
_STRINGS = (_STRING, pyarrow.large_string())
_DOES_NOT_FIT = (pyarrow.ArrowException, ValueError, TypeError, OverflowError)
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass
class Parquet(Columnar):
    """A column has the type that Parquet input states, or else that of its first values.

    If no one type holds those, it has strings, in which any other value is JSON.
    """

    keep_arrow = True
    _fields: dict[str, pyarrow.Field] = field(default_factory=dict, init=False)
    _stated: set[str] = field(default_factory=set, init=False)
    _labeller: Labeller = field(init=False, repr=False)

    @property
    def schema(self) -> pyarrow.Schema:
        return pyarrow.schema(map(self._field, self.columns))

    def _field(self, name: str) -> pyarrow.Field:
        own = self._fields.get(name)
        if own is None:
            return pyarrow.field(
                name, arrow_type((VERDICT_TYPES | PLACE_TYPES).get(name, "string"))
            )
        # A column of which only nulls were seen may yet get any value.
        open_ended = types.is_null(own.type) and name not in self._stated
        is_text = name == "text" and own.type not in _STRINGS
        return own.with_type(_STRING) if open_ended or is_text else own

    def survey(self, block: Block, labeller: Labeller) -> None:
        self._labeller = labeller
        super().survey(block, labeller)

    def _survey_table(self, block: Block, labeller: Labeller) -> None:
        if block.schema is not None:
            names = labeller.output_names(block)
            fields = {n: f.with_name(n) for n, f in zip(names, block.schema, strict=True)}
            self._stated.update(names)
        else:
            values: dict[str, list[Any]] = {}
            for columns in labeller.own_columns(block):
                for name, value in columns.items():
                    values.setdefault(name, []).append(value)
            fields = {n: pyarrow.field(_encodable(n), _type_of(v)) for n, v in values.items()}
        for name, column in fields.items():
            known = self._fields.get(name, column)
            kind = _common_type(known.type, column.type) or _STRING
            self._fields[name] = known.with_type(kind).with_nullable(True)
            self._own[name] = None

    def render(self, rows: list[Row]) -> pyarrow.Table:
        schema = self.schema
        # Each Arrow block is a run of its own. Other rows go together, even from different files.
        runs = groupby(rows, lambda row: None if row.block.schema is None else id(row.block))
        return pyarrow.Table.from_batches([self._batch([*run], schema) for _, run in runs], schema)

    def write(self, parts: Iterable[pyarrow.Table], file: IO[bytes]) -> None:
        parts = iter(parts)
        first = list(islice(parts, 1))  # The schema is known only after that.
        with ParquetWriter(file, self.schema) as writer:
            group, size = [], 0
            for part in chain(first, parts):
                group.append(part)
                size += part.nbytes
                if size > _ROW_GROUP_BYTES:
                    writer.write_table(pyarrow.concat_tables(group))
                    group, size = [], 0
            if group:
                writer.write_table(pyarrow.concat_tables(group))

    def _batch(self, rows: list[Row], schema: pyarrow.Schema) -> pyarrow.RecordBatch:
        records, kept = self._records(rows), self._kept_columns(rows)
        arrays = []
        for name, kind in zip(self.columns, schema.types, strict=True):
            try:
                if name in kept:
                    arrays.append(_cast(kept[name], kind))
                else:
                    values = [record.get(name) for record in records]
                    arrays.append(_array(values, kind, check=name in self._own))
            except _DOES_NOT_FIT as error:
                raise KuzError(
                    f"The column {name!r} of {rows[0].block.source} has values that no one "
                    "Parquet type holds. Use --format jsonl."
                ) from error
        return pyarrow.record_batch(arrays, schema=schema)

    def _kept_columns(self, rows: list[Row]) -> dict[str, pyarrow.Array]:
        """Return the input's columns for rows of one Arrow block; for other rows, none."""
        block = rows[0].block
        if block.schema is None:
            return {}
        first, batch = block.items
        indices = [row.number - first for row in rows]
        columns = dict(zip(self._labeller.output_names(block), batch.columns, strict=True))
        columns.pop("text", None)
        if late := [name for name in columns if name not in self._own]:
            raise late_column(block.source, late[0])
        if indices == list(range(len(batch))):
            return columns
        return {name: _take(column, indices) for name, column in columns.items()}


def _take(column: pyarrow.Array, indices: list[int]) -> pyarrow.Array:
    try:
        return column.take(indices)
    except pyarrow.ArrowNotImplementedError:  # For string views.
        return pyarrow.concat_arrays([column.slice(index, 1) for index in indices])


def _cast(column: pyarrow.Array, kind: pyarrow.DataType) -> pyarrow.Array:
    if column.type == kind:
        return column
    if kind == _STRING:
        return _array(python_values(column), kind, check=False)
    if _common_type(kind, column.type) != kind:
        raise TypeError(column.type)
    return column.cast(kind)


def _array(values: list[Any], kind: pyarrow.DataType, check: bool) -> pyarrow.Array:
    if kind in _STRINGS:
        values = [v if v is None or type(v) is str else as_string(v) for v in values]
    # Arrow would silently cut 1.5 to 1 for integers, or drop a key that a struct lacks.
    elif check and _common_type(kind, _inferred(values)) != kind:
        raise TypeError(kind)
    try:
        return pyarrow.array(values, kind)
    except UnicodeEncodeError:
        return pyarrow.array(_encodable(values), kind)


def _inferred(values: list[Any]) -> pyarrow.DataType:
    kinds = set(map(type, values)) - {type(None)}
    if bool in kinds and len(kinds) > 1:  # Arrow would make 1.0 of true.
        raise TypeError(kinds)
    try:
        return pyarrow.array(values).type
    except UnicodeEncodeError:
        return pyarrow.array(_encodable(values)).type


def _type_of(values: list[Any]) -> pyarrow.DataType:
    """Return the type that holds all these values in Parquet, or else that of strings."""
    try:
        kind = _inferred(values)
    except _DOES_NOT_FIT:
        return _STRING
    return kind if _can_store(kind) else _STRING


def _can_store(kind: pyarrow.DataType, depth: int = 0) -> bool:
    """Return whether Parquet has this type. It has no struct without fields, for `{}`."""
    children = [kind.field(index).type for index in range(kind.num_fields)]
    if depth > _MAX_DEPTH or (types.is_struct(kind) and not children):
        return False
    return all(_can_store(child, depth + 1) for child in children)


def _common_type(first: pyarrow.DataType, second: pyarrow.DataType) -> pyarrow.DataType | None:
    if first == second:
        return first
    schemas = [pyarrow.schema({"column": kind}) for kind in (first, second)]
    try:
        return pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except pyarrow.ArrowException:
        return None


def _encodable(value: Any) -> Any:
    """Return a value with U+FFFD for each lone surrogate, which JSON has and UTF-8 has not."""
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_encodable, value))
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) else value

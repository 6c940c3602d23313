"""Parquet, whose rows stay in Arrow until something asks for their Python values."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow
from pyarrow import types
from pyarrow.parquet import ParquetFile

from keras_uncertainty.data.headers import check_named_once
from keras_uncertainty.data.records import (
    BLOCK_CHARACTERS,
    BLOCK_RECORDS,
    Block,
    ReadOptions,
    Record,
    describe,
    distinct_names,
)
from keras_uncertainty.data.sources import STDIN
from keras_uncertainty.documents.files import open_bytes
from keras_uncertainty.errors import KuzError

log = logging.getLogger(__name__)

#: A file's metadata understates the size of values that repeat, so a batch has few rows.
_BATCH_ROWS = BLOCK_RECORDS // 4


def read_parquet(path: Path, options: ReadOptions) -> Iterator[Block]:
    """Yield a block for each batch of rows. A file without rows gives one, for its columns."""
    with open_bytes(path) as file:
        if path == STDIN and not file.seekable():
            raise KuzError("Parquet cannot be read from a pipe. Give the file's name.")
        try:
            table, number = _open(file, path), 1
            check_named_once(table.schema_arrow.names, describe(path), options)
            names = distinct_names(table.schema_arrow.names)
            for batch in _batches(table):
                schema = pyarrow.schema(map(pyarrow.Field.with_name, batch.schema, names))
                yield Block(
                    str(path),
                    (number, pyarrow.RecordBatch.from_arrays(batch.columns, schema=schema)),
                    _records,
                    unit="row",
                    own_columns=True,
                    schema=schema,
                    fullness=max(len(batch) / BLOCK_RECORDS, batch.nbytes / BLOCK_CHARACTERS),
                    options=options,
                )
                number += len(batch)
        except KuzError:
            raise
        except (pyarrow.ArrowException, ValueError, OSError) as error:
            raise KuzError(f"{path} cannot be read as Parquet ({error}). Check it.") from error


def _open(file: IO[bytes], path: Path) -> ParquetFile:
    """Open a file so that its times are right, in the old INT96 form that Spark writes too.

    Arrow reads those as nanoseconds, which wrap around silently outside the years 1677 to 2262.
    """
    reader = partial(ParquetFile, file, buffer_size=1 << 20, pre_buffer=False)
    fine = reader()
    old = [column.path for column in fine.schema if column.physical_type == "INT96"]
    if not old:
        return fine
    coarse = reader(coerce_int96_timestamp_unit="us")
    parts = (table.iter_batches(BLOCK_RECORDS, columns=old) for table in (fine, coarse))
    if all(a.cast(b.schema, safe=False).equals(b) for a, b in zip(*parts, strict=True)):
        return fine
    log.warning("%s has times beyond the range of nanoseconds, and is read in microseconds.", path)
    return coarse


def _batches(table: ParquetFile) -> Iterator[pyarrow.RecordBatch]:
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    row_bytes = max((g.total_byte_size // g.num_rows for g in groups if g.num_rows), default=0)
    if not table.metadata.num_rows:
        columns = [pyarrow.nulls(0, column.type) for column in table.schema_arrow]
        yield pyarrow.RecordBatch.from_arrays(columns, schema=table.schema_arrow)
    yield from table.iter_batches(min(BLOCK_CHARACTERS // (row_bytes + 1) + 1, _BATCH_ROWS))


def _records(numbered: tuple[int, pyarrow.RecordBatch]) -> Iterator[Record]:
    first, batch = numbered
    names = batch.schema.names
    for number, row in enumerate(zip(*map(python_values, batch.columns), strict=True), first):
        yield number, dict(zip(names, row, strict=True))


def python_values(column: pyarrow.Array) -> list[Any]:
    """Return a column's values. A time that Python cannot hold exactly becomes Arrow's text for it.

    Those are the times in nanoseconds, and the dates outside the years 1 to 9999. A string that
    is not UTF-8 becomes bytes.
    """
    kind = column.type
    if "[ns" not in str(kind):
        try:
            return column.to_pylist()
        except (OverflowError, ValueError):
            pass
    if types.is_temporal(kind):
        return [text and _time(text, kind) for text in column.cast(pyarrow.string()).to_pylist()]
    return list(map(_python_value, column))


def _python_value(scalar: pyarrow.Scalar) -> Any:
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pyarrow.DictionaryScalar | pyarrow.ExtensionScalar):
        return _python_value(scalar.value)
    if types.is_struct(kind):
        names = distinct_names(field.name for field in kind)
        return {name: _python_value(scalar[index]) for index, name in enumerate(names)}
    if types.is_map(kind):
        return [tuple(pair.values()) for pair in python_values(scalar.values)]
    if types.is_nested(kind):
        return python_values(scalar.values)
    if types.is_temporal(kind):
        return python_values(pyarrow.repeat(scalar, 1))[0]
    try:
        return scalar.as_py()
    except UnicodeDecodeError:
        return scalar.as_buffer().to_pybytes()


def _time(text: str, kind: pyarrow.DataType) -> str:
    return f"{text} {kind.unit}" if types.is_duration(kind) else text.replace(".000000000", "")

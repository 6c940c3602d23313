"""Parquet output, and the Arrow types of a verdict."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

import pyarrow
from pyarrow.parquet import ParquetWriter

from keras_uncertainty.errors import KuzError
from keras_uncertainty.streaming.formats import Columnar
from keras_uncertainty.streaming.labelling import Row

_CUE = pyarrow.struct({"text": pyarrow.string(), "start": pyarrow.int64(), "end": pyarrow.int64()})
VERDICT_TYPES = {
    "probability": pyarrow.float32(),
    "label": pyarrow.int32(),
    "truncated": pyarrow.bool_(),
    "cues": pyarrow.list_(_CUE),
}
_ROW_GROUP_BYTES = 16 << 20


class Parquet(Columnar):
    """Columns keep the types that Parquet input states. Others take those of the first rows."""

    schema = pyarrow.schema({"text": pyarrow.string(), **VERDICT_TYPES})
    _stated: frozenset[str] = frozenset()

    def begin(self, rows: list[Row], types: Mapping[str, Any]) -> None:
        super().begin(rows, types)
        stated = {**types, **VERDICT_TYPES}
        found = {name: stated.get(name) or _array(rows, name).type for name in self.columns}
        self._stated = frozenset(stated)
        self.schema = pyarrow.schema(
            {name: pyarrow.string() if kind == "null" else kind for name, kind in found.items()}
        )

    def render(self, rows: list[Row]) -> pyarrow.RecordBatch:
        self._check(rows)
        arrays = [_array(rows, c.name, c.type, c.name in self._stated) for c in self.schema]
        return pyarrow.record_batch(arrays, schema=self.schema)

    def write(self, parts: Iterable[pyarrow.RecordBatch], file: IO[bytes]) -> None:
        batches = iter(parts)
        group = [next(batches, None) or self.render([])]  # The schema is known after the first.
        with ParquetWriter(file, self.schema) as writer:
            size = 0
            for batch in batches:
                if size > _ROW_GROUP_BYTES:
                    writer.write_table(pyarrow.Table.from_batches(group))
                    group, size = [], 0
                group.append(batch)
                size += batch.nbytes
            writer.write_table(pyarrow.Table.from_batches(group))


def _array(rows: list[Row], name: str, kind: Any = None, stated: bool = False) -> pyarrow.Array:
    values = [row.get(name) for row in rows]
    try:
        if kind is None:
            return pyarrow.array(values)
        # Arrow would silently cut 1.5 to 1 for integers, or drop a key that a struct lacks.
        schemas = [
            pyarrow.schema({name: k})
            for k in (kind, kind if stated else pyarrow.infer_type(values or [None]))
        ]
        if pyarrow.unify_schemas(schemas, promote_options="permissive") == schemas[0]:
            return pyarrow.array(values, kind)
    except (pyarrow.ArrowException, ValueError, OverflowError):
        pass
    raise KuzError(
        f"The column {name!r} of {rows[0]['source']} has values that no one Parquet type holds. "
        "Use --format jsonl."
    )

"""Predictions for an Apache Spark DataFrame. Needs the `spark` extra."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.inference.loading import find_model, is_url
from keras_uncertainty.manifest import check_threshold
from keras_uncertainty.streaming.labelling import VERDICT, make_room
from keras_uncertainty.streaming.pipeline import load_once

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

__all__ = ["add_predictions"]

_SCHEMA = (
    "probability float, label int, truncated boolean, "
    "cues array<struct<text: string, start: bigint, end: bigint>>"
)


def add_predictions(
    frame: "DataFrame",
    model: str | Path | None = None,
    *,
    text_column: str = "text",
    threshold: float | None = None,
) -> "DataFrame":
    """Return `frame` with the columns `probability`, `label`, `truncated` and `cues`.

    Each row is one sentence, and a null gives nulls. A column that has one of those names already
    gets `input_` before it. Each Python worker loads the model once.

    Args:
        model: As in `Detector.load`. A folder must be at the same path on every worker.
        text_column: The column of strings that holds the sentences.
        threshold: In place of the model's own.
    """
    import_extra("pyarrow", "spark")
    types = import_extra("pyspark.sql.types", "spark")
    kinds = {column.name: column.dataType for column in frame.schema}
    if not isinstance(kinds.get(text_column), types.StringType):
        raise KuzError(
            f"The frame has no column of strings named {text_column!r}. Set text_column."
        )
    if threshold is not None:
        check_threshold(threshold)
    name = None if model is None else str(model)
    # A preset goes by its name, as each worker has an install of its own.
    if model is not None and not is_url(model) and find_model(model) == Path(model):
        name = str(Path(model).resolve())

    index = frame.columns.index(text_column)
    frame = frame.toDF(*make_room(frame.columns, VERDICT))
    schema = types.StructType([*frame.schema, *types.StructType.fromDDL(_SCHEMA)])
    return frame.mapInArrow(partial(_label, name, threshold, index), schema)


def _label(
    model: str | None, threshold: float | None, column: int, batches: Iterator[Any]
) -> Iterator[Any]:
    import pyarrow

    from keras_uncertainty.streaming.parquet import VERDICT_TYPES

    detector = load_once(model, threshold)
    for batch in batches:
        texts = batch.column(column).to_pylist()
        found = iter(detector.predict(text for text in texts if text is not None))
        rows = [{} if text is None else asdict(next(found)) for text in texts]
        for name, kind in VERDICT_TYPES.items():
            batch = batch.append_column(name, pyarrow.array([row.get(name) for row in rows], kind))
        yield batch

"""Predictions for an Apache Spark DataFrame. Needs the `spark` extra."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.inference.hub import is_on_hub
from keras_uncertainty.inference.loading import find_model, is_url
from keras_uncertainty.manifest import check_threshold
from keras_uncertainty.streaming.fields import (
    VERDICT_TYPES,
    add_verdict,
    arrow_type,
    make_room,
    verdict_fields,
)
from keras_uncertainty.streaming.models import ModelChoice, load_once

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

__all__ = ["add_predictions"]


def add_predictions(
    frame: "DataFrame",
    model: str | Path | None = None,
    *,
    text_column: str = "text",
    threshold: float | None = None,
    kinds: str | Iterable[str] | None = None,
    rules: str | Path | Mapping[str, str] | None = None,
) -> "DataFrame":
    """Return `frame` with the columns `probability`, `label`, `truncated`, `cues` and `other_cues`.

    Each row is one sentence, and a null gives nulls. A column that has one of those names already
    gets `input_` before it. Only the text reaches Python, so the other columns may have any type
    and name. Each Python worker loads the model once. A model with more than two classes adds
    `label_name` and `probabilities` too.

    Args:
        model: As in `Detector.load`. A folder must be at the same path on every worker.
        text_column: The column of strings that holds the sentences; `a.b` if it is nested.
        threshold: In place of the model's own.
        kinds: The kinds of cue that count, as in `Detector.load`.
        rules: As in `Detector.load`. A file must be at the same path on every worker.
    """
    import_extra("pyarrow", "spark")
    functions = import_extra("pyspark.sql.functions", "spark")
    text = _text(frame, text_column)
    if threshold is not None:
        check_threshold(threshold)
    kinds = kinds if kinds is None or isinstance(kinds, str) else tuple(kinds)
    choice = _with_rules(ModelChoice(_name_for_workers(model), threshold, kinds), rules)
    # Loading it here too names any mistake before a job starts.
    names = verdict_fields(len(choice.load().labels))

    function = functions.pandas_udf(lambda texts: _label(choice, names, texts), _spark_type(names))
    # Spark would run a deterministic function once more for each filter on its result.
    function = function.asNondeterministic()
    verdict = f"verdict_{uuid4().hex}"
    # Bytes get through where a string that is not valid UTF-8 would fail the job.
    labelled = frame.select("*", function(text.cast("binary")).alias(verdict))
    if (columns := make_room(frame.columns, names)) != frame.columns:
        labelled = labelled.toDF(*columns, verdict)
    return labelled.select("*", f"{verdict}.*").drop(verdict)


def _text(frame: "DataFrame", name: str) -> "Column":
    from pyspark.errors import AnalysisException
    from pyspark.sql import functions, types

    if frame.columns.count(name) > 1:
        raise KuzError(f"The frame has two columns named {name!r}. Rename or drop one.")
    # Without backquotes, Spark takes a dot for a step into a struct.
    column = functions.col(f"`{name.replace('`', '``')}`" if name in frame.columns else name)
    mistake = KuzError(f"The frame has no column of strings named {name!r}. Set text_column.")
    try:
        found = [field.dataType for field in frame.select(column).schema]
    except AnalysisException as error:
        raise mistake from error
    if len(found) != 1 or not isinstance(found[0], types.StringType):
        raise mistake
    return column


def _name_for_workers(model: str | Path | None) -> str | None:
    """Return a folder's whole path. A preset keeps its name, as each worker has its own install."""
    if model is None:
        return None
    is_folder = not (is_url(model) or is_on_hub(model)) and find_model(model) == Path(model)
    return str(Path(model).resolve() if is_folder else model)


def _with_rules(choice: ModelChoice, rules: str | Path | Mapping[str, str] | None) -> ModelChoice:
    if rules is None:
        return choice
    if isinstance(rules, Mapping):
        return choice._replace(rules=tuple(rules.items()))
    path = Path(rules).resolve()
    return choice._replace(
        rules=path, rules_version=path.stat().st_mtime_ns if path.exists() else 0
    )


def _spark_type(names: tuple[str, ...]) -> Any:
    from pyspark.sql.pandas.types import from_arrow_type

    return from_arrow_type(arrow_type({name: VERDICT_TYPES[name] for name in names}))


def _label(choice: ModelChoice, names: tuple[str, ...], texts: Any) -> Any:
    """Return a pandas frame of verdicts, for a series of bytes and nulls."""
    import pandas

    sentences = [bytes(text).decode(errors="replace") for text in texts if text is not None]
    found = iter(load_once(choice).predict(sentences))
    nulls = dict.fromkeys(names)
    records = [nulls if text is None else add_verdict({}, next(found), names) for text in texts]
    return pandas.DataFrame(records, columns=list(names), dtype=object)

"""The fields that a prediction adds to a record, in every output format and in Spark."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from keras_uncertainty.data.records import fold
from keras_uncertainty.inference import Detector, Prediction
from keras_uncertainty.spans import Cue

#: From a range of a sentence's text to the offsets that its record gives.
Locate = Callable[[int, int], tuple[int, int]]

# A type is Arrow's name for it, a dict for an object, or a list of the items' type.
_SPAN = {"text": "string", "start": "int64", "end": "int64"}
_CUE = {**_SPAN, "kind": "string", "probability": "float32", "scope": _SPAN}
#: The attributes of a `Prediction` that become fields, in order.
VERDICT_TYPES: dict[str, Any] = {
    "probability": "float32",
    "label": "int32",
    "label_name": "string",
    "probabilities": ["float32"],
    "truncated": "bool",
    "cues": [_CUE],
    "other_cues": [_CUE],
}
#: The fields that say where a sentence is, in order.
PLACE_TYPES = {
    "source": "string",
    "line": "int64",
    "start": "int64",
    "end": "int64",
    "page": "int64",
    "section": "string",
}
CUE_FIELDS = ("cues", "other_cues")
CLASS_FIELDS = ("label_name", "probabilities")


def verdict_fields(classes: int = 2, finds_cues: bool = True) -> tuple[str, ...]:
    """Return the names of the fields that a model's predictions have."""
    absent: list[str] = []
    if classes <= 2:
        absent += CLASS_FIELDS
    if not finds_cues:
        absent += CUE_FIELDS
    return tuple(name for name in VERDICT_TYPES if name not in absent)


def fields_of(detector: Detector) -> tuple[str, ...]:
    return verdict_fields(len(detector.labels), detector.manifest.finds_cues)


def add_verdict(
    record: dict[str, Any], found: Prediction, names: Iterable[str], locate: Locate | None = None
) -> dict[str, Any]:
    """Add these fields of a prediction to a record, and return the record."""
    for name in names:
        value = getattr(found, name)
        if name in CUE_FIELDS and found.cues is not None:
            value = [cue_record(cue, locate) for cue in value] if value else []
        record[name] = value
    return record


def cue_record(cue: Cue, locate: Locate | None = None) -> dict[str, Any]:
    start, end = locate(cue.start, cue.end) if locate else (cue.start, cue.end)
    scope = None
    if span := cue.scope:
        first, last = locate(span.start, span.end) if locate else (span.start, span.end)
        scope = {"text": span.text, "start": first, "end": last}
    return {
        "text": cue.text,
        "start": start,
        "end": end,
        "kind": cue.kind,
        "probability": cue.probability,
        "scope": scope,
    }


def arrow_type(kind: Any) -> Any:
    """Return the Arrow type of a value of `VERDICT_TYPES` or `PLACE_TYPES`."""
    import pyarrow

    if isinstance(kind, dict):
        return pyarrow.struct({name: arrow_type(part) for name, part in kind.items()})
    if isinstance(kind, list):
        return pyarrow.list_(arrow_type(kind[0]))
    return pyarrow.type_for_alias(kind)


def make_room(columns: Collection[str], ours: Collection[str]) -> list[str]:
    """Return the columns' names, with `input_` before each that one of `ours` would replace."""
    taken, names = {*map(fold, columns), *ours}, []
    for name in columns:
        if fold(name) in ours:
            while fold(name) in taken:
                name = f"input_{name}"
            taken.add(fold(name))
        names.append(name)
    return names

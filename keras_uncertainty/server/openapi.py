"""What the OpenAPI description says of the bodies, which the routes read for themselves."""

from collections.abc import Iterable
from typing import Any

from keras_uncertainty.documents.splitting import MAX_SENTENCE
from keras_uncertainty.server import limits
from keras_uncertainty.streaming.fields import CUE_FIELDS, PLACE_TYPES, VERDICT_TYPES

Schema = dict[str, Any]

_JSON_TYPES = {"float32": "number", "int32": "integer", "int64": "integer", "bool": "boolean"}
_NULLABLE = ("kind", "scope", "source", "page", "section")
_STRING = {"type": "string"}


def overview() -> str:
    return (
        "Tells hedged sentences from factual ones. Offsets are `[start, end)` in code points.\n\n"
        f"A request may have {limits.MAX_BODY_BYTES:,} bytes, {limits.MAX_CHARACTERS:,} characters "
        f"of text and {limits.MAX_SENTENCES:,} sentences, each with up to {MAX_SENTENCE:,} "
        f"characters and {limits.MAX_CUES_A_SENTENCE} cues. A larger one gets the status 413."
    )


def predict_route(signatures: Iterable[str], fields: Iterable[str]) -> dict[str, Any]:
    """Return the arguments that document a route, as do the next two functions."""
    texts = _list(_STRING) | {"minItems": 1, "maxItems": limits.MAX_SENTENCES}
    request = _object(
        signature_name=_STRING | {"enum": list(signatures)},
        instances=texts | {"description": "The row format, which is answered in `predictions`."},
        inputs=_object(text=texts) | {"description": "The columnar one, answered in `outputs`."},
    )
    verdict = {name: _schema(VERDICT_TYPES[name]) for name in fields if name not in CUE_FIELDS}
    columns = {name: _list(schema) for name, schema in verdict.items()}
    answer = _object(predictions=_list(_object(**verdict)), outputs=_object(**columns))
    return _route(_json(request, example={"instances": ["X may be Basque."]}), answer)


def text_route(verdict: Iterable[str]) -> dict[str, Any]:
    request = _object(text=_STRING, source=_STRING) | {"required": ["text"]}
    body = _json(request, example={"text": "It may rain. It is June.", "source": "notes"})
    return _route(body, _records(verdict, ("source", "start", "end")))


def file_route(verdict: Iterable[str]) -> dict[str, Any]:
    body = {"application/octet-stream": {"schema": _STRING | {"format": "binary"}}}
    return _route(body, _records(verdict, ("source", "start", "end", "page", "section")))


def _route(body: dict[str, Any], answer: Schema) -> dict[str, Any]:
    refusal = {"description": "The cause and the remedy.", "content": _json(_object(error=_STRING))}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": body}},
        "responses": {200: {"content": _json(answer)}, "4XX": refusal, "5XX": refusal},
    }


def _records(verdict: Iterable[str], places: Iterable[str]) -> Schema:
    types = VERDICT_TYPES | PLACE_TYPES
    fields = {"text": "string"} | {name: types[name] for name in (*verdict, *places)}
    return _object(records=_list(_schema(fields)))


def _schema(kind: Any, name: str = "") -> Schema:
    """Return the JSON Schema of a type as `VERDICT_TYPES` writes it."""
    if isinstance(kind, dict):
        schema = _object(**{field: _schema(part, field) for field, part in kind.items()})
    elif isinstance(kind, list):
        schema = _list(_schema(kind[0]))
    else:
        schema = {"type": _JSON_TYPES.get(kind, kind)}
    return schema | {"type": [schema["type"], "null"]} if name in _NULLABLE else schema


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _json(schema: Schema, **more: Any) -> dict[str, Any]:
    return {"application/json": {"schema": schema, **more}}

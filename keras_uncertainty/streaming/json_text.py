"""Any field as JSON that is valid, and that loses no digit."""

import base64
import json
import re
from json.encoder import encode_basestring_ascii
from typing import Any

import orjson

from keras_uncertainty.data.json_values import LongNumber

_NOT_ASCII = re.compile("[^\0-\x7f]+")


def to_json(value: Any) -> bytes:
    """Return a value as UTF-8 JSON. NaN and the infinities, which JSON lacks, become null."""
    try:
        return orjson.dumps(value, _unusual, orjson.OPT_PASSTHROUGH_DATETIME)
    except orjson.JSONEncodeError:
        # orjson refuses only lone surrogates, and integers of more than 64 bits.
        if isinstance(value, dict):
            return b"{%b}" % b",".join(to_json(k) + b":" + to_json(v) for k, v in value.items())
        if isinstance(value, list | tuple):
            return b"[%b]" % b",".join(map(to_json, value))
        return json.dumps(value).encode()


def only_ascii(data: bytes) -> bytes:
    """Return the same JSON in ASCII, which steers no terminal and reads alike in any encoding."""
    if data.isascii():
        return data
    return _NOT_ASCII.sub(lambda run: encode_basestring_ascii(run[0])[1:-1], data.decode()).encode()


def as_string(value: Any) -> str:
    """Return a value for a column that holds only text."""
    if isinstance(value, bool | list | tuple | dict):
        return to_json(value).decode()
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _unusual(value: Any) -> Any:
    """Return what stands for a date, a decimal, bytes and their like."""
    return orjson.Fragment(value.digits) if isinstance(value, LongNumber) else as_string(value)

"""Decoding JSON so that nothing is lost: no digit of a number, and no field of an object."""

import json
from typing import Any, Self

import orjson

from keras_uncertainty.data.records import Fault

#: The most arrays and objects within each other.
MAX_DEPTH = 100
#: Any decimal of this many characters survives as a 64-bit float.
_SAFE_LENGTH = 15
_SIMPLE = frozenset({str, int, bool, type(None)})


class _RepeatedKey(Exception):
    """An object has a key twice, so that one of its values would be lost."""


class LongNumber(float):
    """A number that a float does not hold exactly, with its `digits` as they were written."""

    digits: str

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number.digits = digits
        return number

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return LongNumber, (self.digits,)

    def __repr__(self) -> str:
        return self.digits


def _number(digits: str) -> float:
    number = float(digits)
    short = len(digits) <= _SAFE_LENGTH and "e" not in digits and "E" not in digits
    return number if short or repr(number) == digits else LongNumber(digits)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise _RepeatedKey(f"two fields named {key[:100]!r}. Rename one.")
            seen.add(key)
    return fields


_DECODER = json.JSONDecoder(parse_float=_number, object_pairs_hook=_object)


def decode_simple(text: str) -> dict[str, Any] | None:
    """Return a flat object without fractions, several times as fast as `decode`; or else `None`.

    orjson rounds long numbers and keeps the last of two equal keys. Neither has happened if it
    gives no float, and a field for each colon.
    """
    try:
        fields = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    whole = type(fields) is dict and len(fields) == text.count(":")
    return fields if whole and _SIMPLE.issuperset(map(type, fields.values())) else None


def decode(text: str, start: int = 0) -> tuple[Any, int]:
    """Return the value that starts here, or its `Fault`, and where it ends.

    Raises:
        ValueError, RecursionError: No value starts here.
    """
    try:
        value, end = _DECODER.raw_decode(text, start)
    except _RepeatedKey as error:
        return Fault(str(error)), json.JSONDecoder().raw_decode(text, start)[1]
    brackets = text.count("[", start, end) + text.count("{", start, end)
    if brackets > MAX_DEPTH and _depth(value) > MAX_DEPTH:
        return Fault(f"nested more than {MAX_DEPTH} deep. Flatten it."), end
    return value, end


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        level = [c for item in level for c in (item.values() if isinstance(item, dict) else item)]
        depth += 1
    return depth

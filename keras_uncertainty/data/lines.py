"""The formats that have a record on each line."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from keras_uncertainty.data.json_values import decode, decode_simple
from keras_uncertainty.data.records import Fault, Record
from keras_uncertainty.data.sources import line_fault

Fields = dict[str, Any] | Fault

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_LABEL_FIRST = re.compile(r"\s*([\w.+-]+)\s+::(?:\s+|$)")
_NOT_LABELLED = "as the first line is. Mend it, or use --input-format text."
_NOT_AN_OBJECT = Fault(
    "not a JSON object. Write one on each line, or use --input-format json for an array."
)


def parse_lines(
    parse: Callable[[str], Fields], encoding: str, numbered: tuple[int, list[str]]
) -> Iterator[Record]:
    """Yield the record of each line that is not empty, given the first one's number."""
    for number, line in enumerate(numbered[1], numbered[0]):
        if fault := line_fault(line, encoding):
            yield number, Fault(fault)
        elif not line.isspace():
            yield number, parse(line)


def labelled_format(first_line: str) -> Callable[[str], Fields] | None:
    """Return the parser for a text file that starts with this line, if it has labels."""
    if _FASTTEXT_LABEL.search(first_line):
        return _fasttext_line
    return _label_first_line if _LABEL_FIRST.match(first_line) else None


def plain_line(line: str) -> Fields:
    return {"text": line.rstrip("\r\n")}


def json_line(line: str) -> Fields:
    if (fields := decode_simple(line)) is not None:
        return fields
    line = line.lstrip("\ufeff").strip(" \t\r\n")
    try:
        fields, end = decode(line)
    except (ValueError, RecursionError):
        return _NOT_AN_OBJECT
    return fields if type(fields) in (dict, Fault) and end == len(line) else _NOT_AN_OBJECT


def _fasttext_line(line: str) -> Fields:
    if len(labels := _FASTTEXT_LABEL.findall(line)) != 1:
        return Fault(f"not a sentence with one __label__, {_NOT_LABELLED}")
    return {"text": _FASTTEXT_LABEL.sub("", line).strip(), "label": labels[0]}


def _label_first_line(line: str) -> Fields:
    if match := _LABEL_FIRST.match(line):
        return {"text": line[match.end() :].strip(), "label": match[1]}
    return Fault(f"not `label :: sentence`, {_NOT_LABELLED}")

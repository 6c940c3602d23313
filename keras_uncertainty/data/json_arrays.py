"""JSON that is not one object a line: an array, or objects that are spread over several lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from keras_uncertainty.data.json_values import decode
from keras_uncertainty.data.records import Fault, Record
from keras_uncertainty.data.sources import MAX_RECORD, TOO_LONG, is_undecoded
from keras_uncertainty.documents.files import wrong_encoding
from keras_uncertainty.errors import KuzError

_SPACE = re.compile(r"[ \t\r\n]*")
_NOT_A_RECORD = Fault("neither an object nor a string. Give an array of those.")


def read_json(pieces: Iterator[str], where: str, encoding: str) -> Iterator[Record]:
    """Yield the record of each item. An item that is a string is the `text`."""
    text = _Text(pieces, where, encoding)
    number = 0
    while text.next_character():
        in_array = text.take("[")
        if in_array and text.take("]"):
            continue
        while True:
            number += 1
            item = text.value(number)
            if isinstance(item, str):
                item = {"text": item}
            yield number, item if isinstance(item, dict | Fault) else _NOT_A_RECORD
            if not in_array or text.take("]"):
                break
            if not text.take(","):
                raise text.error("Expecting ',' or ']'")


class _Text:
    """The unread part of a file, of which only about one item is in memory."""

    def __init__(self, pieces: Iterator[str], where: str, encoding: str) -> None:
        self._pieces, self._where, self._encoding = pieces, where, encoding
        self._held, self._position, self._lines_before = "", 0, 0

    def next_character(self) -> str:
        """Skip white space, and return the character after it; at the end, an empty string."""
        while True:
            space = _SPACE.match(self._held, self._position)
            assert space
            self._position = space.end()
            if self._position < len(self._held) or not self._read_more():
                return self._held[self._position : self._position + 1]

    def take(self, character: str) -> bool:
        """Skip this character if it comes next, and return whether it did."""
        found = self.next_character() == character
        if found:
            self._position += 1
        return found

    def value(self, number: int) -> Any:
        """Return the next value, or its fault."""
        self.next_character()
        while True:
            try:
                value, end = decode(self._held, self._position)
            except json.JSONDecodeError as error:
                if len(self._held) - self._position > MAX_RECORD:
                    raise KuzError(
                        f"{self._where}, item {number}: not valid JSON, or {TOO_LONG}"
                    ) from error
                offset = error.pos - self._position
                if not self._read_more():
                    raise self.error(error.msg, offset) from error
            except (ValueError, RecursionError) as error:
                raise self.error("a number too long, or too deep a nesting") from error
            else:
                # A number near the end of what is held may go on, as in `1e+` and then `5`.
                if end + 2 < len(self._held) or not self._read_more():
                    break
        written, self._position = self._held[self._position : end], end
        if len(written) > MAX_RECORD:
            return Fault(TOO_LONG)
        return Fault(wrong_encoding(self._encoding)) if is_undecoded(written) else value

    def error(self, cause: str, offset: int = 0) -> KuzError:
        end = self._position + offset
        line = self._lines_before + self._held.count("\n", 0, end) + 1
        if is_undecoded(self._held[: end + 2]):
            return KuzError(f"{self._where} is {wrong_encoding(self._encoding)}")
        return KuzError(f"{self._where}, line {line}: not valid JSON ({cause}). Mend it there.")

    def _read_more(self) -> bool:
        """Double the unread text, so that a long item is decoded only a few times."""
        unread = self._held[self._position :]
        new, length = [], 0
        for piece in self._pieces:
            new.append(piece)
            length += len(piece)
            if length > len(unread):
                break
        if not length:
            return False
        self._lines_before += self._held.count("\n", 0, self._position)
        self._held, self._position = "".join([unread, *new]), 0
        return True

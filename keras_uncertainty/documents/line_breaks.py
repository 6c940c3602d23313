"""Which line breaks in plain text end a sentence, and which only wrap it."""

import re
from collections.abc import Iterator
from itertools import pairwise

#: No program wraps text at more than this many characters.
_WIDEST = 200
#: A line that could have taken the next word within this share of the width was not wrapped.
_FULL = 0.75

_LINE = re.compile(r"([^\r\n\u2029]*)(\r\n|[\r\n\u2029]|\Z)")
_ITEM = re.compile(r"(?:[-*+•◦▪‣–—]|#{1,6}|\(?\d{1,3}[.)]|\(?[a-z]\))\s+\S")
_FIRST_ITEM = re.compile(r"(?:[-*]|1[.)])\s+[A-Z]|•")
_RULE = re.compile(r"[-=_*~]{3,}")
_FINISHED = re.compile(r"""[.!?:;]["'”’)\]]*$""")
#: A line that ends with one of these goes on, however short it is.
UNFINISHED = re.compile(
    r"(?:[,&(-]|\b(?:an?|and|are|as|at|be|but|by|for|from|in|is|may|of|on|or|than|that|the|to|was"
    r"|were|with|Dr\.|Mrs?\.|Ms\.))$"
)


def hard_breaks(text: str) -> Iterator[int]:
    """Yield the offset of each line break that no sentence crosses.

    Those are the breaks at an empty line, before a list's item, and after a line that was not
    wrapped, such as a heading or a paragraph on one line.
    """
    matches = list(_LINE.finditer(text))
    lines = [match[1].strip() for match in matches]
    widths = [len(match[1].rstrip()) for match in matches]
    in_item = False
    for index, (line, following) in enumerate(pairwise(lines)):
        if not line:
            continue
        if not following or _RULE.fullmatch(line) or _RULE.fullmatch(following):
            in_item = False
            yield matches[index].end(1)
            continue
        in_item = in_item or bool(_ITEM.match(line))
        width = max(widths[max(index - 2, 0) : index + 3])
        next_word = following[:_WIDEST].partition(" ")[0]
        has_room = widths[index] + 1 + len(next_word) <= _FULL * min(width, _WIDEST)
        was_wrapped = widths[index] <= _WIDEST and width <= _WIDEST and not has_room
        if matches[index][2] == "\u2029" or _ends_line(line[-20:], following, was_wrapped, in_item):
            in_item = False
            yield matches[index].end(1)


def _ends_line(line: str, following: str, was_wrapped: bool, in_item: bool) -> bool:
    is_finished = bool(_FINISHED.search(line))
    if _ITEM.match(following):
        # Wrapping may also bring a dash, or the number that ends a sentence, to a line's start.
        is_first = _FIRST_ITEM.match(following) and not UNFINISHED.search(line)
        return in_item or is_finished or not was_wrapped or bool(is_first)
    if was_wrapped or UNFINISHED.search(line):
        return False
    return is_finished or not (following[0].islower() or following[0] == "(")

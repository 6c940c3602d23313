"""Whether a hyphen at the end of a line belongs to the word, or only breaks it."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN_ADDRESS = re.compile(r"(?:https?:|www\.)\S*[/_=-]$|https?:$")
#: Words that start many compounds, and few other words.
_FIRST_HALVES = re.compile(
    "cross|fine|five|four|full|half|high|large|long|low|non|open|self|short|small|three|two|well"
)


class Hyphens:
    """Decides by how the same document spells the word elsewhere."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: set[str] = set()
        for line in lines:
            for word in _WORD.findall(line.lower()):
                parts = word.split("-")
                self._words.update(parts, map("{}-{}".format, parts, parts[1:]))

    def line_end(self, line: str, following: str) -> str:
        """Return a line as it joins the next: with a space, with its hyphen, or with neither."""
        last = line.rpartition(" ")[2]
        if _BROKEN_ADDRESS.search(last) and not following[0].isupper():
            return line
        if len(last) < 2 or last[-1] not in "-–—/":
            return f"{line} "
        before, after = re.findall(r"\w+(?=-$)", last), re.findall(r"^\w+", following)
        if not before or not after:
            return line
        if after[0] in ("and", "or"):  # As in "pre- and post-war".
            return line[:-1] if before[0].lower() + after[0] in self._words else f"{line} "
        return line if self._is_compound(before[0], after[0], last) else line[:-1]

    def _is_compound(self, before: str, after: str, last: str) -> bool:
        if (before + after).lower() in self._words:
            return False
        return (
            f"{before}-{after}".lower() in self._words
            or bool(_FIRST_HALVES.fullmatch(before.lower()))
            or len(before) == 1
            or last.count("-") > 1  # Typesetters break a compound only at its hyphens.
            or not (before[-1].islower() and after[0].islower())
        )

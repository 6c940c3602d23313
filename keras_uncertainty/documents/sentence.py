"""A sentence of a document, and where it came from."""

from dataclasses import dataclass, field
from typing import Literal

#: What a paragraph is: running text, a heading, a list's item, a cell, or a record of a data file.
Role = Literal["text", "heading", "item", "cell", "row"]


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence's prose, without markup.

    Offsets count code points. For plain text and Markdown they are the file's. For other formats
    they are those of the extracted prose, in which an empty line follows each paragraph.

    Attributes:
        start: With `end`, the sentence's `[start, end)` in the document.
        page: The page on which it starts, from 1. Only a PDF has pages.
        section: The heading that it stands under, or that it is.
        paragraph: The number of its paragraph, from 0.
        role: What that paragraph is.
        origins: Each character's `[start, end)` in the document. `None` where the characters
            stand there side by side, as they do in `text`.
    """

    text: str
    start: int
    end: int
    page: int | None = None
    section: str | None = None
    paragraph: int = 0
    role: Role = "text"
    origins: tuple[tuple[int, int], ...] | None = field(default=None, repr=False)

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Return the document's offsets of `text[start:end]`."""
        if self.origins is None:
            return self.start + start, self.start + end
        first = self.origins[start][0] if start < len(self.origins) else self.end
        return first, self.origins[end - 1][1] if end > start else first

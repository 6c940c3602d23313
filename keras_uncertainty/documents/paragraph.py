"""The paragraph: what every format's reader yields, and what no sentence reaches beyond."""

import re
from dataclasses import dataclass, replace
from typing import Self

from keras_uncertainty.documents.sentence import Role

#: These stand for what is not prose within a sentence, so that the sentence stays whole.
CODE, FORMULA, LINK = "[code]", "[formula]", "[link]"


@dataclass(frozen=True, slots=True)
class Paragraph:
    """Some running text, a heading, a list's item or a table's cell.

    Attributes:
        level: A heading's depth, where 1 is the top.
        section: The section's name, where the format states it. Otherwise headings give it.
        origins: For Markdown, each character's `[start, end)` in the file.
        pages: For a PDF, each character's page.
    """

    text: str
    role: Role = "text"
    level: int = 1
    section: str | None = None
    origins: list[tuple[int, int]] | None = None
    pages: list[int] | None = None

    def substitute(self, pattern: re.Pattern[str], new: str) -> Self:
        """Put `new` in place of each match. It takes over the match's origin and page."""
        matches = list(pattern.finditer(self.text))
        if not matches:
            return self
        origins: list[tuple[int, int]] = []
        pages: list[int] = []
        done = 0
        for start, end in (match.span() for match in matches):
            if self.origins:
                origins += self.origins[done:start]
                origins += [(self.origins[start][0], self.origins[end - 1][1])] * len(new)
            if self.pages:
                pages += self.pages[done:start] + [self.pages[start]] * len(new)
            done = end
        return replace(
            self,
            text=pattern.sub(new, self.text),
            origins=self.origins and origins + self.origins[done:],
            pages=self.pages and pages + self.pages[done:],
        )

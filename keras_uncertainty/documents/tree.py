"""From a tree of HTML or XML elements to paragraphs. Each format says what its elements mean."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from lxml import etree

from keras_uncertainty.documents.paragraph import Paragraph
from keras_uncertainty.documents.sentence import Role

Element = Any


@dataclass(frozen=True)
class Inline:
    """An element whose text runs on with the text around it."""

    is_link: bool = False


@dataclass(frozen=True)
class Replaced:
    """An element whose content is left out, and the text that stands in its place."""

    text: str = ""


@dataclass(frozen=True)
class Block:
    """An element that starts and ends a paragraph.

    Attributes:
        role: By default, that of the block that holds it.
        floats: Whether the paragraph around it goes on after it, as around a figure. Its own
            paragraphs then follow that one.
    """

    role: Role | None = None
    level: int = 1
    floats: bool = False


Meaning = Inline | Replaced | Block


def local_name(element: Element) -> str:
    """Return the tag without its namespace, or "" for a comment or a processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def tree_paragraphs(root: Element, meaning_of: Callable[[Element], Meaning]) -> Iterator[Paragraph]:
    """Yield the paragraphs in an element, less those that are only links, as a menu's are."""
    draft = _Draft(meaning_of)
    meanings: list[Meaning] = []
    blocks = [Block("text")]
    walk: Any = etree.iterwalk(root, ("start", "end", "comment", "pi"))
    for event, element in walk:
        if event == "start":
            meaning = meaning_of(element) if local_name(element) else Replaced()
            if isinstance(meaning, Block) and meaning.floats and element is not root:
                draft.floats.append(element)
                meaning = Replaced(" ")
            meanings.append(meaning)
            if isinstance(meaning, Replaced):
                draft.add(meaning.text)
                walk.skip_subtree()
                continue
            if isinstance(meaning, Block):
                yield from draft.finish(blocks[-1])
                blocks.append(meaning if meaning.role else blocks[-1])
            else:
                draft.open_links += meaning.is_link
            draft.add(element.text)
            continue
        if event == "end":
            meaning = meanings.pop()
            if isinstance(meaning, Block):
                yield from draft.finish(blocks.pop())
            elif isinstance(meaning, Inline):
                draft.open_links -= meaning.is_link
        if element is not root:
            draft.add(element.tail)
    yield from draft.finish(blocks[-1])


class _Draft:
    """The paragraph that is being collected."""

    def __init__(self, meaning_of: Callable[[Element], Meaning]) -> None:
        self._meaning_of = meaning_of
        self._parts: list[str] = []
        self._has_own_words = False
        self.open_links = 0
        self.floats: list[Element] = []

    def add(self, text: str | None) -> None:
        if text:
            self._parts.append(text)
            if not self.open_links and not self._has_own_words:
                self._has_own_words = any(map(str.isalpha, text))

    def finish(self, block: Block) -> Iterator[Paragraph]:
        text = "".join(self._parts).strip()
        if text and (self._has_own_words or block.role == "heading" or text.endswith(".")):
            yield Paragraph(text, block.role or "text", block.level)
        floats, self.floats, self._parts, self._has_own_words = self.floats, [], [], False
        for element in floats:
            yield from tree_paragraphs(element, self._meaning_of)

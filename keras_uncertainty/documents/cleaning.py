"""What is left out of every format alike: addresses, bullets, reference lists and bare numbers."""

import re
from collections.abc import Iterable, Iterator

from keras_uncertainty.documents.paragraph import CODE, FORMULA, LINK, Paragraph

#: Soft hyphens and zero-width spaces, which would cut a word in two for the tokeniser.
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]+")
#: An address ends before the punctuation that follows it, but may hold a pair of brackets.
_ADDRESS = re.compile(
    r"""\b(?:(?:https?|ftp)://|www\.)(?:[^\s<>()"“”]|\([^\s()]*\))+(?<![.,;:!?'’\]])"""
)
_SPACES = re.compile(r"\s{2,}|[^\S ]")
_EDGES = re.compile(r"^ ?[•◦▪‣●○■·\uf0a7\uf0b7] ?|^ | $")
_PLACEHOLDER = re.compile("|".join(map(re.escape, (CODE, FORMULA, LINK))))
_LETTER = re.compile(r"[^\W\d_]")

_REFERENCES = re.compile(
    r"(?:[\dIVX]+\.? )?(?:references?(?: list| cited| and notes)|references|bibliography"
    r"|(?:works|literature) cited):?",
    re.IGNORECASE,
)
#: An entry such as "[3] Doe, J. (2011). A title.", which needs no heading to be known.
_NUMBERED_REFERENCE = re.compile(r"\[\d+\].*(?:\[link\]|\b(?:19|20)\d\d\b)")


def prose_only(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
    """Yield the paragraphs that have words, with single spaces, and without reference lists."""
    references_level = None
    for paragraph in map(_tidy, paragraphs):
        if not _LETTER.search(_PLACEHOLDER.sub("", paragraph.text)):
            continue
        if paragraph.role == "heading" and paragraph.level <= (references_level or paragraph.level):
            references_level = paragraph.level if is_references_title(paragraph.text) else None
        if references_level is None and not _NUMBERED_REFERENCE.match(paragraph.text):
            yield paragraph


def is_references_title(text: str) -> bool:
    return bool(_REFERENCES.fullmatch(text))


def _tidy(paragraph: Paragraph) -> Paragraph:
    for pattern, new in ((_INVISIBLE, ""), (_ADDRESS, LINK), (_SPACES, " "), (_EDGES, "")):
        paragraph = paragraph.substitute(pattern, new)
    return paragraph

"""JATS, the XML of journal articles, as PubMed Central gives it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from keras_uncertainty.documents.articles import read_articles
from keras_uncertainty.documents.paragraph import CODE, FORMULA, Paragraph
from keras_uncertainty.documents.tree import (
    Block,
    Element,
    Inline,
    Meaning,
    Replaced,
    local_name,
    tree_paragraphs,
)

_BLOCKS = """abstract ack app article-title attrib body caption disp-quote list p sec speech
    statement subtitle table title tr verse-group"""
_NOT_PROSE = """alt-text code contrib-group element-citation journal-meta kwd-group
    label long-desc mixed-citation object-id permissions preformat ref-list sec-meta"""
_FLOATS = "boxed-text fig fig-group fn supplementary-material table-wrap"
_TAGS: dict[str, Meaning] = {
    **dict.fromkeys(_BLOCKS.split(), Block()),
    **dict.fromkeys(_NOT_PROSE.split(), Replaced(" ")),
    **dict.fromkeys(_FLOATS.split(), Block("text", floats=True)),
    **dict.fromkeys(("list-item", "term", "def"), Block("item")),
    **dict.fromkeys(("td", "th"), Block("cell")),
    **dict.fromkeys(("inline-formula", "math", "tex-math"), Replaced(FORMULA)),
    "disp-formula": Replaced(f" {FORMULA} "),
    "monospace": Replaced(CODE),
    "break": Replaced(" "),
}
#: The parts of an article that have a name, but often no title.
_UNTITLED = {"abstract": "Abstract", "ack": "Acknowledgements"}
_METADATA = ("front", "front-stub", "book-meta", "book-part-meta", "collection-meta")


def read_paragraphs(path: Path, encoding: str) -> Iterator[Paragraph]:
    """Yield the title, abstracts, body and appendices. XML states its own encoding."""
    for article in read_articles(path, "JATS", ("article", "book-part-wrapper")):
        for part in _parts(article):
            section = _UNTITLED.get(local_name(part))
            for paragraph in tree_paragraphs(part, _meaning):
                if paragraph.role == "heading":
                    section = None
                yield replace(paragraph, section=section)


def _parts(article: Element) -> Iterator[Element]:
    for child in article:
        name = local_name(child)
        if name in _METADATA:
            yield from child.iterfind(".//{*}title-group/{*}article-title")
            yield from child.iterfind(".//{*}title-group/{*}subtitle")
            yield from child.iterfind("{*}title-group/{*}title")
            yield from child.iterfind(".//{*}abstract")
        elif name in ("sub-article", "response", "book-part"):
            yield from _parts(child)
        elif name in ("body", "floats-group"):
            yield child
        elif name == "back":
            yield from filter(local_name, child)


def _meaning(element: Element) -> Meaning:
    name, parent = local_name(element), local_name(element.getparent())
    if parent == "title-group" and name != "subtitle":
        return Block("heading")
    if name == "title" and parent in ("sec", "app", "ack", "abstract", "glossary", "notes"):
        return Block("heading", 2 + sum(1 for _ in element.iterancestors("{*}sec")))
    if _is_note_mark(element):
        return Replaced()
    return _TAGS.get(name, Inline())


def _is_note_mark(element: Element) -> bool:
    """Return whether it is the raised number or letter of a citation or a footnote."""
    if local_name(element) == "sup":
        return element.find("{*}xref") is not None or local_name(element.getparent()) == "xref"
    return local_name(element) == "xref" and element.get("ref-type") in ("fn", "table-fn")

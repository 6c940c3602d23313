"""PubMed's XML: the title and the abstract of each record."""

import re
from collections.abc import Iterator
from pathlib import Path

from keras_uncertainty.documents.articles import read_articles
from keras_uncertainty.documents.paragraph import FORMULA, Paragraph
from keras_uncertainty.documents.tree import (
    Element,
    Inline,
    Meaning,
    Replaced,
    local_name,
    tree_paragraphs,
)

_FINAL_INDENT = re.compile(r"\n[ \t]*\Z")


def read_paragraphs(path: Path, encoding: str) -> Iterator[Paragraph]:
    """Yield paragraphs whose section names the record. XML states its own encoding."""
    for record in read_articles(
        path, "PubMed XML", ("PubmedArticle", "PubmedBookArticle", "MedlineCitation")
    ):
        name = f"PMID {record.findtext('.//PMID', '').strip()}"
        for title in record.iterfind(".//ArticleTitle"):
            yield Paragraph(_text(title), "heading", section=name)
        for part in record.iterfind(".//Abstract/AbstractText"):
            yield Paragraph(_text(part), section=f"{name}: {part.get('Label') or 'Abstract'}")


def _text(element: Element) -> str:
    # A program that indents XML puts a line break before each subscript, even within a word.
    for script in element.iter("sub", "sup"):
        if (before := script.getprevious()) is not None:
            before.tail = _FINAL_INDENT.sub("", before.tail or "")
        else:
            script.getparent().text = _FINAL_INDENT.sub("", script.getparent().text or "")
    return " ".join(paragraph.text for paragraph in tree_paragraphs(element, _meaning))


def _meaning(element: Element) -> Meaning:
    return Replaced(FORMULA) if local_name(element) == "math" else Inline()

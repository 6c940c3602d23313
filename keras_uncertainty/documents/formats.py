"""Which format a file has."""

from io import BytesIO
from pathlib import Path

from keras_uncertainty.documents.files import is_gzipped, open_document
from keras_uncertainty.errors import KuzError

DOCUMENT_FORMATS = ("markdown", "html", "pdf", "docx", "jats", "pubmed")
#: The format that each suffix stands for. That of an `.xml` file depends on its root element.
DOCUMENT_SUFFIXES = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".pdf": "pdf",
    ".docx": "docx",
    ".nxml": "jats",
    ".jats": "jats",
}
XML_ROOTS = {
    "article": "jats",
    "pmc-articleset": "jats",
    "book-part-wrapper": "jats",
    "PubmedArticleSet": "pubmed",
    "PubmedArticle": "pubmed",
    "MedlineCitationSet": "pubmed",
    "html": "html",
}
#: The root element must start within this many bytes.
_XML_HEAD = 1 << 16


def document_format(path: str | Path) -> str | None:
    """Return one of `DOCUMENT_FORMATS`, or `None` for plain text, a table or corpus XML."""
    path = Path(path)
    suffix = (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()
    return XML_ROOTS.get(_root_element(path)) if suffix == ".xml" else DOCUMENT_SUFFIXES.get(suffix)


def _root_element(path: Path) -> str:
    """Return the root's name, or "" for a broken file, whose reader will say what is wrong."""
    from defusedxml.ElementTree import ParseError, iterparse

    try:
        with open_document(path) as file:
            head = BytesIO(file.read(_XML_HEAD))
        _, root = next(iterparse(head, ("start",)))
    except (KuzError, ParseError, LookupError, ValueError):
        return ""
    return str(root.tag).rpartition("}")[2]

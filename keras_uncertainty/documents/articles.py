"""Reading the articles of a JATS or PubMed file one at a time, through lxml."""

from collections.abc import Iterator
from html.entities import html5
from pathlib import Path

from lxml import etree

from keras_uncertainty.documents.binary import refuse_binary
from keras_uncertainty.documents.files import MEGABYTE, open_document
from keras_uncertainty.documents.tree import Element
from keras_uncertainty.errors import KuzError

#: The most bytes in one article. A file may hold any number of articles.
MAX_BYTES = 50 * MEGABYTE
_CHUNK = 1 << 16


def read_articles(path: Path, name: str, tags: tuple[str, ...]) -> Iterator[Element]:
    """Yield each element that has one of `tags`, and then forget it. No DTD is fetched.

    Args:
        name: The format's name, for messages.
    """
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{tag}" for tag in tags], resolve_entities=False, no_network=True
    )
    articles = unread = 0
    try:
        with open_document(path) as file:
            chunk = file.read(_CHUNK)
            refuse_binary(path, chunk[:512])
            while chunk:
                parser.feed(chunk)
                unread += len(chunk)
                for _, article in parser.read_events():
                    articles, unread = articles + 1, 0
                    _resolve_entities(path, article)
                    yield article
                    _forget(article)
                if unread > MAX_BYTES:
                    raise KuzError(
                        f"{path} has an article of more than {MAX_BYTES // MEGABYTE} MB. Split it."
                    )
                chunk = file.read(_CHUNK)
        parser.close()
    except etree.XMLSyntaxError as error:
        raise KuzError(f"{path} is not well-formed XML ({error.msg}). Mend it there.") from error
    if not articles:
        raise KuzError(f"{path} has no <{tags[0]}>, so it is not {name}. Check the file's format.")


def _resolve_entities(path: Path, article: Element) -> None:
    """Put characters in place of entities such as `&ndash;`, which the DTDs share with HTML."""
    for entity in list(article.iter(etree.Entity)):
        if (character := html5.get(f"{entity.name};")) is None:
            raise KuzError(f"{path} uses the XML entity {entity.text}. Put its text in its place.")
        stand_in = etree.Element("entity")
        stand_in.text, stand_in.tail = character, entity.tail
        entity.getparent().replace(entity, stand_in)


def _forget(article: Element) -> None:
    article.clear()
    while article.getparent() is not None and article.getprevious() is not None:
        del article.getparent()[0]

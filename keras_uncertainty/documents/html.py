"""Web pages, through lxml."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from keras_uncertainty.documents.binary import refuse_binary
from keras_uncertainty.documents.files import DEFAULT_ENCODING, MEGABYTE, decode, read_bytes
from keras_uncertainty.documents.paragraph import CODE, FORMULA, Paragraph
from keras_uncertainty.documents.tree import (
    Block,
    Element,
    Inline,
    Meaning,
    Replaced,
    tree_paragraphs,
)
from keras_uncertainty.errors import KuzError

MAX_BYTES = 50 * MEGABYTE

_BLOCKS = """address article aside blockquote body caption center details div dl fieldset figcaption
    figure footer form header hgroup hr legend main ol p pre section summary table tr ul"""
_NOT_PROSE = """audio button canvas datalist del dialog head iframe ix:header label menu nav noembed
    noframes noscript object rp rt script select style svg template textarea title video xmp"""
_TAGS: dict[str, Meaning] = {
    **dict.fromkeys(_BLOCKS.split(), Block()),
    **dict.fromkeys(_NOT_PROSE.split(), Replaced()),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), Replaced(CODE)),
    **dict.fromkeys(("li", "dt", "dd"), Block("item")),
    **dict.fromkeys(("td", "th"), Block("cell")),
    **{f"h{level}": Block("heading", level) for level in range(1, 7)},
    "math": Replaced(FORMULA),
}
#: The ARIA roles, classes and ids that mark what surrounds a page's text.
_ROLES = re.compile(
    r"navigation|banner|contentinfo|search|menu(bar)?|(alert)?dialog|doc-(toc|bibliography|noteref)"
)
_NAMES = re.compile(
    r"nav(bar|box|igation)?|breadcrumbs?|toc|skip-link|cookie-(banner|notice|consent)|headerlink"
    r"|references|reflist|ref-list|bibliography|mw-editsection|sr-only|visually-?hidden"
)
#: These are left out too, unless they belong to the main text or to an article.
_MARGINS = re.compile(r"aside|footer|sidebar|menu")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CHARSET = re.compile(
    rb"""<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE
)
#: Preformatted text is code, unless it has the shape of sentences and none of code's signs.
_SENTENCES = re.compile(r"""\s*[A-Z][^{}=_\\$#|]*[.!?]["'”)]?\s*""")


def read_paragraphs(path: Path, encoding: str) -> Iterator[Paragraph]:
    content = read_bytes(path, MAX_BYTES)
    refuse_binary(path, content[:512])
    if encoding == DEFAULT_ENCODING:
        encoding = _declared_encoding(path, content) or encoding
    text = "".join(decode(path, iter([content]), encoding))
    # A browser shows what follows these end tags, but the parser would drop it.
    text = re.sub(r"(?i)</(?:body|html)\s*>", "", text)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(text.encode("utf-8", "replace"), parser)
    for error in parser.error_log.filter_from_fatals():
        raise KuzError(f"{path} cannot be read as HTML ({error.message.strip()}). Save it as text.")
    if root is not None:
        for part in _main_parts(root):
            yield from tree_paragraphs(part, _meaning)


def _declared_encoding(path: Path, content: bytes) -> str | None:
    match = _CHARSET.search(content[:4096])
    if not match or content.startswith(codecs.BOM_UTF8):
        return None
    try:
        name = codecs.lookup(match[1].decode()).name
    except LookupError as error:
        raise KuzError(
            f"{path} declares the unknown encoding {match[1].decode()}. "
            "Name its encoding with --encoding."
        ) from error
    # The HTML standard gives these names other meanings.
    return {"iso8859-1": "cp1252", "ascii": "cp1252", "utf-16": "utf-8"}.get(name, name)


def _main_parts(root: Element) -> list[Element]:
    """Return what the page marks as its main content, or else all of it."""
    is_main = "self::main or @role='main'"
    marked = root.xpath(f"//*[{is_main}][not(ancestor::*[{is_main}])][normalize-space()]")
    return marked or [root]


def _meaning(element: Element) -> Meaning:
    tag = element.tag
    meaning = _TAGS.get(tag, Inline())
    if tag == "br":
        return Block() if _is_empty_line(element) else Replaced(" ")
    if _is_left_out(element):
        return Replaced(" " if isinstance(meaning, Block) else "")
    if tag == "pre" and (len(element) or not _SENTENCES.fullmatch(element.text or "")):
        element.clear(keep_tail=True)
    elif tag == "sup" and (element.find("a") is not None or element.getparent().tag == "a"):
        return Replaced()  # The mark of a footnote or a citation.
    elif tag == "a" and "href" in element.attrib:
        return Inline(is_link=True)
    return meaning


def _is_empty_line(line_break: Element) -> bool:
    following = line_break.getnext()
    return following is not None and following.tag == "br" and not (line_break.tail or "").strip()


def _is_left_out(element: Element) -> bool:
    if element.tag in ("html", "body"):
        return False
    if "hidden" in element.attrib or _HIDDEN.search(element.get("style", "")):
        return True
    names = element.get("class", "").lower().split()
    # The id of a heading or a section repeats its title, and so says nothing about its purpose.
    if element.tag in ("div", "ul", "ol", "table"):
        names.append(element.get("id", "").lower())
    if _ROLES.fullmatch(element.get("role", "")) or any(map(_NAMES.fullmatch, names)):
        return True
    return any(map(_MARGINS.fullmatch, [element.tag, *names])) and not element.xpath(
        "ancestor::*[self::main or self::article or self::blockquote or @role='main']"
    )

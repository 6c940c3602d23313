"""Word files, through python-docx. Tracked changes are read as if they were accepted."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.exceptions import OpcError
from docx.oxml.ns import qn
from lxml import etree

from keras_uncertainty.documents.binary import ZIP, refuse_binary
from keras_uncertainty.documents.files import MEGABYTE, read_bytes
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
from keras_uncertainty.errors import KuzError

#: The most bytes in the file, and in all its parts once they are unpacked.
MAX_BYTES = 200 * MEGABYTE
#: The most bytes of unpacked XML, which takes many times its size in memory.
MAX_XML_BYTES = 50 * MEGABYTE

_HEADING_STYLE = re.compile(r"heading (\d)|title")
#: The level of a heading that has no style: below all that have one.
_BOLD_LEVEL = 10
_CODE_STYLE = re.compile(r"\bcode\b|verbatim|preformatted|source text|^macro")
_OTHER_STYLE = re.compile(r"^toc|table of (figures|authorities)|bibliography|^index \d")
#: `Fallback` repeats its sibling for old programs, and `Pr` elements hold properties.
_NOT_PROSE = re.compile(r"del|moveFrom|instrText|Fallback|rt|position[HV]|sizeRel[HV]|\w+Pr")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_NOTES = (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES)
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    etree.XMLSyntaxError,
    OpcError,
    AttributeError,  # A part is XML, but not of the expected kind.
    EOFError,
    KeyError,  # A part is missing.
    RuntimeError,  # The zip is encrypted, or its compression is unknown.
    TypeError,  # A part lacks an attribute that it must have.
    ValueError,
)


def read_paragraphs(path: Path, encoding: str) -> Iterator[Paragraph]:
    """Yield the body, then the notes. Headers, footers and comments are left out."""
    content = read_bytes(path, MAX_BYTES)
    if not content.startswith(ZIP):
        refuse_binary(path, content[:512])
    try:
        _check_size(path, content)
        document = docx.Document(BytesIO(content))
        styles = {style.styleId: style for style in document.styles.element.style_lst}
        # Parsed again, as the library's own elements give `text` another meaning.
        parser = etree.XMLParser(resolve_entities=False)
        parts = [etree.fromstring(part.blob, parser) for part in _text_parts(document)]
    except KuzError:
        raise
    except _DAMAGE as error:
        raise KuzError(f"{path} is damaged, or is not a Word file. Save it again.") from error
    for part in parts:
        if part.find(f".//{qn('w:altChunk')}") is not None:
            raise KuzError(f"{path} embeds text of another format. Open it in Word, and save it.")
        for paragraph in tree_paragraphs(part, partial(_meaning, styles)):
            if local_name(part) == "document":
                yield paragraph
            else:
                yield Paragraph(paragraph.text, section=local_name(part).capitalize())


def _check_size(path: Path, content: bytes) -> None:
    """Refuse by the sizes that the zip states. `zipfile` never unpacks more than those."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        members = archive.infolist()
    xml = [member for member in members if member.filename.endswith((".xml", ".rels"))]
    for chosen, most, what in ((members, MAX_BYTES, ""), (xml, MAX_XML_BYTES, " of XML")):
        if sum(member.file_size for member in chosen) > most:
            raise KuzError(
                f"{path} unpacks to more than {most // MEGABYTE} MB{what}. "
                "Split it, or save it as plain text."
            )


def _text_parts(document: Any) -> Iterator[Any]:
    yield document.part
    for relation in document.part.rels.values():
        if relation.reltype in _NOTES:
            yield relation.target_part


def _meaning(styles: dict[str, Element], element: Element) -> Meaning:
    name = local_name(element)
    if name == "p":
        return _paragraph_meaning(styles, element)
    if name == "r":
        if _is_on(element, "w:vanish") or _is_note_mark(element):
            return Replaced()
        names = _style_names(styles, _setting(element, "w:rPr", "w:rStyle"))
        if any(map(_CODE_STYLE.search, names)):
            return Replaced(CODE)
    if name == "tc":
        return Block("cell")
    if name == "txbxContent":
        return Block("text", floats=True)
    if name == "oMath":
        return Replaced(FORMULA)
    if name in _CHARACTERS or _NOT_PROSE.fullmatch(name):
        return Replaced(_CHARACTERS.get(name, ""))
    if name != "t":  # White space between other elements only indents the XML.
        element.text = None
    element.tail = None
    return Inline()


def _paragraph_meaning(styles: dict[str, Element], paragraph: Element) -> Meaning:
    names = _style_names(styles, _setting(paragraph, "w:pPr", "w:pStyle"))
    if any(_CODE_STYLE.search(name) or _OTHER_STYLE.search(name) for name in names):
        return Replaced()
    for name in names:
        if match := _HEADING_STYLE.fullmatch(name):
            return Block("heading", int(match[1] or 1))
    is_numbered = _setting(paragraph, "w:pPr", "w:numPr") is not None
    if is_numbered or any(name.startswith("list") for name in names):
        return Block("item")
    return Block("heading", _BOLD_LEVEL) if _looks_like_heading(paragraph) else Block()


def _looks_like_heading(paragraph: Element) -> bool:
    """Return whether it is a short bold line, as many writers make their headings."""
    runs = [run for run in paragraph.iterfind(qn("w:r")) if run.findtext(qn("w:t"), "").strip()]
    if local_name(paragraph.getparent()) != "body" or not all(_is_on(run, "w:b") for run in runs):
        return False
    text = "".join(part.text or "" for part in paragraph.iter(qn("w:t"))).strip()
    return bool(runs) and len(text) < 100 and not text.endswith(".")


def _is_note_mark(run: Element) -> bool:
    """Return whether it is a raised number or sign after punctuation, as a citation's is."""
    if _setting(run, "w:rPr", "w:vertAlign") != "superscript":
        return False
    before = run.getprevious()
    text = "" if before is None else "".join(part.text or "" for part in before.iter(qn("w:t")))
    return text.endswith((".", ",", ";")) and not any(map(str.isalpha, "".join(run.itertext())))


def _is_on(run: Element, name: str) -> bool:
    return _setting(run, "w:rPr", name) not in (None, "0", "false")


def _setting(element: Element, properties: str, name: str) -> str | None:
    """Return a property's value: "" where it has none, and `None` where it is absent."""
    found = element.find(f"{qn(properties)}/{qn(name)}")
    return None if found is None else found.get(qn("w:val"), "")


def _style_names(styles: dict[str, Element], style_id: str | None) -> list[str]:
    """Return the lower-case names of a style and of the one that it is based on."""
    if style_id is None or (style := styles.get(style_id)) is None:
        return []
    family = (style, styles.get(style.basedOn_val))
    return [(member.name_val or "").lower() for member in family if member is not None]

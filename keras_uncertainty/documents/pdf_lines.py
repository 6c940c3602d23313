"""The lines of a PDF's page, from the place and the font of each character, through PDFium."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

#: A list's bullet or number. Word's bullets are in the private use area.
MARKER = re.compile(r"[•◦▪‣●○■∙\ue000-\uf8ff]|[-–*]|\d{1,2}[.)]|\(?[a-z]\)")

#: A gap of this many font sizes between two words parts columns or a table's cells.
_COLUMN_GAP = 1.3
#: A baseline that moves by this many font sizes is a new line, rather than a superscript.
_NEW_LINE = 0.7
_BOLD = re.compile(rb"bold|black|demi|medi|cmbx|sfbx", re.IGNORECASE)
_MONOSPACED = re.compile(rb"courier|mono|consol|menlo|cmtt|sftt|nimbusmon", re.IGNORECASE)
#: PDFium gives these for a hyphen that ends a line.
_HYPHENS = "\x02\ufffe\u00ad\u2010"
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_NOTE_MARK = re.compile(r"[\d,–*∗†‡§ -]+")


@dataclass(frozen=True, slots=True)
class Line:
    """Words that stand side by side. Lengths are in points, and `baseline` grows downwards.

    Attributes:
        size: With `is_bold`, the font of most of its characters.
        is_monospaced: Whether all of it is.
        is_note: Whether it started with a raised mark, as a footnote does.
    """

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool = False
    is_monospaced: bool = False
    is_note: bool = False

    @property
    def width(self) -> float:
        return self.right - self.left


class _Font(NamedTuple):
    size: float
    is_bold: bool
    is_monospaced: bool
    #: The direction of the text, in quarter turns.
    turns: int


class _Glyph(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    font: _Font
    follows_space: bool


def page_lines(text_page: Any) -> list[Line]:
    """Return the lines in the order of the file, less any that run in an unusual direction.

    Those are stamps in the margin, watermarks and the labels of axes.
    """
    glyphs = list(_glyphs(text_page.raw, text_page.count_chars()))
    directions = Counter(glyph.font.turns for glyph in glyphs)
    usual = directions.most_common(1)[0][0] if glyphs else 0
    runs: list[list[_Glyph]] = []
    for glyph in glyphs:
        if glyph.font.turns == usual:
            if not runs or _starts_line(runs[-1], glyph):
                runs.append([])
            runs[-1].append(glyph)
    return [line for line in map(_line, runs) if line.text]


def _glyphs(page: Any, count: int) -> Iterator[_Glyph]:
    box, x, y = pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    fonts: dict[int | None, _Font] = {}
    follows_space = False
    for index in range(count):
        text = chr(min(pdfium.FPDFText_GetUnicode(page, index), 0x10FFFF))
        if text in "\t\r\n" or (text >= " " and text.isspace()):
            # PDFium adds line breaks of its own, even around a superscript.
            follows_space = follows_space or text not in "\r\n"
            continue
        owner = ctypes.cast(pdfium.FPDFText_GetTextObject(page, index), ctypes.c_void_p).value
        font = fonts.get(owner) or fonts.setdefault(owner, _font(page, index))
        pdfium.FPDFText_GetLooseCharBox(page, index, box)
        pdfium.FPDFText_GetCharOrigin(page, index, x, y)
        left, right, baseline = (
            (box.left, box.right, -y.value),
            (box.bottom, box.top, x.value),
            (-box.right, -box.left, y.value),
            (-box.top, -box.bottom, -x.value),
        )[font.turns % 4]
        if text in _HYPHENS:
            text = "-"
        elif text < " ":
            text = "\ufffd"
        yield _Glyph(text, left, right, baseline, font, follows_space)
        follows_space = False


def _font(page: Any, index: int) -> _Font:
    matrix, name = pdfium.FS_MATRIX(), ctypes.create_string_buffer(256)
    pdfium.FPDFText_GetMatrix(page, index, matrix)
    pdfium.FPDFText_GetFontInfo(page, index, name, len(name), None)
    size = abs(pdfium.FPDFText_GetFontSize(page, index)) * math.hypot(matrix.c, matrix.d)
    quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    is_slanted = abs(quarters - round(quarters)) > 0.15
    return _Font(
        max(round(size, 1), 1.0),
        bool(_BOLD.search(name.value)),
        bool(_MONOSPACED.search(name.value)),
        4 if is_slanted else round(quarters) % 4,
    )


def _starts_line(run: list[_Glyph], glyph: _Glyph) -> bool:
    last = run[-1]
    size = max(last.font.size, glyph.font.size, run[0].font.size)
    if all(abs(glyph.baseline - other.baseline) > _NEW_LINE * size for other in (last, run[0])):
        return True
    gap = glyph.left - last.right
    if gap > _COLUMN_GAP * size:
        return not (len(run) < 5 and MARKER.fullmatch("".join(g.text for g in run)))
    return gap < -3 * size


def _line(run: list[_Glyph]) -> Line:
    size = Counter(glyph.font.size for glyph in run).most_common(1)[0][0]
    baseline = next(glyph.baseline for glyph in run if glyph.font.size == size)
    text = raised = ""
    is_note = False
    for before, glyph in zip([run[0], *run], [*run, None], strict=True):
        is_raised = glyph and glyph.font.size < 0.9 * size and glyph.baseline < baseline - size / 5
        if raised and not is_raised:
            # A raised number is a note's mark, unless it is a power of a number or a unit.
            if not _NOTE_MARK.fullmatch(raised) or re.search(r"(?:\d|\b[a-z]{1,2})$", text[-3:]):
                text += raised
            is_note, raised = is_note or not text, ""
        if glyph:
            has_space = glyph.follows_space or glyph.left - before.right > size / 5
            piece = f" {glyph.text}" if has_space else glyph.text
            if is_raised:
                raised += piece
            else:
                text += piece
    proportional = sum(not glyph.font.is_monospaced for glyph in run)
    # Characters beyond U+FFFF arrive as pairs of surrogates.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Line(
        text.translate(_LIGATURES).strip(),
        run[0].left,
        run[-1].right,
        baseline,
        size,
        is_bold=sum(glyph.font.is_bold for glyph in run) > 0.9 * max(proportional, len(run) / 2),
        is_monospaced=not proportional,
        is_note=is_note,
    )

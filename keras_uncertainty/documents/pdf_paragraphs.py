"""From a PDF's lines to its paragraphs, which a PDF does not mark."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from keras_uncertainty.documents.cleaning import is_references_title
from keras_uncertainty.documents.line_breaks import UNFINISHED
from keras_uncertainty.documents.paragraph import Paragraph
from keras_uncertainty.documents.pdf_hyphens import Hyphens
from keras_uncertainty.documents.pdf_layout import columns, without_running_lines
from keras_uncertainty.documents.pdf_lines import MARKER, Line
from keras_uncertainty.documents.sentence import Role

_ITEM = re.compile(rf"^(?:{MARKER.pattern}) +")
_FINISHED = re.compile(r"""[.!?:]["'”’)\]]*$""")
_CAPTION = re.compile(r"(?:Fig(?:ure|\.)?|Table) \d+[.:]")
_NUMBERED = re.compile(r"[\d.]+ [A-Z]")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5} *\d+$")
_MAX_HEADING = 200


@dataclass(frozen=True, slots=True)
class _Placed:
    """A line, with its page, its column's number and the x at which its text wraps."""

    line: Line
    page: int
    column: int
    margin: float


def join_lines(pages: list[list[Line]]) -> Iterator[Paragraph]:
    """Yield the paragraphs. A footnote or a caption follows the paragraph that it interrupts."""
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[line.size] += len(line.text)
    body_size = sizes.most_common(1)[0][0]
    placed = list(_place(without_running_lines(pages, body_size)))
    hyphens = Hyphens(item.line.text for item in placed)
    # A monospaced font marks code, unless the whole document is in one.
    has_code = sum(item.line.is_monospaced for item in placed) < len(placed) / 2
    for group in _groups(placed, body_size):
        is_code = has_code and all(item.line.is_monospaced for item in group)
        if not is_code and not _CONTENTS_ENTRY.search(group[-1].line.text):
            yield _paragraph(group, body_size, hyphens)


def _place(pages: list[list[Line]]) -> Iterator[_Placed]:
    numbered = ((page, column) for page, lines in enumerate(pages, 1) for column in columns(lines))
    for number, (page, column) in enumerate(numbered):
        lines = _rejoin(column, max(line.right for line in column))
        margins = _margins(lines)
        for index, line in enumerate(lines):
            # An abstract or a quotation has a margin of its own, which its neighbours share.
            near = lines[max(index - 2, 0) : index + 3]
            is_justified = sum(abs(other.right - line.right) < 1 for other in near) >= 3
            yield _Placed(line, page, number, line.right if is_justified else margins[line.size])


def _margins(lines: list[Line]) -> dict[float, float]:
    """Return the right margin for each font size. A title does not widen the text's."""
    ends: dict[float, float] = {}
    for line in lines:
        ends[line.size] = max(ends.get(line.size, line.right), line.right)
    usual = Counter(line.size for line in lines).most_common(1)[0][0]
    return {size: max(end, ends[usual]) for size, end in ends.items()}


def _rejoin(column: list[Line], margin: float) -> list[Line]:
    """Mend the justified lines whose spaces are as wide as the gaps between a table's cells."""
    rows: list[list[Line]] = []
    for line in column:
        if not rows or abs(line.baseline - rows[-1][-1].baseline) > 1:
            rows.append([])
        rows[-1].append(line)
    lines = []
    for row in rows:
        gaps = [right.left - left.right for left, right in pairwise(row)]
        is_even = len(gaps) > 1 and max(gaps) - min(gaps) < 1
        if is_even and margin - row[-1].right < 1 and 0 < gaps[0] < 5 * row[0].size:
            text = " ".join(line.text for line in row)
            row = [replace(row[0], text=text, right=row[-1].right)]
        lines += row
    return lines


def _groups(placed: list[_Placed], body_size: float) -> list[list[_Placed]]:
    steps = Counter(
        round((below.line.baseline - above.line.baseline) / above.line.size, 1)
        for above, below in pairwise(placed)
        if _is_full(above, below) and not _FINISHED.search(above.line.text)
    )
    leading = next((step for step, _ in steps.most_common() if 0.8 < step < 2.6), 1.2)
    groups: list[list[_Placed]] = []
    current: list[_Placed] = []
    body: list[_Placed] = []  # The last paragraph in the body's font, captions aside.
    for item in placed:
        if current and _continues(current, item, leading):
            current.append(item)
        elif body and body is not current and _resumes(body[-1], item):
            current = body
            current.append(item)
        else:
            current = [item]
            groups.append(current)
            if item.line.size > 0.95 * body_size and not _CAPTION.match(item.line.text):
                body = current
    return groups


def _continues(group: list[_Placed], item: _Placed, leading: float) -> bool:
    """Return whether a line belongs to the paragraph that has the line before it."""
    last = group[-1]
    above, line = last.line, item.line
    step = (line.baseline - above.baseline) / line.size
    if line.is_note or not _same_size(above, line):
        return False
    if last.page != item.page or (last.column != item.column and step < 0):
        return _resumes(last, item)
    is_finished = bool(_FINISHED.search(above.text))
    is_below = line.left < above.right and above.left < line.right
    if not is_below or not 0.5 < step < max(leading, 1.2) * 1.15 + 0.1:
        # A formula makes its line taller, so a lower-case word may follow a little further down.
        return is_below and 0.5 < step < leading + 0.6 and not is_finished and _resumes(last, item)
    if _ITEM.match(line.text) and (
        is_finished or _ITEM.match(group[0].line.text) or not _is_full(last, item)
    ):
        return False
    if UNFINISHED.search(above.text):
        return True
    if line.text[0].islower() and not is_finished:
        return above.is_monospaced == line.is_monospaced or _is_full(last, item)
    if above.is_bold != line.is_bold:
        return False
    is_centred = abs(above.left + above.right - line.left - line.right) < 4
    if (above.is_bold or is_centred) and not is_finished:  # A title of several lines.
        return not _NUMBERED.match(line.text) and len(above.text) > max(len(line.text) / 2, 25)
    is_indented = line.left > above.left + line.size / 2 and len(group) > 1
    return _is_full(last, item) and not (is_finished and is_indented)


def _resumes(last: _Placed, item: _Placed) -> bool:
    """Return whether a line takes up a sentence that a column's end or a figure broke off."""
    above, line = last.line, item.line
    if line.is_note or _ITEM.match(line.text) or _CAPTION.match(line.text):
        return False
    if not _same_size(above, line) or above.is_bold != line.is_bold:
        return False
    if line.text[0].islower():
        is_long = above.width > 0.8 * (last.margin - above.left) and len(above.text) > 15
        return _is_full(last, item) or (is_long and not _FINISHED.search(above.text))
    is_elsewhere = last.column != item.column
    return is_elsewhere and _is_full(last, item) and not _FINISHED.search(above.text)


def _same_size(above: Line, line: Line) -> bool:
    return abs(above.size - line.size) < 0.06 * line.size


def _is_full(last: _Placed, item: _Placed) -> bool:
    """Return whether the line wrapped: it is long, and the next word would not have fitted."""
    text = item.line.text
    word = (len(text.split()[0]) + 3) * item.line.width / len(text)
    return len(last.line.text) > 15 and last.line.right + word > last.margin


def _paragraph(group: list[_Placed], body_size: float, hyphens: Hyphens) -> Paragraph:
    lines = [item.line.text for item in group]
    parts = [*map(hyphens.line_end, lines, lines[1:]), lines[-1]]
    text = "".join(parts)
    pages = [item.page for item, part in zip(group, parts, strict=True) for _ in part]
    first = group[0].line
    stands_out = first.size > 1.12 * body_size or all(item.line.is_bold for item in group)
    role: Role = "item" if _ITEM.match(text) else "text"
    if is_references_title(text) or (
        stands_out
        and first.size > 0.95 * body_size
        and len(text) < _MAX_HEADING
        and not text.endswith((".", ","))
    ):
        role = "heading"
    paragraph = Paragraph(text, role, pages=pages)
    return paragraph.substitute(_ITEM, "") if role == "item" else paragraph

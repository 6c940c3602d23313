"""The order in which a PDF's lines are read, and the lines that only repeat on each page."""

import re
from collections import Counter
from itertools import groupby

from keras_uncertainty.documents.pdf_lines import Line

_PAGE_NUMBER = re.compile(r"(?:page )?[-–— ]*(?:\d{1,4}|[ivx]{1,5})[-–— ]*(?:(?:of|/) ?\d+)?")
#: A column of prose has at least this many lines of at least this many characters.
_COLUMN_LINES, _COLUMN_CHARACTERS = 3, 22


def without_running_lines(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    """Leave out the headers, footers and page numbers.

    They are the rows at a page's top or bottom that stand apart from its text, and that either
    hold the page's number or come again at the same height on other pages.
    """
    edges = [_edge_rows(lines) for lines in pages]
    seen = Counter(key for rows in edges for key in {_key(row) for row in rows})
    kept = []
    for number, (lines, rows) in enumerate(zip(pages, edges, strict=True), 1):
        running = {
            line
            for row in rows
            if _is_running(row, number, seen[_key(row)], len(pages), body_size)
            for line in row
        }
        kept.append([line for line in lines if line not in running])
    return kept


def _edge_rows(lines: list[Line]) -> list[list[Line]]:
    """Return the one or two rows at each end of a page that a gap parts from the others."""
    ordered = sorted(lines, key=lambda line: (round(line.baseline), line.left))
    rows = [list(row) for _, row in groupby(ordered, lambda line: round(line.baseline))]
    edges: list[list[Line]] = []
    for inwards in (rows, rows[::-1]):
        for count in (2, 1):
            if len(inwards) > count:
                outer, inner = inwards[count - 1][0], inwards[count][0]
                if abs(outer.baseline - inner.baseline) > 1.7 * outer.size:
                    edges += inwards[:count]
                    break
    return edges


def _key(row: list[Line]) -> tuple[str, int]:
    return re.sub(r"\d+", "0", " ".join(line.text for line in row)), round(row[0].baseline / 4)


def _is_running(row: list[Line], page: int, repeats: int, pages: int, body_size: float) -> bool:
    if row[0].size > 1.15 * body_size:  # A heading, such as "Chapter 2".
        return False
    ends = (row[0].text.lower(), row[-1].text.lower())
    if str(page) in ends or (len(row) == 1 and _PAGE_NUMBER.fullmatch(ends[0])):
        return True
    # A sentence may come twice by chance, so it must be on most pages.
    is_sentence = row[-1].text.endswith(".")
    return repeats >= max(2, pages * 0.6 if is_sentence else min(3, pages // 2))


def columns(lines: list[Line]) -> list[list[Line]]:
    """Return a page's columns in reading order. Within one, the lines keep the file's order.

    Lines that reach across the columns, as a title does, are a column of their own, and what
    stands above them is read before what stands below.
    """
    gutter = _gutter(lines)
    if gutter is None:
        return [lines] if lines else []
    order = {line: index for index, line in enumerate(lines)}
    found = []
    downwards = sorted(lines, key=lambda line: line.baseline)
    for crosses, group in groupby(downwards, lambda line: line.left < gutter < line.right):
        band = sorted(group, key=order.__getitem__)
        if crosses:
            found.append(band)
        else:
            found += columns([line for line in band if line.left < gutter])
            found += columns([line for line in band if line.left >= gutter])
    return found


def _gutter(lines: list[Line]) -> float | None:
    """Return the x between two columns of prose that stand side by side."""
    prose = [line for line in lines if len(line.text) >= _COLUMN_CHARACTERS]
    for edge, count in Counter(round(line.left) for line in prose).most_common(4):
        heights = [line.baseline for line in prose if round(line.left) == edge]
        top, bottom = min(heights) - 2, max(heights) + 2
        beside = [line for line in prose if line.left < edge - 20 and top < line.baseline < bottom]
        ends = sorted(line.right for line in beside if line.right < edge)
        if min(count, len(ends)) >= _COLUMN_LINES and len(ends) > len(beside) / 2:
            return (ends[-1] + edge) / 2
    return None

"""The order in which a PDF's lines are read, and the lines that only repeat on each page."""

import re
from collections import Counter
from itertools import groupby

from keras_uncertainty.documents.pdf_lines import Line

#: The lines that share a baseline, from left to right.
Row = list[Line]

_PAGE_NUMBER = re.compile(
    r"(?:page )?[-–— ]*(?:(?P<number>\d{1,5})|[ivx]{1,5})[-–— ]*(?:(?:of|/) ?\d+)?"
)
#: A column of prose has at least this many lines of at least this many characters.
_COLUMN_LINES, _COLUMN_CHARACTERS = 3, 22


def without_running_lines(pages: list[list[Line]], body_size: float) -> list[list[Line]]:
    """Leave out the headers, footers and page numbers.

    They are the rows at a page's top or bottom that stand apart from its text, and that either
    hold the page's number or come again at the same height on other pages.
    """
    edges = [_edge_rows(lines, body_size) for lines in pages]
    repeats = Counter(key for rows in edges for key in {_key(row) for row in rows})
    # The printed numbers may start at any page, and at any number.
    shifts = Counter(
        shift
        for page, rows in enumerate(edges, 1)
        for shift in {number - page for row in rows for number in _numbers(row)}
    )
    least = 2 if len(pages) < 6 else 3
    kept = []
    for page, (lines, rows) in enumerate(zip(pages, edges, strict=True), 1):
        running = {
            line
            for row in rows
            if repeats[_key(row)] >= least
            or (len(row) == 1 and _PAGE_NUMBER.fullmatch(row[0].text.lower()))
            or any(number == page or shifts[number - page] >= least for number in _numbers(row))
            for line in row
        }
        kept.append([line for line in lines if line not in running])
    return kept


def _edge_rows(lines: list[Line], body_size: float) -> list[Row]:
    """Return the one or two rows at each end of a page that could be a header or a footer."""
    ordered = sorted(lines, key=lambda line: (round(line.baseline), line.left))
    rows = [list(row) for _, row in groupby(ordered, lambda line: round(line.baseline))]
    edges: list[Row] = []
    for inwards in (rows, rows[::-1]):
        for count in (2, 1):
            if len(inwards) > count and _distance(inwards[count - 1], inwards[count]) > 1.7:
                edges += (row for row in inwards[:count] if not _is_text(row, rows, body_size))
                break
    return edges


def _distance(row: Row, other: Row) -> float:
    """Return the distance between two rows' baselines, in font sizes."""
    return abs(row[0].baseline - other[0].baseline) / row[0].size


def _is_text(row: Row, rows: list[Row], body_size: float) -> bool:
    """Return whether it is a heading, a table's row, or a sentence of the body."""
    near = [other for other in rows if other is not row and _distance(row, other) < 3]
    if row[-1].size > 1.15 * body_size or any(_are_of_one_table(row, other) for other in near):
        return True
    is_sentence = row[-1].size > 0.95 * body_size and row[-1].text.endswith((".", "?", "!"))
    return is_sentence and (len(rows) < 10 or bool(near))


def _are_of_one_table(row: Row, other: Row) -> bool:
    return len(row) == len(other) > 1 and all(
        min(abs(a.left - b.left), abs(a.right - b.right)) < 1 and a.size == b.size
        for a, b in zip(row, other, strict=True)
    )


def _key(row: Row) -> tuple[str, int]:
    return re.sub(r"\d+", "0", " ".join(line.text for line in row)), round(row[0].baseline / 4)


def _numbers(row: Row) -> list[int]:
    """Return what may be page numbers at the row's two ends."""
    matches = (_PAGE_NUMBER.fullmatch(line.text.lower()) for line in (row[0], row[-1]))
    return [int(match["number"]) for match in matches if match and match["number"]]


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

"""Heat maps as an image."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from keras_uncertainty.atomic import staged
from keras_uncertainty.errors import KuzError, import_extra
from keras_uncertainty.explain.heat import HeatMap, HeatRow, intensity

IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
#: The most lines of text that an image holds. A page has no limit.
MAX_LINES = 300
_COLUMNS, _LABEL_COLUMNS = 80, 26
_POINTS = 11
_CHARACTER_INCHES, _LINE_INCHES = 0.602 * _POINTS / 72, 0.3

Line = list[tuple[str, float]]


def save_image(maps: Sequence[HeatMap], path: str | Path) -> None:
    """Draw the maps, in the format that the path's suffix names."""
    blocks = [(row, _wrap(row), row is heat.rows[-1]) for heat in maps for row in heat.rows]
    heights = [max(len(lines), 2) + 0.2 + (0.8 if last else 0) for _, lines, last in blocks]
    if sum(heights) > MAX_LINES:
        raise KuzError(f"An image holds at most {MAX_LINES} lines. Write an .html page instead.")

    width, height = _LABEL_COLUMNS + _COLUMNS + 2, sum(heights) + 0.5
    size = width * _CHARACTER_INCHES, height * _LINE_INCHES
    figure = import_extra("matplotlib.figure", "plot").Figure(size)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, width - 1), ylim=(height, 0))
    axes.set_axis_off()
    top = 1.0
    for (row, lines, _), block_height in zip(blocks, heights, strict=True):
        _write(axes, 0, top, row.mechanism, weight="bold")
        _write(axes, 0, top + 0.6, _plain(row.model)[-32:], size=8)
        _write(axes, 0, top + 1.1, _plain(row.verdict), size=8)
        for number, line in enumerate(lines):
            _draw_line(axes, top + number, line)
        top += block_height
    with staged(Path(path)) as draft:
        figure.savefig(draft, dpi=150)


def _plain(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _wrap(row: HeatRow) -> list[Line]:
    lines: list[Line] = [[]]
    for text, weight in row.pieces():
        for start in range(0, len(text), _COLUMNS):
            piece = _plain(text[start : start + _COLUMNS])
            if sum(len(earlier) for earlier, _ in lines[-1]) + len(piece) > _COLUMNS:
                lines.append([])
            lines[-1].append((piece, weight or 0.0))
    return lines + [[(_plain(line)[:_COLUMNS], 0.0)] for line in row.match_lines()]


def _draw_line(axes: Any, y: float, line: Line) -> None:
    x = _LABEL_COLUMNS
    for text, weight in line:
        if text.strip():
            axes.barh(y, len(text), 0.8, x, color="darkorange", alpha=intensity(weight))
            _write(axes, x, y, text, family="monospace")
        x += len(text)


def _write(axes: Any, x: float, y: float, text: str, **font: Any) -> None:
    axes.text(x, y, text, va="center", parse_math=False, **{"size": _POINTS} | font)

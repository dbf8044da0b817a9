"""Pieces of SVG. A cell is 20 units wide, and the symbols are in templates/symbols.html."""

from collections.abc import Iterable
from html import escape

from arena.text import printable
from referee.games import Position

Cell = tuple[int, int]
"""A column and a row, from 0."""

SIDE = 20


def cell_named(name: str) -> Cell:
    return ord(name[0]) - ord("a"), int(name[1:]) - 1


def symbol(name: str, column: float, row: float) -> str:
    return f'<use href="#{name}" x="{SIDE * column:g}" y="{SIDE * row:g}"/>'


def text(style: str, words: str, column: float, row: float) -> str:
    place = f'x="{SIDE * column:g}" y="{SIDE * row:g}"'
    return f'<text class="{style}" {place}>{escape(printable(words))}</text>'


def stroke(style: str, cells: Iterable[tuple[float, float]]) -> str:
    points = " ".join(f"{SIDE * column:g},{SIDE * row:g}" for column, row in cells)
    return f'<polyline class="{style}" points="{points}"/>'


def grid(columns: int, rows: int) -> str:
    edge, width, height = -SIDE // 2, SIDE * columns, SIDE * rows
    lines = [f"M{edge + SIDE * step} {edge}v{height}" for step in range(1, columns)]
    lines += [f"M{edge} {edge + SIDE * step}h{width}" for step in range(1, rows)]
    return (
        f'<rect class="field" x="{edge}" y="{edge}" width="{width}" height="{height}" rx="1.5"/>'
        f'<path class="grid" d="{"".join(lines)}"/>'
    )


def coordinates(columns: int, rows: int, gap: float, kind: Position) -> str:
    """`gap` is how far the labels stand from the first cells' centres, in cells."""
    letters = [text("", name, x, -gap) for x, name in enumerate(kind.column_names[:columns])]
    order = range(1, rows + 1)[:: -1 if kind.counts_rows_upwards else 1]
    numbers = [text("", str(number), -gap, y) for y, number in enumerate(order)]
    size = min(4 + max(columns, rows) * 0.28, 10)
    return f'<g class="coordinates" font-size="{size:g}">{"".join(letters + numbers)}</g>'


def view_box(left: float, top: float, right: float, bottom: float) -> str:
    return " ".join(f"{SIDE * each:g}" for each in (left, top, right - left, bottom - top))

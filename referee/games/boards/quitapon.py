"""Quitapon's board, with Red's reserve above it and Blue's below."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, reduce
from operator import and_

from referee.games import Position
from referee.games.boards import Artist, Place, Prompt, Shape, changes, shapes
from referee.games.grid import indexes
from referee.games.quitapon import CELLS, QuitaponPosition

_COLOURS = "br"
_NAMES = ("Blue", "Red")
_RESERVE_ROWS = (8.85, -2.3)
_OF_EACH_NUMBER = 4


class QuitaponArtist(Artist):
    colours = ("blue", "red")
    legend: Mapping[str, str] = {
        "changed": "last move",
        "removed": "removed",
        "threat": "a line, until the reply",
        "winning-line": "winning line",
    }
    marks: Mapping[str, str] = {"\N{BULLET}": "a tile left in the reserve"}

    @property
    def tokens(self) -> tuple[str, str]:
        return "tile0", "tile1"

    def bounds(self) -> tuple[float, float, float, float]:
        return -1.15, -3.25, 7.8, 9.75

    def ground(self) -> Iterable[Shape]:
        yield from super().ground()
        # A tray keeps a reserve from looking like a row of the board.
        for row, name in zip(_RESERVE_ROWS, _NAMES, strict=True):
            yield shapes.rectangle(0.2, row - 0.85, 6.6, 1.55, "tray", rounding=0.2)
            yield shapes.text(f"{name}'s reserve", 3.5, row - 0.58, "caption")

    def pieces(self, position: Position) -> Iterable[Shape]:
        yield from super().pieces(position)
        tiles = " ".join(position.board())
        for seat, colour in enumerate(_COLOURS):
            for number in range(1, 9):
                yield _reserve(seat, number, _OF_EACH_NUMBER - tiles.count(f"{colour}{number}"))

    def piece(self, cell: str, x: int, y: int) -> Shape:
        return _tile(_COLOURS.index(cell[0]), cell[1], x, y)

    def notes(self, before: Sequence[str], move: str, position: Position) -> Iterable[Shape]:
        assert isinstance(position, QuitaponPosition)
        for cell, (was, now) in changes(before, position.board()):
            if now != "..":
                yield shapes.symbol("changed", *cell)
            else:
                ghost = shapes.group([self.piece(was, *cell)], style="ghost")
                yield shapes.group([ghost, shapes.symbol("removed", *cell)])
        for seat, lines in enumerate(position.lines):
            won = position.outcome is not None and position.outcome.winner == seat
            for line in lines:
                yield _ring("line won" if won else "line", min(indexes(line)), max(indexes(line)))

    def picks(self, move: str, cells: Mapping[str, Place]) -> Iterable[Sequence[str]]:
        number, placed, cell = move.partition("@")
        return [(number, cell), (cell, number)] if placed else [(move.removeprefix("x"),)]

    def attempts(self, picks: Sequence[str], position: Position) -> Iterable[str]:
        assert isinstance(position, QuitaponPosition)
        cells = [pick for pick in picks if pick in CELLS]
        numbers = [pick for pick in picks if pick not in CELLS]
        if len(cells) > 1 or len(numbers) > 1:
            return []
        if position.must_remove and cells:
            return [f"x{cells[0]}"]
        empty = [cell for cell, tile in zip(CELLS, position.tiles, strict=True) if not tile]
        return [f"{number}@{cell}" for number in numbers or "12345678" for cell in cells or empty]

    def prompt(self, position: Position) -> Prompt:
        assert isinstance(position, QuitaponPosition)
        if position.legal_moves() == ["pass"]:
            return super().prompt(position)
        if position.must_remove:
            return Prompt(_removal_words(position), ("removed",))
        words = f"Choose a number and a cell. Tiles left in this turn: {position.to_place}."
        return Prompt(words, (self.tokens[position.to_move],) * 2)

    def describe(self, cell: str) -> str:
        return f"{_NAMES[_COLOURS.index(cell[0])]}'s {cell[1]}"

    def shortcuts(self, position: Position) -> Mapping[str, Place]:
        row = _RESERVE_ROWS[position.to_move]
        return {str(n): Place(_reserve_x(n), row, side=0.76) for n in range(1, 9)}


def _removal_words(position: QuitaponPosition) -> str:
    name, lines = _NAMES[1 - position.to_move], position.lines[1 - position.to_move]
    ends = [f"{CELLS[min(indexes(line))]} to {CELLS[max(indexes(line))]}" for line in sorted(lines)]
    if not ends:
        return f"Remove one of {name}'s tiles."
    if len(ends) == 1:
        return f"{name} has a line from {ends[0]}. Remove one of its tiles, or you lose."
    listed = f"{', '.join(ends[:-1])} and {ends[-1]}"
    if not reduce(and_, lines):
        return f"{name} has lines from {listed}, and no tile is in them all. Remove any tile."
    return f"{name} has lines from {listed}. Remove a tile that is in them all, or you lose."


def _tile(seat: int, number: str, x: float, y: float) -> Shape:
    return shapes.group([shapes.symbol(f"tile{seat}", x, y), shapes.text(number, x, y, "number")])


def _reserve_x(number: int) -> float:
    return 0.775 * number + 0.0125


@cache
def _reserve(seat: int, number: int, left: int) -> Shape:
    """Draws a small tile, and under it a dot for each such tile that is left."""
    dots = [shapes.circle((n - (left - 1) / 2) / 4, 0.675, 0.085) for n in range(left)]
    parts, style = [_tile(seat, str(number), 0, 0), *dots], "" if left else " ghost"
    x, y = _reserve_x(number), _RESERVE_ROWS[seat]
    return shapes.group(parts, x, y, f"piece{seat}{style}", scale=0.66)


def _ring(style: str, start: int, end: int) -> Shape:
    """Goes round the tiles from one cell to another, and leaves their numbers clear."""
    (y0, x0), (y1, x1) = ((shapes.SIDE * n for n in divmod(cell, 8)) for cell in (start, end))
    radius = 10 if x0 == x1 or y0 == y1 else 8.4
    share = radius / abs(complex(x1 - x0, y1 - y0))
    dx, dy = (y1 - y0) * share, (x0 - x1) * share
    arc = f"A{radius} {radius} 0 0 1"
    return shapes.path(
        f"M{x0 + dx:.1f} {y0 + dy:.1f}L{x1 + dx:.1f} {y1 + dy:.1f}"
        f"{arc} {x1 - dx:.1f} {y1 - dy:.1f}L{x0 - dx:.1f} {y0 - dy:.1f}"
        f"{arc} {x0 + dx:.1f} {y0 + dy:.1f}",
        style,
    )

"""Triangle Quadrex (2008). The rules and rulings are in docs/games/triangle-quadrex.md."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Self

from referee.games.connection import (
    SEAT_NAMES,
    SWAP,
    ConnectionEncoding,
    ConnectionPosition,
    off_board,
    size_option,
)
from referee.games.grid import Grid, grid_of, select
from referee.games.interface import IllegalMove, Outcome, Rules, tidy, unreadable

if TYPE_CHECKING:
    from referee.games.boards import Artist

_TURNS = ("ne", "nw", "se", "sw", "en", "es", "wn", "ws")
_MOVE = re.compile(rf"[a-z](0|[1-9][0-9]{{0,2}})({'|'.join(_TURNS)})|swap|pass")
_TWO_PASSES = Outcome(None, "both players passed")


class TriangleQuadrex(Rules):
    summary = "Quadrex with L-shaped tiles: two of your stones and one of the opponent's."
    seat_names = SEAT_NAMES
    known_options = (size_option(15), SWAP)

    def start(self) -> "TrianglePosition":
        return TrianglePosition(grid_of(int(self.options["size"])), bool(self.options["swap"]))

    def description(self) -> str:
        from referee.games import descriptions

        return descriptions.triangle_quadrex(self.options)

    def artist(self) -> "Artist":
        from referee.games.boards.connection import TriangleArtist

        return TriangleArtist(self.start())

    def read_move(self, text: str) -> str:
        return _read(text)

    def encoding(self) -> ConnectionEncoding:
        """Also numbers tiles that would leave the board, so that each shape fills a plane."""
        start = self.start()
        tiles = [cell + turn for turn in _TURNS for cell in start.grid.index]
        return ConnectionEncoding(start, [*tiles, "swap", "pass"])


class TrianglePosition(ConnectionPosition):
    __slots__ = ("_passed",)

    def __init__(self, grid: Grid, may_swap: bool) -> None:
        super().__init__(grid, may_swap)
        self._passed = False
        _tiles(grid)  # built now, so that no bot builds it on its clock

    def copy(self) -> Self:
        twin = super().copy()
        twin._passed = self._passed
        return twin

    def legal_moves(self) -> list[str]:
        if self.outcome:
            return []
        return (self._legal_tiles() or ["pass"]) + self._swap_moves()

    def play(self, text: str) -> str:
        tiles = _tiles(self.grid)
        move = text if text in tiles else _read(text)
        if self.outcome:
            raise IllegalMove("the game is over")
        if move in tiles:
            self._lay(move, *tiles[move])
        elif move == "swap":
            self._swap()
        elif move == "pass":
            if legal := self._legal_tiles():
                raise IllegalMove(f"pass is legal only when no tile is, and {legal[0]} is legal")
            self._drop(0, 0, may_fill=False)
            if self._passed:
                self.outcome = _TWO_PASSES
        else:
            raise off_board(f"part of the tile {move}", self.grid)
        self._passed = move == "pass"
        return move

    def _planes(self) -> list[int]:
        return [*super()._planes(), self.grid.cells * self._passed]

    def _lay(self, move: str, start: int, arm: int) -> None:
        grid = self.grid
        own, other = self.stones[self.to_move], self.stones[1 - self.to_move]
        if clash := start & own | arm & other:
            cell = grid.names[clash.bit_length() - 1]
            raise IllegalMove(f"{move} would change the colour of {cell}")
        new = (start | arm) & ~(own | other)
        if new != start | arm and not new & _cramped(self._empty(), grid.stride):
            raise IllegalMove(
                f"{move} lies on occupied cells, which a tile may do only to cover an empty cell "
                "that no regular tile could cover"
            )
        own, other, stride = own | arm, other | start, grid.stride
        touched = new | new >> 1 | new >> stride | new >> stride + 1
        if squares := (_crossed(own, other, stride) | _crossed(other, own, stride)) & touched:
            corner = squares.bit_length() - 1
            square = f"{grid.names[corner]}-{grid.names[corner + stride + 1]}"
            raise IllegalMove(f"{move} would complete a deadlock in the square {square}")
        self._drop(arm, start)

    def _legal_tiles(self) -> list[str]:
        """Tests all the start cells of a shape at once: each mask is a set of start cells."""
        own, other = self.stones[self.to_move], self.stones[1 - self.to_move]
        empty = self._empty()
        cramped = _cramped(empty, self.grid.stride)
        colours = (own, other)
        moves: list[str] = []
        for shape in _shapes(self.grid):
            corner, end = shape.corner, shape.end
            starts = empty & _at(empty, corner) & _at(empty, end)
            if cramped:
                keeps_colours = (empty | other) & _at(empty | own, corner) & _at(empty | own, end)
                starts |= keeps_colours & (cramped | _at(cramped, corner) | _at(cramped, end))
            for inside, outside in shape.deadlocks:
                crossed = starts
                for offset, colour in outside:
                    crossed &= _at(colours[colour], offset)
                if crossed:
                    for offset in inside:
                        starts &= ~(crossed & _at(empty, offset))
            moves += select(shape.names, starts)
        return moves


@dataclass(frozen=True)
class _Shape:
    """One of the eight ways to lay a tile, as bit offsets from its start cell."""

    corner: int
    end: int
    names: list[str]
    deadlocks: list[tuple[list[int], list[tuple[int, int]]]]
    """Each square that the tile could cross: the tile's cells in it, and the other cells with
    the colour that each would need, 0 for the mover's."""


@cache
def _shapes(grid: Grid) -> list[_Shape]:
    steps = {"n": (0, -1), "s": (0, 1), "w": (-1, 0), "e": (1, 0)}

    def offset(cell: tuple[int, int]) -> int:
        return cell[0] + cell[1] * grid.stride

    shapes = []
    for turn in _TURNS:
        corner, step = steps[turn[0]], steps[turn[1]]
        end = (corner[0] + step[0], corner[1] + step[1])
        tile = {(0, 0): 1, corner: 0, end: 0}
        deadlocks = []
        for left, top in {(x - i, y - j) for x, y in tile for i in (0, 1) for j in (0, 1)}:
            for parity in (0, 1):
                square = {(left + i, top + j): i ^ j ^ parity for i in (0, 1) for j in (0, 1)}
                if all(tile.get(cell, colour) == colour for cell, colour in square.items()):
                    inside = [offset(cell) for cell in square if cell in tile]
                    outside = [(offset(cell), square[cell]) for cell in square if cell not in tile]
                    deadlocks.append((inside, outside))
        names = [name + turn for name in grid.names]
        shapes.append(_Shape(offset(corner), offset(end), names, deadlocks))
    return shapes


@cache
def _tiles(grid: Grid) -> dict[str, tuple[int, int]]:
    """Each tile on the board: its start cell, and its other two."""
    tiles = {}
    for shape in _shapes(grid):
        starts = grid.cells & _at(grid.cells, shape.corner) & _at(grid.cells, shape.end)
        for name in select(shape.names, starts):
            index = grid.index[name[:-2]]
            tiles[name] = (1 << index, 1 << index + shape.corner | 1 << index + shape.end)
    return tiles


def _at(bits: int, offset: int) -> int:
    """The cells from which `offset` leads to one of `bits`."""
    return bits >> offset if offset >= 0 else bits << -offset


def _cramped(empty: int, stride: int) -> int:
    """The empty cells that lie in no square with three or more empty cells."""
    a, b, c, d = empty, empty >> 1, empty >> stride, empty >> stride + 1
    roomy = a & b & (c | d) | c & d & (a | b)
    return empty & ~(roomy | roomy << 1 | roomy << stride | roomy << stride + 1)


def _crossed(falling: int, rising: int, stride: int) -> int:
    """The upper left cell of each square whose diagonals are these two colours."""
    return falling & falling >> stride + 1 & rising >> 1 & rising >> stride


def _read(text: str) -> str:
    if not _MOVE.fullmatch(move := tidy(text)):
        raise unreadable(text, "c3es (a cell and two steps at right angles), swap or pass")
    return move

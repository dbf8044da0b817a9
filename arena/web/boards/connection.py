"""The board of Quadrex and Triangle Quadrex."""

import re
from collections import deque
from collections.abc import Sequence
from typing import ClassVar

from arena.web.boards import shapes
from arena.web.boards.plain import Artist, Prompt, changes
from arena.web.boards.shapes import Cell
from referee.games import Position

_STONES = "xo"
_STEPS = {"n": (0, -1), "s": (0, 1), "w": (-1, 0), "e": (1, 0)}
_EDGE = 0.72
"""How far an edge's bar is from the centres of the cells beside it."""


class ConnectionArtist(Artist):
    seats = ("west to east", "north to south")
    legend: ClassVar[dict[str, str]] = {
        "last": "last move",
        "fill": "fills",
        "winning-path": "winning path",
    }
    marks: ClassVar[dict[str, str]] = {"+": "a fill for the mover", "-": "a fill for the opponent"}

    def view_box(self) -> str:
        return shapes.view_box(-1.6, -1.6, self.columns + 0.1, self.rows + 0.1)

    def ground(self) -> str:
        size = self.rows
        near, far, ends = -_EDGE, size - 1 + _EDGE, (-0.4, size - 0.6)
        edges = [shapes.stroke("edge seat0", [(x, y) for y in ends]) for x in (near, far)]
        for style in ("edge seat1", "inlay"):
            edges += [shapes.stroke(style, [(x, y) for x in ends]) for y in (near, far)]
        return (
            shapes.grid(size, size)
            + "".join(edges)
            + shapes.coordinates(size, size, 1.22, self.start)
        )

    def piece(self, cell: str, x: int, y: int) -> str:
        return shapes.symbol(self.tokens[_STONES.index(cell)], x, y)

    def notes(self, before: Sequence[str], move: str, position: Position) -> set[str]:
        board = position.board()
        laid = _new(before, board) if move == "swap" else _covered(move)
        notes = {shapes.symbol("last", *cell) for cell in laid}
        notes |= self.side_effects(before, move, position)
        if position.outcome and (seat := position.outcome.winner) is not None:
            path = _shortest_path(board, seat)
            notes |= {shapes.stroke(style, path) for style in ("casing", "path")}
        return notes

    def side_effects(self, before: Sequence[str], move: str, position: Position) -> set[str]:
        fills = _new(before, position.board()).difference(_covered(move))
        return set() if move == "swap" else {shapes.symbol("fill", *cell) for cell in fills}

    def picks(self, move: str) -> list[tuple[str, ...]]:
        return [tuple(map(self._name, _covered(move))) or (move,)]

    def swap_words(self, first_move: str, by_person: bool) -> str:
        cells = _covered(first_move)
        old = ", ".join(map(self._name, cells))
        new = ", ".join(self._name((y, x)) for x, y in cells)
        whose, now = ("the", "yours") if by_person else ("your", "theirs")
        piece = "stone" if len(cells) == 1 else "tile"
        return f", so {whose} {piece} on {old} is now {now}" + ("" if old == new else f", on {new}")

    def _name(self, cell: Cell) -> str:
        return f"{chr(ord('a') + cell[0])}{cell[1] + 1}"

    def prompt(self, position: Position) -> Prompt:
        return Prompt("Choose a cell.", (self.tokens[position.to_move],))

    def describe(self, cell: str) -> str:
        return ("first's stone", "second's stone")[_STONES.index(cell)]


class TriangleArtist(ConnectionArtist):
    def attempts(self, picks: Sequence[str], position: Position) -> list[str]:
        cells = self.cells(position)
        turns = ("ne", "nw", "se", "sw", "en", "es", "wn", "ws") if picks[0] in cells else ()
        ways = {picks[0] + turn: self.picks(picks[0] + turn)[0] for turn in turns}
        tiles = [
            tile
            for tile, way in ways.items()
            if way[: len(picks)] == tuple(picks) and all(cell in cells for cell in way)
        ]
        # The tile that lies on the fewest stones is the likeliest.
        return sorted(tiles, key=lambda tile: sum(cells[c].holds != "empty" for c in ways[tile]))

    def prompt(self, position: Position) -> Prompt:
        own, other = self.tokens[position.to_move], self.tokens[1 - position.to_move]
        words = "Choose three cells in an L: one end for the opponent, then your two."
        return Prompt(words, (other, own, own))


def _new(before: Sequence[str], after: Sequence[str]) -> set[Cell]:
    return {cell for cell, (_, held) in changes(before, after) if held != "."}


def _covered(move: str) -> list[Cell]:
    """The cells that a move covers: one for a stone, or three in order for a tile."""
    if not (found := re.fullmatch(r"([a-z][0-9]+)([nsew]*)", move)):
        return []
    x, y = shapes.cell_named(found[1])
    cells = [(x, y)]
    for step in found[2]:
        x, y = x + _STEPS[step][0], y + _STEPS[step][1]
        cells.append((x, y))
    return cells


def _shortest_path(board: Sequence[str], seat: int) -> list[tuple[float, float]]:
    """The shortest path through the winner's stones, from one edge's bar to the other's."""
    own = {(x, y) for y, row in enumerate(board) for x, c in enumerate(row) if c == _STONES[seat]}
    paths = deque([cell] for cell in sorted(own) if cell[seat] == 0)
    own -= {path[0] for path in paths}
    while (path := paths.popleft())[-1][seat] < len(board) - 1:
        x, y = path[-1]
        for cell in ((x + dx, y + dy) for dx, dy in _STEPS.values()):
            if cell in own:
                own.remove(cell)
                paths.append([*path, cell])
    dx, dy = (0, _EDGE) if seat else (_EDGE, 0)
    return [(path[0][0] - dx, path[0][1] - dy), *path, (path[-1][0] + dx, path[-1][1] + dy)]

"""The board of Quadrex and Triangle Quadrex."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence

from referee.games import Position
from referee.games.boards import Artist, Place, Prompt, Shape, changes, shapes
from referee.games.boards.shapes import Cell

_STONES = "xo"
_STEPS = {"n": (0, -1), "s": (0, 1), "w": (-1, 0), "e": (1, 0)}
_EDGE = 0.72
"""How far an edge's bar is from the centres of the cells beside it."""


class ConnectionArtist(Artist):
    legend: Mapping[str, str] = {
        "last": "last move",
        "fill": "fills",
        "winning-path": "winning path",
    }
    marks: Mapping[str, str] = {"+": "a fill for the mover", "-": "a fill for the opponent"}

    def describe(self, cell: str) -> str:
        return ("first's stone", "second's stone")[_STONES.index(cell)]

    def bounds(self) -> tuple[float, float, float, float]:
        return -1.6, -1.6, self.width + 0.1, self.height + 0.1

    def ground(self) -> Iterable[Shape]:
        size = self.height
        near, far, ends = -_EDGE, size - 1 + _EDGE, (-0.4, size - 0.6)
        yield from self.squares()
        yield from (shapes.line([(x, y) for y in ends], "edge seat0") for x in (near, far))
        for style in ("edge seat1", "inlay"):
            yield from (shapes.line([(x, y) for x in ends], style) for y in (near, far))
        yield self.labels(1.22)

    def notes(self, before: Sequence[str], move: str, position: Position) -> Iterable[Shape]:
        board = position.board()
        for cell in _new(before, board) if move == "swap" else _covered(move):
            yield shapes.symbol("last", *cell)
        yield from self.side_effects(before, move, position)
        if position.outcome and (seat := position.outcome.winner) is not None:
            path = _shortest_path(board, seat)
            yield shapes.group(shapes.line(path, style) for style in ("casing", "path"))

    def side_effects(self, before: Sequence[str], move: str, position: Position) -> Iterable[Shape]:
        fills = _new(before, position.board()).difference(_covered(move))
        return [] if move == "swap" else [shapes.symbol("fill", *cell) for cell in fills]

    def picks(self, move: str, cells: Mapping[str, Place]) -> Iterable[Sequence[str]]:
        return [_names(_covered(move)) or (move,)]

    def prompt(self, position: Position) -> Prompt:
        if (legal := position.legal_moves()) == ["pass"]:
            return super().prompt(position)
        words, previews = self._placing(position.to_move)
        swap = " Or swap, to take the first move over." if "swap" in legal else ""
        return Prompt(words + swap, previews)

    def _placing(self, seat: int) -> Prompt:
        return Prompt("Choose a cell.", (self.tokens[seat],))

    def tell(self, moves: Sequence[str], by_person: bool) -> str:
        if moves[-1] != "swap":
            return ""
        cells = _covered(moves[0])
        old, new = ", ".join(_names(cells)), ", ".join(_names((y, x) for x, y in cells))
        whose, now = ("the", "yours") if by_person else ("your", "theirs")
        piece = "stone" if len(cells) == 1 else "tile"
        moved = "" if old == new else f", on {new}"
        return f"swapped, so {whose} {piece} on {old} is now {now}{moved}"


class TriangleArtist(ConnectionArtist):
    def attempts(self, picks: Sequence[str], position: Position) -> Iterable[str]:
        cells = self.cells(position)
        turns = ("ne", "nw", "se", "sw", "en", "es", "wn", "ws") if picks[0] in cells else ()
        ways = {picks[0] + turn: _names(_covered(picks[0] + turn)) for turn in turns}
        tiles = [
            tile
            for tile, way in ways.items()
            if way[: len(picks)] == tuple(picks) and all(cell in cells for cell in way)
        ]
        # The tile that lies on the fewest stones is the likeliest.
        return sorted(tiles, key=lambda tile: sum(cells[c].holds != "empty" for c in ways[tile]))

    def _placing(self, seat: int) -> Prompt:
        own, other = self.tokens[seat], self.tokens[1 - seat]
        words = "Choose three cells in an L: one end for the opponent, then your two."
        return Prompt(words, (other, own, own))


def _names(cells: Iterable[Cell]) -> tuple[str, ...]:
    return tuple(f"{chr(ord('a') + x)}{y + 1}" for x, y in cells)


def _new(before: Sequence[str], after: Sequence[str]) -> set[Cell]:
    return {cell for cell, (_, held) in changes(before, after) if held != "."}


def _covered(move: str) -> list[Cell]:
    """The cells that a move covers: one for a stone, or three in order for a tile."""
    if not (found := re.fullmatch(r"([a-z])([0-9]+)([nsew]*)", move)):
        return []
    x, y = ord(found[1]) - ord("a"), int(found[2]) - 1
    cells = [(x, y)]
    for step in found[3]:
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

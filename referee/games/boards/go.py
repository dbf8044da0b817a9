"""A Go board, with stones on the crossings of its lines."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from referee.games import Position
from referee.games.boards import Artist, Prompt, Shape, changes, shapes
from referee.games.go import GoPosition
from referee.games.grid import indexes


class GoArtist(Artist):
    colours = ("black", "white")
    legend: Mapping[str, str] = {
        "last": "last move",
        "removed": "captured",
        "black-area": "counted for Black",
        "white-area": "counted for White",
    }

    def ground(self) -> Iterable[Shape]:
        size, side = self.height, shapes.SIDE
        length = side * (size - 1)
        lines = "".join(f"M{side * n} 0v{length}M0 {side * n}h{length}" for n in range(size))
        yield shapes.rectangle(-0.55, -0.55, size + 0.1, size + 0.1, "wood")
        yield shapes.path(lines, "lines")
        corner = 3 if size >= 13 else 2
        middle = [size // 2] if size % 2 and size >= 15 else []
        for x, y in product([corner, size - 1 - corner, *middle] if size >= 7 else (), repeat=2):
            yield shapes.circle(x, y, 0.095, "star")
        yield self.labels(0.9)

    def describe(self, cell: str) -> str:
        return self.colours[self.letters.index(cell)]

    def notes(self, before: Sequence[str], move: str, position: Position) -> Iterable[Shape]:
        assert isinstance(position, GoPosition)
        for cell, (_, now) in changes(before, position.board()):
            yield shapes.symbol("removed" if now == "." else "last", *cell)
        for seat, area in enumerate(position.areas() if position.outcome else ()):
            for index in indexes(area & ~position.stones[seat]):
                y, x = divmod(index, position.grid.stride)
                yield shapes.symbol(f"{self.colours[seat]}-area", x, y)

    def prompt(self, position: Position) -> Prompt:
        if position.legal_moves() == ["pass"]:
            return super().prompt(position)
        return Prompt("Choose a point, or pass.", (self.tokens[position.to_move],))

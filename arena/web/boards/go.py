"""A Go board, with stones on the crossings of its lines."""

from collections.abc import Sequence
from itertools import product
from typing import ClassVar

from arena.web.boards import shapes
from arena.web.boards.plain import Artist, Prompt, changes
from referee.games import Position
from referee.games.go import COLOURS, GoPosition
from referee.games.grid import indexes


class GoArtist(Artist):
    seats = COLOURS
    tokens = ("black", "white")
    legend: ClassVar[dict[str, str]] = {
        "last": "last move",
        "removed": "captured",
        "black-area": "counted for Black",
        "white-area": "counted for White",
    }

    def ground(self) -> str:
        size, side = self.rows, shapes.SIDE
        length = side * (size - 1)
        lines = "".join(f"M{side * n} 0v{length}M0 {side * n}h{length}" for n in range(size))
        corner = 3 if size >= 13 else 2
        middle = [size // 2] if size % 2 and size >= 15 else []
        places = [corner, size - 1 - corner, *middle]
        stars = product(places if size >= 7 else (), repeat=2)
        return (
            f'<rect class="wood" x="-11" y="-11" width="{length + 22}" height="{length + 22}"/>'
            f'<path class="lines" d="{lines}"/>'
            + "".join(
                f'<circle class="star" cx="{side * x}" cy="{side * y}" r="1.9"/>' for x, y in stars
            )
            + shapes.coordinates(size, size, 0.9, self.start)
        )

    def piece(self, cell: str, x: int, y: int) -> str:
        return shapes.symbol(self.tokens[cell == "o"], x, y)

    def notes(self, before: Sequence[str], move: str, position: Position) -> set[str]:
        assert isinstance(position, GoPosition)
        notes = {
            shapes.symbol("removed" if now == "." else "last", *cell)
            for cell, (_, now) in changes(before, position.board())
        }
        for seat, area in enumerate(position.areas() if position.outcome else ()):
            for index in indexes(area & ~position.stones[seat]):
                y, x = divmod(index, position.grid.stride)
                notes.add(shapes.symbol(f"{self.tokens[seat]}-area", x, y))
        return notes

    def prompt(self, position: Position) -> Prompt:
        return Prompt("Choose a point, or pass.", (self.tokens[position.to_move],))

    def describe(self, cell: str) -> str:
        return self.tokens[cell == "o"]

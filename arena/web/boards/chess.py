"""A chess board, from White's side."""

from typing import ClassVar

from arena.web.boards import shapes
from arena.web.boards.plain import Artist, Prompt
from referee.games import Position

_PIECES = {"p": "pawn", "n": "knight", "b": "bishop", "r": "rook", "q": "queen", "k": "king"}


class ChessArtist(Artist):
    seats = ("White", "Black")
    tokens = ("white", "black")
    legend: ClassVar[dict[str, str]] = {"changed": "last move"}

    def ground(self) -> str:
        dark = "".join(
            f"M{shapes.SIDE * (x - 0.5):g} {shapes.SIDE * (y - 0.5):g}h20v20h-20z"
            for x in range(8)
            for y in range(8)
            if (x + y) % 2
        )
        return (
            f'<rect class="wood" x="-10" y="-10" width="160" height="160"/>'
            f'<path class="dark-squares" d="{dark}"/>{shapes.coordinates(8, 8, 0.85, self.start)}'
        )

    def piece(self, cell: str, x: int, y: int) -> str:
        colour = self.tokens[cell.islower()]
        return f'<g class="{colour}">{shapes.symbol(f"chess-{cell.lower()}", x, y)}</g>'

    def picks(self, move: str) -> list[tuple[str, ...]]:
        return [(move[:2], move[2:4], *(_PIECES[promotion] for promotion in move[4:]))]

    def prompt(self, position: Position) -> Prompt:
        return Prompt("Choose a piece, and then its square.")

    def describe(self, cell: str) -> str:
        return f"{self.tokens[cell.islower()]} {_PIECES[cell.lower()]}"

"""A chess board, from White's side."""

from collections.abc import Iterable, Mapping, Sequence

from referee.games import Position
from referee.games.boards import Artist, Place, Prompt, Shape, shapes

_PIECES = {"p": "pawn", "n": "knight", "b": "bishop", "r": "rook", "q": "queen", "k": "king"}
_OUTLINES = {
    "p": "M-4.3 5.8C-4.3 2.5-2 1.5-1.5-1.2a2.7 2.7 0 1 1 3 0C2 1.5 4.3 2.5 4.3 5.8z",
    "r": "M-4.3 5.8-3.2-2-5-3.4V-7h2.4v1.7h1.4V-7h2.4v1.7h1.4V-7H5v3.6L3.2-2 4.3 5.8z",
    "n": "M-4 5.8C-4 2.5-.6 1-.4-1.8L-4.2.6C-5.4 1.2-7 0-6.5-1.4L-3-5.6-2.8-8-.8-6.5"
    "C4.5-6.5 5.8-1 5.4 5.8zM-2.9-3.6h.8",
    "b": "M-3.8 5.8-2.4 2.6C-6 0-3.2-3.6-.6-5.8a1.2 1.2 0 1 1 1.2 0C3.2-3.6 6 0 2.4 2.6L3.8 5.8z"
    "M1.8-3.4-.2-.6",
    "q": "M-4.6 5.8-7.6-4.6-4 0-4-7-1.3-.8 0-8.2 1.3-.8 4-7 4 0 7.6-4.6 4.6 5.8z",
    "k": "M-4.4 5.8C-4.4 3-7 1.6-6.6-1-6.2-3.8-2.6-3.8-.9-2.2v-3.1h-1.7v-1.7h1.7v-1.7h1.8v1.7h1.7"
    "v1.7h-1.7v3.1C2.6-3.8 6.2-3.8 6.6-1 7 1.6 4.4 3 4.4 5.8z",
}
_FOOT = "M-6 5.8h12V8H-6z"


class ChessArtist(Artist):
    colours = ("white", "black")
    surface = "chequered"
    legend: Mapping[str, str] = {"changed": "last move"}

    def piece(self, cell: str, x: int, y: int) -> Shape:
        outline = shapes.path(_OUTLINES[cell.lower()] + _FOOT)
        return shapes.group([outline], x, y, self.colours[cell.islower()])

    def describe(self, cell: str) -> str:
        return f"{self.colours[cell.islower()]} {_PIECES[cell.lower()]}"

    def picks(self, move: str, cells: Mapping[str, Place]) -> Iterable[Sequence[str]]:
        return [(move[:2], move[2:4], *(_PIECES[promotion] for promotion in move[4:]))]

    def prompt(self, position: Position) -> Prompt:
        return Prompt("Choose a piece, and then its square.")

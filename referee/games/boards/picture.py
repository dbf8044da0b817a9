"""A board that its rules draw as lines of text, as OpenSpiel's do."""

from collections.abc import Iterable, Mapping, Sequence

from referee.games.boards import shapes
from referee.games.boards.artist import Artist, Place
from referee.games.boards.shapes import Shape
from referee.games.interface import Position

_CHARACTER = 0.5
"""The width of a character, in cells."""
_WIDEST = 48


class PictureArtist(Artist):
    """Shows `board` as it is written. Every move is a button."""

    legend: Mapping[str, str] = {}

    def pieces(self, position: Position) -> Iterable[Shape]:
        rows = self.rows(position)
        wrap = _WIDEST if len(rows) == 1 else 1000  # some games give their history as one line
        lines = [row[at : at + wrap] for row in rows for at in range(0, len(row) or 1, wrap)]
        self.width = max([self.width, *map(len, lines)])
        self.height = max(self.height, len(lines))
        return [shapes.text(line, 0, y, "picture") for y, line in enumerate(lines)]

    def bounds(self) -> tuple[float, float, float, float]:
        width, height = max(self.width * _CHARACTER, 8), max(self.height, 5)
        left, top = (self.width * _CHARACTER - width) / 2, (self.height - height) / 2
        return left - 0.5, top - 1, left + width + 0.5, top + height

    def ground(self) -> Iterable[Shape]:
        return ()

    def notes(self, before: Sequence[str], move: str, position: Position) -> Iterable[Shape]:
        return ()

    def cells(self, position: Position) -> Mapping[str, Place]:
        return {}

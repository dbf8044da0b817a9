"""A board that its rules draw as lines of text, as OpenSpiel's do."""

from collections.abc import Sequence
from typing import ClassVar

from arena.web.boards import shapes
from arena.web.boards.plain import Artist
from referee.games import Position

_CHARACTER = 0.5
"""The width of a character, in cells."""
_WIDEST = 48


class PictureArtist(Artist):
    legend: ClassVar[dict[str, str]] = {}

    def view_box(self) -> str:
        width, height = max(self.columns * _CHARACTER, 8), max(self.rows, 5)
        left, top = (self.columns * _CHARACTER - width) / 2, (self.rows - height) / 2
        return shapes.view_box(left - 0.5, top - 1, left + width + 0.5, top + height)

    def ground(self) -> str:
        return ""

    def pieces(self, board: Sequence[str]) -> set[str]:
        # Some games give their whole history as one line.
        wrap = _WIDEST if len(board) == 1 else 1000
        lines = [row[at : at + wrap] for row in board for at in range(0, len(row) or 1, wrap)]
        self.columns = max([self.columns, *map(len, lines)])
        self.rows = max(self.rows, len(lines))
        return {shapes.text("picture", line, 0, y) for y, line in enumerate(lines)}

    def notes(self, before: Sequence[str], move: str, position: Position) -> set[str]:
        return set()

"""Any game's board, as a grid of the texts that its rules give."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple

from arena.web.boards import shapes
from arena.web.boards.shapes import Cell
from referee.games import Position


class Prompt(NamedTuple):
    """How a person makes a move."""

    words: str
    previews: tuple[str, ...] = ()
    """The symbol to show on the first cell that they choose, on the second, and so on."""


class Place(NamedTuple):
    """A square to click on, measured in cells."""

    column: float
    row: float
    holds: str = ""
    """What the square holds, in words for a screen reader."""
    side: float = 1


class Artist:
    """Draws one game. A game that has its own subclass is listed in `boards/__init__.py`."""

    seats: ClassVar[tuple[str, str] | None] = None
    """The game's own names for the seats, such as colours."""
    tokens: ClassVar[tuple[str, str]] = ("stone0", "stone1")
    """The symbols that stand for the seats."""
    legend: ClassVar[dict[str, str]] = {"changed": "changed by the last move"}
    marks: ClassVar[dict[str, str]] = {}
    """The rest of the legend: signs that are text, such as those after a move."""

    def __init__(self, start: Position) -> None:
        self.start = start
        self.columns = self.rows = 1
        self._drawn: dict[tuple[int, str], list[str]] = {}
        self.pieces(start.board())

    def view_box(self) -> str:
        """Call this and `ground` after drawing the pieces, since a board may grow."""
        return shapes.view_box(-1.2, -1.2, self.columns - 0.3, self.rows - 0.3)

    def ground(self) -> str:
        return shapes.grid(self.columns, self.rows) + shapes.coordinates(
            self.columns, self.rows, 0.85, self.start
        )

    def pieces(self, board: Sequence[str]) -> set[str]:
        drawn: set[str] = set()
        for key in enumerate(board):
            if key not in self._drawn:  # a move leaves most rows as they were
                y, cells = key[0], cells_of(key[1])
                self.columns, self.rows = max(self.columns, len(cells)), max(self.rows, y + 1)
                self._drawn[key] = [
                    self.piece(cell, x, y) for x, cell in enumerate(cells) if cell.strip(".")
                ]
            drawn.update(self._drawn[key])
        return drawn

    def piece(self, cell: str, x: int, y: int) -> str:
        return shapes.text(f"plain wide{min(len(cell), 4)}", cell, x, y)

    def notes(self, before: Sequence[str], move: str, position: Position) -> set[str]:
        """What is drawn over the pieces after a move."""
        return {shapes.symbol("changed", *cell) for cell, _ in changes(before, position.board())}

    def side_effects(self, before: Sequence[str], move: str, position: Position) -> set[str]:
        """The notes of a move that are still true after the opponent's reply."""
        return set()

    def picks(self, move: str) -> list[tuple[str, ...]]:
        """Each way to choose a legal move: the cells to click in turn. Other words get a button."""
        return [(move,)]

    def attempts(self, picks: Sequence[str], position: Position) -> list[str]:
        """The moves, legal or not, that a person who clicks these in turn may have in mind."""
        firsts = {way[0] for move in position.legal_moves() for way in self.picks(move)}
        return [] if picks[-1] in firsts else ["".join(picks)]

    def swap_words(self, first_move: str, by_person: bool) -> str:
        """What a swap has done to the first move, as the end of a sentence."""
        return ""

    def prompt(self, position: Position) -> Prompt:
        return Prompt("Choose a move.")

    def cells(self, position: Position) -> dict[str, Place]:
        """The board's cells, by name."""
        rows = position.board()
        numbers = range(1, len(rows) + 1)[:: -1 if position.counts_rows_upwards else 1]
        return {
            f"{column}{number}": Place(x, y, self.describe(cell) if cell.strip(".") else "empty")
            for y, (number, row) in enumerate(zip(numbers, rows, strict=True))
            for x, (column, cell) in enumerate(
                zip(position.column_names, cells_of(row), strict=False)
            )
        }

    def describe(self, cell: str) -> str:
        """Says in words what an occupied cell holds."""
        return cell

    def shortcuts(self, position: Position) -> dict[str, Place]:
        """Places in the picture that do what a button does."""
        return {}


def cells_of(row: str) -> list[str]:
    return row.split() if " " in row else list(row)


def changes(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[Cell, tuple[str, str]]]:
    """Each cell that differs, with what it held and what it holds."""
    for y, (old, new) in enumerate(zip(before, after, strict=False)):
        if old != new:
            for x, held in enumerate(zip(cells_of(old), cells_of(new), strict=False)):
                if held[0] != held[1]:
                    yield (x, y), held

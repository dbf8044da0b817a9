"""Draws a board that is a grid, and says which clicks make which move."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from referee.games.boards import shapes
from referee.games.boards.shapes import SIDE, Cell, Shape
from referee.games.interface import Position

Colour = Literal["blue", "orange", "red", "yellow", "green", "black", "white"]
Surface = Literal["field", "wood", "felt", "chequered"]

_CELL = re.compile("[a-z][0-9]+")


class Prompt(NamedTuple):
    """How a person makes a move."""

    words: str
    previews: tuple[str, ...] = ()
    """The symbol to show on the first cell that they choose, on the second, and so on."""


class Place(NamedTuple):
    """A square to click on, by its centre and its side."""

    x: float
    y: float
    holds: str = ""
    """What the square holds, in words for a screen reader."""
    side: float = 1


class Artist:
    """Draws one played game. As it stands, it draws a grid with a disc for each `x` and `o`.

    In a game that hides information, its positions are stand-ins for the game's own. They have
    only `board()`, `legal_moves()` and `to_move`, as far as the viewer may know those.
    """

    colours: tuple[Colour, Colour] = ("blue", "orange")
    letters: tuple[str, str] = ("x", "o")
    """What `board` writes for a disc of each seat."""
    surface: Surface = "field"
    legend: Mapping[str, str] = {"changed": "changed by the last move"}
    """What each symbol of `notes` means."""
    marks: Mapping[str, str] = {}
    """The rest of the legend: signs that are text, such as those after a move."""

    def __init__(self, start: Position) -> None:
        self.column_names = start.column_names
        self.counts_rows_upwards = start.counts_rows_upwards
        self.width = self.height = 1
        """In cells. They grow with the largest board that has been drawn."""
        self._drawn: dict[tuple[int, str], list[Shape]] = {}

    @property
    def tokens(self) -> tuple[str, str]:
        """The symbols that stand for the seats."""
        first, second = (
            colour if colour in ("black", "white") else f"stone{seat}"
            for seat, colour in enumerate(self.colours)
        )
        return first, second

    def rows(self, position: Position) -> Sequence[str]:
        """The grid, in the form of `Position.board`."""
        return position.board()

    def pieces(self, position: Position) -> Iterable[Shape]:
        """All that changes with the position. Shapes that overlap belong in one `group`."""
        for key in enumerate(self.rows(position)):
            if key not in self._drawn:  # a move leaves most rows as they were
                y, cells = key[0], cells_of(key[1])
                self.width, self.height = max(self.width, len(cells)), max(self.height, y + 1)
                self._drawn[key] = [
                    self.piece(cell, x, y) for x, cell in enumerate(cells) if cell.strip(".")
                ]
            yield from self._drawn[key]

    def piece(self, cell: str, x: int, y: int) -> Shape:
        """Draws what a cell holds. A cell of dots is empty, and is not drawn."""
        if cell in self.letters:
            return shapes.symbol(self.tokens[self.letters.index(cell)], x, y)
        return shapes.text(cell, x, y, f"plain wide{min(len(cell), 4)}")

    def describe(self, cell: str) -> str:
        """Says in words what an occupied cell holds."""
        return f"{self.colours[self.letters.index(cell)]} disc" if cell in self.letters else cell

    def bounds(self) -> tuple[float, float, float, float]:
        """The picture's left, top, right and bottom. It is asked after the pieces are drawn."""
        return -1.2, -1.2, self.width - 0.3, self.height - 0.3

    def ground(self) -> Iterable[Shape]:
        """What lies under the pieces in every position. It is asked after they are drawn."""
        yield from self.squares()
        yield self.labels()

    def squares(self) -> Iterable[Shape]:
        """The grid's surface."""
        width, height, edge = self.width, self.height, -SIDE // 2
        if self.surface == "chequered":
            dark = ((x, y) for x in range(width) for y in range(height) if (x + height - y) % 2)
            outline = "".join(f"M{edge + SIDE * x} {edge + SIDE * y}h20v20h-20z" for x, y in dark)
            yield shapes.rectangle(-0.5, -0.5, width, height, "wood")
            yield shapes.path(outline, "dark-squares")
            return
        lines = [f"M{edge + SIDE * x} {edge}v{SIDE * height}" for x in range(1, width)]
        lines += [f"M{edge} {edge + SIDE * y}h{SIDE * width}" for y in range(1, height)]
        yield shapes.rectangle(-0.5, -0.5, width, height, self.surface, rounding=0.075)
        yield shapes.path("".join(lines), "grid" if self.surface == "field" else "lines")

    def labels(self, gap: float = 0.85) -> Shape:
        """The columns' letters and the rows' numbers."""
        return shapes.labels(self.column_names[: self.width], self._numbers(self.height), gap)

    def notes(self, before: Sequence[str], move: str, position: Position) -> Iterable[Shape]:
        """What is drawn over the pieces after a move. `before` is the `rows` before it.

        `move` is empty in a game that hides information.
        """
        return [shapes.symbol("changed", *cell) for cell, _ in changes(before, self.rows(position))]

    def side_effects(self, before: Sequence[str], move: str, position: Position) -> Iterable[Shape]:
        """Those notes of a person's move that stay after the opponent's reply."""
        return ()

    def cells(self, position: Position) -> Mapping[str, Place]:
        """The places that a person can choose, by name. Each name is one word."""
        rows = self.rows(position)
        return {
            f"{column}{number}": Place(x, y, self.describe(cell) if cell.strip(".") else "empty")
            for y, (number, row) in enumerate(zip(self._numbers(len(rows)), rows, strict=True))
            for x, (column, cell) in enumerate(zip(self.column_names, cells_of(row), strict=False))
        }

    def picks(self, move: str, cells: Mapping[str, Place]) -> Iterable[Sequence[str]]:
        """Each way to choose a legal move: the `cells` to click in turn. Other words get a button.

        By default `c3` is one click, `c3-d4` is two, and `c` is any empty cell of that column.
        """
        named = _CELL.findall(move)
        if named and all(name in cells for name in named):
            between = _CELL.sub("", move).replace("x", "" if named[1:] else "x")
            if not any(map(str.isalnum, between)):
                return [named]
        elif len(move) == 1:
            column = [name for name, at in cells.items() if name[0] == move and at.holds == "empty"]
            return [(name,) for name in column if _CELL.fullmatch(name)] or [(move,)]
        return [(move,)]

    def shortcuts(self, position: Position) -> Mapping[str, Place]:
        """Places in the picture that do what a button does, by the button's word."""
        return {}

    def prompt(self, position: Position) -> Prompt:
        """Tells the person who is to move what to do."""
        cells = self.cells(position)
        ways = [way for move in position.legal_moves() for way in self.picks(move, cells)]
        clicks = {len(way) for way in ways if way[0] in cells}
        if clicks == {1} and all(cells[way[0]].holds == "empty" for way in ways if way[0] in cells):
            return Prompt("Choose a cell.", (self.tokens[position.to_move],))
        if clicks == {2}:
            return Prompt("Choose a piece, and then where it goes.")
        if position.legal_moves() == ["pass"]:
            return Prompt("You have no move, and must pass.")
        return Prompt("Choose a move.")

    def attempts(self, picks: Sequence[str], position: Position) -> Iterable[str]:
        """The moves, legal or not, that a person who clicks these in turn may have in mind.

        If the rules refuse them all, the person is told why the first was refused.
        """
        cells = self.cells(position)
        firsts = {way[0] for move in position.legal_moves() for way in self.picks(move, cells)}
        return [] if picks[-1] in firsts else ["".join(picks)]

    def tell(self, moves: Sequence[str], by_person: bool) -> str:
        """What the last of these moves did, if "played" and its name would not make that clear.

        The words follow "You" or the bot's name.
        """
        return ""

    def _numbers(self, rows: int) -> range:
        return range(1, rows + 1)[:: -1 if self.counts_rows_upwards else 1]


def cells_of(row: str) -> list[str]:
    return row.split() if " " in row else list(row)


def changes(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[Cell, tuple[str, str]]]:
    """Each cell that differs, with what it held and what it holds."""
    for y, (old, new) in enumerate(zip(before, after, strict=False)):
        if old != new:
            for x, held in enumerate(zip(cells_of(old), cells_of(new), strict=False)):
                if held[0] != held[1]:
                    yield (x, y), held

"""Those of OpenSpiel's games whose picture holds a plain grid of discs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase

from referee.games import Position
from referee.games.boards import Artist, PictureArtist, Place, Prompt, Shape, shapes
from referee.games.boards.artist import Colour


class _Grid(Artist):
    row = "(.+)"
    """Matches a line of the picture that is a row of the grid. Its group is the cells."""
    upwards = False

    def __init__(self, start: Position) -> None:
        super().__init__(start)
        self.column_names, self.counts_rows_upwards = ascii_lowercase, self.upwards

    def rows(self, position: Position) -> Sequence[str]:
        found = (re.fullmatch(self.row, line) for line in position.board())
        return [each[1].replace("-", ".") for each in found if each]


class _ConnectFour(_Grid):
    colours = ("red", "yellow")
    upwards = True

    def picks(self, move: str, cells: Mapping[str, Place]) -> Iterable[Sequence[str]]:
        return super().picks(ascii_lowercase[int(move[1:])], cells)  # x0 is the first column

    def labels(self, gap: float = 0.85) -> Shape:
        return shapes.labels(map(str, range(self.width)), (), gap)

    def prompt(self, position: Position) -> Prompt:
        return Prompt("Choose a column.")


class _RowAndColumn(_Grid):
    """A move is a cell's row and column, counted from 0."""

    def picks(self, move: str, cells: Mapping[str, Place]) -> Iterable[Sequence[str]]:
        y, x = map(int, re.findall("[0-9]+", move))
        return [(f"{ascii_lowercase[x]}{y + 1}",)]


class _Othello(_Grid):
    colours = ("black", "white")
    surface = "felt"
    row = "[1-8] ([-xo ]+) [1-8]"


class _Chequered(_Grid):
    """Each row begins with one character for its number, and the last line names the columns."""

    colours: tuple[Colour, Colour] = ("black", "white")
    surface = "chequered"
    row = r"\S([.xobw]+)"
    upwards = True


class _Breakthrough(_Chequered):
    letters = ("b", "w")


class _Clobber(_Chequered):
    colours = ("white", "black")
    letters = ("o", "x")


_GRIDS: dict[str, type[_Grid]] = {
    "breakthrough": _Breakthrough,
    "clobber": _Clobber,
    "connect_four": _ConnectFour,
    "lines_of_action": _Chequered,
    "mnk": _RowAndColumn,
    "othello": _Othello,
    "tic_tac_toe": _RowAndColumn,
}


def artist_of(name: str, start: Position) -> Artist:
    """A grid that is too wide for its columns to have letters stays a picture."""
    if name in _GRIDS:
        rows = (artist := _GRIDS[name](start)).rows(start)
        if rows and len(rows[0]) <= len(ascii_lowercase):
            return artist
    return PictureArtist(start)

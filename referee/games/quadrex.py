"""Quadrex (Bill Taylor, 2007). The rules and rulings are in docs/games/quadrex.md."""

import re
from functools import cache
from typing import TYPE_CHECKING

from referee.games.connection import (
    SEAT_NAMES,
    SWAP,
    ConnectionEncoding,
    ConnectionPosition,
    off_board,
    size_option,
)
from referee.games.grid import Grid, grid_of, select
from referee.games.interface import IllegalMove, Rules, tidy, unreadable

if TYPE_CHECKING:
    from referee.games.boards import Artist

_MOVE = re.compile(r"[a-z](0|[1-9][0-9]{0,2})|swap|pass")


class Quadrex(Rules):
    summary = "Join your two edges with stones; crossings fill themselves."
    seat_names = SEAT_NAMES
    known_options = (size_option(19), SWAP)

    def start(self) -> "QuadrexPosition":
        return QuadrexPosition(grid_of(int(self.options["size"])), bool(self.options["swap"]))

    def description(self) -> str:
        from referee.games import descriptions

        return descriptions.quadrex(self.options)

    def artist(self) -> "Artist":
        from referee.games.boards.connection import ConnectionArtist

        return ConnectionArtist(self.start())

    def read_move(self, text: str) -> str:
        return _read(text)

    def encoding(self) -> ConnectionEncoding:
        start = self.start()
        return ConnectionEncoding(start, [*start.grid.index, "swap"])


class QuadrexPosition(ConnectionPosition):
    __slots__ = ()

    def legal_moves(self) -> list[str]:
        if self.outcome:
            return []
        return [*select(self.grid.names, self._empty()), *self._swap_moves()]

    def play(self, text: str) -> str:
        cells = _cells(self.grid)
        move = text if text in cells else _read(text)
        if self.outcome:
            raise IllegalMove("the game is over")
        if move in cells:
            stone, beside = cells[move]
            if stone & (self.stones[0] | self.stones[1]):
                raise IllegalMove(f"{move} is occupied")
            # A fill needs stones of both colours side by side, so most moves skip the search.
            self._drop(stone, 0, may_fill=bool(beside & self.stones[1 - self.to_move]))
        elif move == "swap":
            self._swap()
        elif move == "pass":
            raise IllegalMove("there is no passing in Quadrex")
        else:
            raise off_board(move, self.grid)
        return move


@cache
def _cells(grid: Grid) -> dict[str, tuple[int, int]]:
    return {name: (1 << index, grid.beside(1 << index)) for name, index in grid.index.items()}


def _read(text: str) -> str:
    if not _MOVE.fullmatch(move := tidy(text)):
        raise unreadable(text, "k11 or swap")
    return move

"""Go, with area scoring and positional superko. docs/reference/more-games.md has the rules."""

import copy
import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Self

from referee.games.grid import Grid, grid_of, indexes
from referee.games.interface import (
    IllegalMove,
    Option,
    Outcome,
    Position,
    Rules,
    RulesError,
    tidy,
    unreadable,
)

if TYPE_CHECKING:
    from referee.games.boards import Artist

_COLUMNS = "abcdefghjklmnopqrstuvwxyz"
COLOURS = ("Black", "White")
_POINT = re.compile("[a-hj-z][1-9][0-9]?|pass")


class Go(Rules):
    summary = "Surround more of the board than your opponent."
    seat_names = COLOURS
    known_options = (
        Option("size", 19, "points on a side", range(2, 26)),
        Option("komi", 7.5, "points added to White's, in halves"),
    )
    not_in_openings = ("pass",)

    def __init__(self, options: Mapping[str, object] | None = None) -> None:
        super().__init__(options)
        if (komi := float(self.options["komi"])) % 0.5 or abs(komi) > 625:
            raise RulesError(f"komi must be a multiple of 0.5 from -625 to 625, not {komi:g}")

    def start(self) -> "GoPosition":
        return GoPosition(grid_of(int(self.options["size"])), float(self.options["komi"]))

    def description(self) -> str:
        from referee.games import descriptions

        return descriptions.GO

    def artist(self) -> "Artist":
        from referee.games.boards.go import GoArtist

        return GoArtist(self.start())

    def read_move(self, text: str) -> str:
        return _read(text)


class GoPosition(Position):
    column_names = _COLUMNS
    counts_rows_upwards = True

    def __init__(self, grid: Grid, komi: float) -> None:
        self.grid = grid
        self.komi = komi
        self.stones = (0, 0)
        """Black's stones and White's, as sets of the grid's cells."""
        self.to_move = 0
        self.outcome = None
        self._seen = {self.stones}
        self._passed = False
        self._captures = [0, 0]

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._seen = self._seen.copy()
        twin._captures = self._captures.copy()
        return twin

    def board(self) -> list[str]:
        return self.grid.rows(*self.stones)

    def legal_moves(self) -> list[str]:
        if self.outcome:
            return []
        taken = self.stones[0] | self.stones[1]
        legal = [
            name
            for name, stone in _points(self.grid).items()
            if not stone & taken and (after := self._after(stone)) and after not in self._seen
        ]
        return [*legal, "pass"]

    def play(self, text: str) -> str:
        move, size = _read(text), self.grid.size
        if self.outcome:
            raise IllegalMove("the game is over")
        if move == "pass":
            self.outcome = self._count() if self._passed else None
        elif (stone := _points(self.grid).get(move)) is None:
            raise IllegalMove(f"{move} is off the {size}x{size} board")
        elif stone & (self.stones[0] | self.stones[1]):
            raise IllegalMove(f"{move} is occupied")
        elif (after := self._after(stone)) is None:
            raise IllegalMove(f"{move} is suicide")
        elif after in self._seen:
            raise IllegalMove(f"{move} repeats an earlier position (ko)")
        else:
            theirs = 1 - self.to_move
            self._captures[self.to_move] += (self.stones[theirs] ^ after[theirs]).bit_count()
            self.stones = after
            self._seen.add(after)
        self._passed, self.to_move = move == "pass", 1 - self.to_move
        return move

    def facts(self) -> dict[str, str]:
        black, white = self._captures
        facts = {"Komi": f"{self.komi:g}", "Captures": f"Black {black}, White {white}"}
        if self.outcome:
            (black, white), lead = (area.bit_count() for area in self.areas()), self.lead()
            facts["Count"] = f"Black {black}, White {white} {self.komi:+g}".replace(" +", " + ")
            facts["Result"] = f"{'B' if lead > 0 else 'W'}+{abs(lead):g}" if lead else "Jigo"
        return facts

    def areas(self) -> tuple[int, int]:
        """Each seat's stones, with the empty points that reach only them."""
        black, white = (self._reach(own, own | self._empty(*self.stones)) for own in self.stones)
        return black & ~white, white & ~black

    def lead(self) -> float:
        """Black's lead in points, if the game were counted now."""
        black, white = self.areas()
        return black.bit_count() - white.bit_count() - self.komi

    def _count(self) -> Outcome:
        if not (lead := self.lead()):
            return Outcome(None, "both passed, and the scores are level")
        winner = int(lead < 0)
        return Outcome(winner, f"both passed, and {COLOURS[winner]} leads by {abs(lead):g}")

    def _after(self, stone: int) -> tuple[int, int] | None:
        """The stones after this one has been placed and has captured. None for a suicide."""
        own, theirs = self.stones[self.to_move] | stone, self.stones[1 - self.to_move]
        breathing = self.grid.beside(self._empty(own, theirs))
        for index in indexes(self.grid.beside(stone) & theirs & ~breathing):
            if not (group := self._reach(1 << index, theirs, breathing)) & breathing:
                theirs &= ~group
        breathing = self.grid.beside(self._empty(own, theirs))
        if not self._reach(stone, own, breathing) & breathing:
            return None
        return (theirs, own) if self.to_move else (own, theirs)

    def _empty(self, one: int, other: int) -> int:
        return self.grid.cells & ~(one | other)

    def _reach(self, found: int, within: int, goal: int = 0) -> int:
        """The cells of `within` that are joined to `found`, or enough of them to touch `goal`."""
        while not found & goal and (grown := self.grid.beside(found) & within) != found:
            found = grown
        return found


def _read(text: str) -> str:
    if not _POINT.fullmatch(move := tidy(text)):
        raise unreadable(text, "d4 or pass, with no column i")
    return move


@cache
def _points(grid: Grid) -> dict[str, int]:
    """Each point's bit, by its name. As in GTP, a1 is the lower left."""
    return {
        f"{_COLUMNS[column]}{grid.size - row}": 1 << row * grid.stride + column
        for row in range(grid.size)
        for column in range(grid.size)
    }

"""What the two Quadrex games share: fills, paths and the swap."""

from collections.abc import Sequence
from typing import Self

from referee.games.encoding import Encoding
from referee.games.grid import Grid
from referee.games.interface import IllegalMove, Option, Outcome, Position

__all__ = ["ConnectionPosition"]

SEAT_NAMES = ("west to east", "north to south")
SWAP = Option("swap", True, "the second player may answer the first move with swap")

_WINS = (Outcome(0, "first joined west and east"), Outcome(1, "second joined north and south"))
_FULL = Outcome(None, "the board is full and neither player has a path")


def size_option(default: int) -> Option:
    return Option("size", default, "cells along each edge", range(3, 27))


class ConnectionPosition(Position):
    """`grid` and `stones` are public, to be read and never set."""

    __slots__ = (
        "_border",
        "_fills",
        "_may_swap",
        "_played",
        "grid",
        "outcome",
        "stones",
        "to_move",
    )

    def __init__(self, grid: Grid, may_swap: bool) -> None:
        self.grid = grid
        self.stones = (0, 0)
        """Each seat's stones, as bits of the grid."""
        self.to_move = 0
        self.outcome = None
        self._may_swap = may_swap
        self._played = 0
        # For each seat, the cells where a stone is joined to its first edge: that edge, the
        # stones joined to it, and their neighbours. Stones never leave, so this only grows, and
        # only when a new stone lands in it.
        self._border = (grid.edges[0][0], grid.edges[1][0])
        self._fills = (0, 0)  # the last move's, in the mover's colour and in the opponent's

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.grid = self.grid
        twin.stones = self.stones
        twin.to_move = self.to_move
        twin.outcome = self.outcome
        twin._may_swap = self._may_swap
        twin._played = self._played
        twin._border = self._border
        twin._fills = self._fills
        return twin

    def board(self) -> list[str]:
        return self.grid.rows(*self.stones)

    def mirror_images(self) -> list[list[str]]:
        # No mirror in a diagonal: that would exchange the players' edges.
        rows = self.board()
        flipped = [row[::-1] for row in rows]
        return [rows[::-1], flipped, flipped[::-1]]

    def marks(self) -> str:
        return "+" * self._fills[0].bit_count() + "-" * self._fills[1].bit_count()

    def _planes(self) -> list[int]:
        """The planes of this position's observation, each as a set of cells."""
        mover, cells = self.to_move, self.grid.cells
        may_swap = bool(self._swap_moves())
        return [self.stones[mover], self.stones[1 - mover], cells * mover, cells * may_swap]

    def _empty(self) -> int:
        return self.grid.cells ^ (self.stones[0] | self.stones[1])

    def _swap_moves(self) -> list[str]:
        return ["swap"] if self._may_swap and self._played == 1 else []

    def _swap(self) -> None:
        if not self._may_swap:
            raise IllegalMove("swap is turned off in this game")
        if self._played != 1:
            raise IllegalMove("swap is allowed only as the game's second move")
        first, second = map(self.grid.mirror, self.stones)
        self.stones = (0, 0)
        self._border = (self.grid.edges[0][0], self.grid.edges[1][0])
        self._drop(first, second, may_fill=False)

    def _drop(self, new_own: int, new_other: int, *, may_fill: bool = True) -> None:
        """Adds stones of the mover's colour and the opponent's, and finishes the move."""
        mover, grid = self.to_move, self.grid
        own = self.stones[mover] | new_own
        other = self.stones[1 - mover] | new_other
        own_fills = other_fills = 0
        while may_fill:
            own_wave, other_wave = _wave(own, other, grid.stride)
            if not (own_wave or other_wave):
                break
            own, own_fills = own | own_wave, own_fills | own_wave
            other, other_fills = other | other_wave, other_fills | other_wave
        self._fills = (own_fills, other_fills)
        self.stones = (other, own) if mover else (own, other)
        if joined := (new_own | own_fills) & self._border[mover]:
            self._extend(mover, joined)
        if joined := (new_other | other_fills) & self._border[1 - mover]:
            self._extend(1 - mover, joined)
        if own | other == grid.cells and self.outcome is None:
            self.outcome = _FULL
        self._played += 1
        self.to_move = 1 - mover

    def _extend(self, seat: int, joined: int) -> None:
        """Grows the seat's border from new stones in it."""
        border, stones = self._border[seat], self.stones[seat]
        while joined:
            grown = border | self.grid.beside(joined)
            joined, border = (grown ^ border) & stones, grown
        self._border = (self._border[0], border) if seat else (border, self._border[1])
        if border & stones & self.grid.edges[seat][1]:
            self.outcome = _WINS[seat]


class ConnectionEncoding(Encoding[ConnectionPosition]):
    def __init__(self, start: ConnectionPosition, moves: Sequence[str]) -> None:
        super().__init__((len(start._planes()), start.grid.size, start.grid.size), moves)

    def observation(self, position: ConnectionPosition) -> bytes:
        return b"".join(map(position.grid.plane, position._planes()))


def _wave(own: int, other: int, stride: int) -> tuple[int, int]:
    """The empty cells that are due to each colour. One that is due to both goes to the first."""
    own_due = other_due = 0
    # Take the squares to a cell's west, then those to its east. It is due to a colour that has
    # the cell beside it, and a cell above or below it with the other colour beside that.
    for own_beside, other_beside in ((own << 1, other << 1), (own >> 1, other >> 1)):
        mixed = own & other_beside
        own_due |= own_beside & (mixed << stride | mixed >> stride)
        mixed = other & own_beside
        other_due |= other_beside & (mixed << stride | mixed >> stride)
    taken = own | other
    return own_due & ~taken, other_due & ~(taken | own_due)


def off_board(what: str, grid: Grid) -> IllegalMove:
    return IllegalMove(f"{what} is off the {grid.size}x{grid.size} board")

"""What the two Quadrex games share: fills, paths and the swap."""

from typing import Self

from referee.games.grid import Grid
from referee.games.interface import IllegalMove, Option, Outcome, Position

SWAP = Option("swap", True, "the second player may answer the first move with swap")

_WINS = (Outcome(0, "first joined west and east"), Outcome(1, "second joined north and south"))
_FULL = Outcome(None, "the board is full and neither player has a path")


def size_option(default: int) -> Option:
    return Option("size", default, "cells along each edge", range(3, 27))


class ConnectionPosition(Position):
    __slots__ = ("_fills", "_may_swap", "_played", "_reach", "grid", "outcome", "stones", "to_move")

    def __init__(self, grid: Grid, may_swap: bool) -> None:
        self.grid = grid
        self.stones = (0, 0)
        """Each seat's stones, as bits of the grid."""
        self.to_move = 0
        self.outcome = None
        self._may_swap = may_swap
        self._played = 0
        # Each seat's stones that are joined to its first edge. Stones never leave, so this only
        # grows, and a move has to extend it only where the move touches it.
        self._reach = (0, 0)
        self._fills = (0, 0)  # the last move's, in the mover's colour and in the opponent's

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.grid = self.grid
        twin.stones = self.stones
        twin.to_move = self.to_move
        twin.outcome = self.outcome
        twin._may_swap = self._may_swap
        twin._played = self._played
        twin._reach = self._reach
        twin._fills = self._fills
        return twin

    def board(self) -> list[str]:
        return self.grid.rows(*self.stones)

    def mirror_images(self) -> list[list[str]]:
        # Not in a diagonal, which would exchange the players' edges.
        rows = self.board()
        flipped = [row[::-1] for row in rows]
        return [rows[::-1], flipped, flipped[::-1]]

    def marks(self) -> str:
        return "+" * self._fills[0].bit_count() + "-" * self._fills[1].bit_count()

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
        self.stones = self._reach = (0, 0)
        self._drop(first, second, may_fill=False)

    def _drop(self, new_own: int, new_other: int, *, may_fill: bool = True) -> None:
        """Adds stones of the mover's colour and the opponent's, and finishes the move."""
        mover = self.to_move
        own = self.stones[mover] | new_own
        other = self.stones[1 - mover] | new_other
        own_fills = other_fills = 0
        while may_fill:
            empty = self.grid.cells ^ (own | other)
            own_wave = _due(own, other, self.grid.stride) & empty
            other_wave = _due(other, own, self.grid.stride) & (empty ^ own_wave)
            if not (own_wave or other_wave):
                break
            own, own_fills = own | own_wave, own_fills | own_wave
            other, other_fills = other | other_wave, other_fills | other_wave
        self._fills = (own_fills, other_fills)
        self.stones = (other, own) if mover else (own, other)
        self._extend(mover, new_own | own_fills)
        if new_other or other_fills:
            self._extend(1 - mover, new_other | other_fills)
        if own | other == self.grid.cells and self.outcome is None:
            self.outcome = _FULL
        self._played += 1
        self.to_move = 1 - mover

    def _extend(self, seat: int, new: int) -> None:
        grid, reach = self.grid, self._reach[seat]
        near_edge, far_edge = grid.edges[seat]
        if seeds := new & (near_edge | grid.beside(reach)):
            reach = grid.flood(reach | seeds, self.stones[seat])
            self._reach = (self._reach[0], reach) if seat else (reach, self._reach[1])
            if reach & far_edge:
                self.outcome = _WINS[seat]


def _due(pair: int, other: int, stride: int) -> int:
    """The fourth cell of each square with a diagonal of `pair` and one stone of `other`."""
    # Both masks mark a square by its upper left cell.
    falling = pair & pair >> stride + 1
    rising = (pair >> 1) & (pair >> stride)
    return (
        (falling & other >> stride) << 1
        | (falling & other >> 1) << stride
        | (rising & other >> stride + 1)
        | (rising & other) << stride + 1
    )


def off_board(what: str, grid: Grid) -> IllegalMove:
    return IllegalMove(f"{what} is off the {grid.size}x{grid.size} board")

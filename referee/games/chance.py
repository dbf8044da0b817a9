"""Moves of chance, for a search or a trial. The referee's own draws are in `core/draws.py`."""

from bisect import bisect
from itertools import accumulate
from typing import TYPE_CHECKING

from referee.games.interface import CHANCE, Position

if TYPE_CHECKING:
    from random import Random


def random_move(position: Position, rng: "Random") -> str:
    """A move of chance by its odds, or else any legal move of the seat to move."""
    if position.to_move == CHANCE:
        return chance_move(position, rng.random())
    return rng.choice(position.legal_moves())


def chance_move(position: Position, fraction: float) -> str:
    """The move of chance that a number from 0 to below 1 stands for.

    The answer must never change, since stored events rest on it.
    """
    odds = position.odds()
    moves = sorted(odds)
    limits = list(accumulate(odds[move] for move in moves))
    return moves[bisect(limits, fraction * limits[-1], hi=len(moves) - 1)]

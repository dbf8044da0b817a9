"""The first two moves of a Quadrex game with the swap rule.

A search this shallow cannot weigh a stone against a turn on an empty board, so a rule of thumb
does: a first move is strong in the middle, and weak near an edge.
"""

import random

from referee.games.connection import ConnectionPosition
from referee.games.grid import indexes


def worth_swapping(position: ConnectionPosition) -> bool:
    """For the position after the first move."""
    return _inset(position) > _fair_inset(position.grid.size)


def fair_opening(position: ConnectionPosition, rng: random.Random) -> str:
    """One of the strongest first moves that are not worth swapping."""
    fair = _fair_inset(position.grid.size)
    moves = position.legal_moves()
    rng.shuffle(moves)
    for move in moves:
        after = position.copy()
        after.play(move)
        if _inset(after) == fair:
            return move
    return moves[0]


def _inset(position: ConnectionPosition) -> int:
    """The cells between the first player's stones and the nearest edge."""
    grid = position.grid
    cells = [divmod(cell, grid.stride) for cell in indexes(position.stones[0])]
    return min(min(each, grid.size - 1 - each) for cell in cells for each in cell)


def _fair_inset(size: int) -> int:
    return size // 6

"""The search's guide to Triangle Quadrex: the corridors of Quadrex, and tiles for hot cells."""

import random
from collections import defaultdict
from dataclasses import replace
from functools import cache
from heapq import nlargest

from referee.games import load_rules
from referee.games.connection import ConnectionPosition
from referee.games.grid import Grid
from sample_bots import paths
from sample_bots.corridors import Corridors
from sample_bots.weights import Weights

_HOT_CELLS = 8
"""Only tiles on this many of the best cells are tried."""


class Tiles(Corridors):
    def __init__(self, grid: Grid, weights: Weights, rng: random.Random) -> None:
        # With tiles, counting ladders measured no stronger.
        super().__init__(grid, replace(weights, ladder=0), rng)
        self._covering = _covering(grid)

    def width(self, depth: int) -> int:
        return self.weights.width + 2 + 2 * depth

    def moves(self, position: ConnectionPosition) -> list[str]:
        heats = self.heat(position)
        hot, theirs = self.hot_cells(heats), heats[1 - position.to_move]
        legal = position.legal_moves()
        allowed = set(legal)
        appeal = {
            move: hot.get(corner, 0) + hot.get(end, 0) - theirs.get(start, 0)
            for cell in nlargest(_HOT_CELLS, hot, key=lambda cell: hot[cell])
            for move, start, corner, end in self._covering[cell]
            if move in allowed
        }
        return sorted(appeal, key=lambda move: -appeal[move]) or legal


@cache
def _covering(grid: Grid) -> dict[int, list[tuple[str, int, int, int]]]:
    """For each cell, the tiles that put a stone of the mover's on it, with their three cells."""
    tiles = defaultdict(list)
    for move in load_rules("triangle-quadrex", {"size": grid.size}).start().legal_moves():
        start, corner, end = paths.tile_cells(grid, move)
        for cell in (corner, end):
            tiles[cell].append((move, start, corner, end))
    return dict(tiles)

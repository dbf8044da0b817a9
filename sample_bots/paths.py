"""A heuristic for the Quadrex games: how many more stones each side needs for a path.

Two stones that touch at a corner are as good as joined while the other two cells of their square
are empty, for if the opponent takes one, the other fills. So a path is measured twice: with
orthogonal steps alone, and with those diagonal steps as well.
"""

import random

from referee.games.connection import ConnectionPosition
from referee.games.grid import Grid, indexes


def evaluate(position: ConnectionPosition, seat: int) -> float:
    return _need(position, 1 - seat) - _need(position, seat)


def promising(position: ConnectionPosition, rng: random.Random) -> list[str]:
    grid = position.grid
    heat = dict.fromkeys(grid.index, 0.0)
    for seat in (0, 1):
        for diagonals in (False, True):
            for index in indexes(on_shortest_paths(position, seat, diagonals)):
                heat[grid.names[index]] += 1
    stones = position.stones[0] | position.stones[1]
    for index in indexes(grid.around(stones) ^ stones):
        heat[grid.names[index]] += 0.5

    def appeal(move: str) -> float:
        if move in ("swap", "pass"):
            return 100
        if move in heat:
            return heat[move] + rng.random()
        _, corner, end = tile_cells(grid, move)
        return heat[grid.names[corner]] + heat[grid.names[end]] + rng.random()

    return sorted(position.legal_moves(), key=appeal, reverse=True)


def tile_cells(grid: Grid, move: str) -> tuple[int, int, int]:
    """The cell of a tile's stone for the opponent, then those of its two for the mover."""
    steps = {"n": -grid.stride, "s": grid.stride, "w": -1, "e": 1}
    start = grid.index[move[:-2]]
    corner = start + steps[move[-2]]
    return start, corner, corner + steps[move[-1]]


def _need(position: ConnectionPosition, seat: int) -> float:
    near, far = position.grid.edges[seat]
    return sum(
        len(rings(position, seat, near, far, diagonals)) or 2 * position.grid.size
        for diagonals in (False, True)
    )


def on_shortest_paths(position: ConnectionPosition, seat: int, diagonals: bool) -> int:
    near, far = position.grid.edges[seat]
    outward = rings(position, seat, near, far, diagonals)[1:]
    inward = rings(position, seat, far, near, diagonals)[1:]
    cells = 0
    for from_near, from_far in zip(outward, reversed(inward), strict=True):
        cells |= from_near & from_far
    return cells & ~position.stones[seat]


def rings(
    position: ConnectionPosition, seat: int, start: int, goal: int, diagonals: bool
) -> list[int]:
    """The cells within 0, 1, 2... new stones of one edge, up to the other; none if cut off."""
    grid, stride = position.grid, position.grid.stride
    own, free = position.stones[seat], grid.cells ^ position.stones[1 - seat]
    empty = free ^ own
    # Squares, by their upper left cell, whose falling or rising diagonal can be crossed.
    falling = empty >> 1 & empty >> stride if diagonals else 0
    rising = empty & empty >> stride + 1 if diagonals else 0

    def step(cells: int) -> int:
        near = cells | cells << 1 | cells >> 1 | cells << stride | cells >> stride
        if diagonals:
            near |= (cells & falling) << stride + 1 | cells >> stride + 1 & falling
            near |= (cells >> 1 & rising) << stride | (cells >> stride & rising) << 1
        return near

    found: list[int] = []
    reached = start & own
    while True:
        while joined := (beyond := step(reached)) & own & ~reached:
            reached |= joined
        found.append(reached)
        if reached & goal:
            return found
        reached = (beyond | start) & free
        if reached == found[-1]:
            return []

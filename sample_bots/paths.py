"""A heuristic for the Quadrex games: how many more stones each side needs for a path.

Two stones that touch at a corner are as good as joined while the other two cells of their square
are empty, for if the opponent takes one, the other fills. So a path is measured twice: with
orthogonal steps alone, and with those diagonal steps as well.
"""

import random

from referee.games.connection import ConnectionPosition
from referee.games.grid import indexes


def evaluate(position: ConnectionPosition, seat: int) -> float:
    return _need(position, 1 - seat) - _need(position, seat)


def promising(position: ConnectionPosition, rng: random.Random) -> list[str]:
    grid = position.grid
    heat = dict.fromkeys(grid.index, 0.0)
    for seat in (0, 1):
        for diagonals in (False, True):
            for index in indexes(_on_shortest_paths(position, seat, diagonals)):
                heat[grid.names[index]] += 1
    stones = position.stones[0] | position.stones[1]
    for index in indexes(grid.around(stones) ^ stones):
        heat[grid.names[index]] += 0.5

    def appeal(move: str) -> float:
        if move in ("swap", "pass"):
            return 100
        if move in heat:
            return heat[move] + rng.random()
        # A tile: its two steps lead to the mover's stones.
        corner = grid.index[move[:-2]] + steps[move[-2]]
        end = corner + steps[move[-1]]
        return heat[grid.names[corner]] + heat[grid.names[end]] + rng.random()

    steps = {"n": -grid.stride, "s": grid.stride, "w": -1, "e": 1}
    return sorted(position.legal_moves(), key=appeal, reverse=True)


def _need(position: ConnectionPosition, seat: int) -> float:
    near, far = position.grid.edges[seat]
    return sum(
        len(_rings(position, seat, near, far, diagonals)) or 2 * position.grid.size
        for diagonals in (False, True)
    )


def _on_shortest_paths(position: ConnectionPosition, seat: int, diagonals: bool) -> int:
    near, far = position.grid.edges[seat]
    outward = _rings(position, seat, near, far, diagonals)[1:]
    inward = _rings(position, seat, far, near, diagonals)[1:]
    cells = 0
    for from_near, from_far in zip(outward, reversed(inward), strict=True):
        cells |= from_near & from_far
    return cells & ~position.stones[seat]


def _rings(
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

    rings: list[int] = []
    reached = start & own
    while True:
        while joined := (beyond := step(reached)) & own & ~reached:
            reached |= joined
        rings.append(reached)
        if reached & goal:
            return rings
        reached = (beyond | start) & free
        if reached == rings[-1]:
            return []

"""The search's guide to the Quadrex games: how long and how narrow each side's way across is.

A side's corridor is the empty cells on its shortest paths, in layers: a path needs one stone in
each layer. Like resistors in series, the layers add up, and a narrow one costs more, since it is
easier to block.
"""

import random
from collections import defaultdict
from collections.abc import Hashable

from referee.games.connection import ConnectionPosition
from referee.games.grid import Grid, indexes
from sample_bots import ladders, paths
from sample_bots.steps import stepper
from sample_bots.weights import Weights

Layers = list[tuple[int, int]]
"""For each stone still needed: the cells on shortest paths, and those at most one stone longer."""

_JOINED = 100.0
"""The worth of a path that nothing can cut, though its diagonal steps may be unfilled."""


class Corridors:
    def __init__(self, grid: Grid, weights: Weights, rng: random.Random) -> None:
        self.grid = grid
        self.weights = weights
        self._noise = [rng.random() / 100 for _ in grid.names]
        # Four floods run at once, each in its own lane of one integer: the two seats from their
        # near edges, then from their far edges. Python's cost is per operation more than per bit.
        self._lane = lane = (grid.size + 1) * grid.stride + 1
        (west, east), (north, south) = grid.edges
        self._starts = west | north << lane | east << 2 * lane | south << 3 * lane
        self._cells = self._lanes(grid.cells, grid.cells)

    def key(self, position: ConnectionPosition) -> Hashable:
        return position.stones, position.to_move

    def width(self, depth: int) -> int:
        return self.weights.width + depth

    def score(self, position: ConnectionPosition) -> float:
        seat, corridors = position.to_move, self._corridors(position)
        own, other = (self._cost(position, each, corridors[each]) for each in (seat, 1 - seat))
        return other - own

    def moves(self, position: ConnectionPosition) -> list[str]:
        heat = self.hot_cells(self.heat(position))
        names = [self.grid.names[cell] for cell in sorted(heat, key=lambda cell: -heat[cell])]
        return names or position.legal_moves()

    def heat(self, position: ConnectionPosition) -> list[dict[int, float]]:
        """For each seat, how much it needs each empty cell."""
        grid, stones = self.grid, position.stones[0] | position.stones[1]
        centre = 1 << grid.size // 2 * (grid.stride + 1)
        nearby = grid.around(grid.around(stones | centre))
        heats: list[dict[int, float]] = []
        detour = self.weights.detour
        for seat, layers in enumerate(self._corridors(position)):
            heat = defaultdict[int, float](float)
            if layers == []:  # only the diagonal steps are left to make solid
                for cell in indexes(paths.on_shortest_paths(position, seat, diagonals=False)):
                    heat[cell] = 1.0
            for shortest, longer in layers or ():
                share = 1 / _breadth(shortest, longer, detour)
                for cell in indexes(longer & nearby):
                    heat[cell] += share if shortest >> cell & 1 else detour * share
            heats.append(heat)
        return heats

    def hot_cells(self, heats: list[dict[int, float]]) -> dict[int, float]:
        """The appeal of each cell. The best ones build and block at once."""
        first, second = heats
        appeal = {cell: heat + self._noise[cell] for cell, heat in first.items()}
        for cell, heat in second.items():
            if cell in first:
                appeal[cell] += heat + self.weights.both * (heat * first[cell]) ** 0.5
            else:
                appeal[cell] = heat + self._noise[cell]
        return appeal

    def _cost(self, position: ConnectionPosition, seat: int, layers: Layers | None) -> float:
        if layers is None:
            return _JOINED
        if not layers:
            near, far = self.grid.edges[seat]
            solid = paths.rings(position, seat, near, far, diagonals=False)
            return (len(solid) or self.grid.size) - _JOINED
        weights = self.weights
        cost = sum(weights.stone + 1 / _breadth(*layer, weights.detour) for layer in layers)
        if weights.ladder:
            cost += weights.ladder * ladders.gap(position, seat)
        return cost

    def _corridors(self, position: ConnectionPosition) -> list[Layers | None]:
        """Each seat's layers: an empty list if it is as good as joined, None if it is cut off."""
        rings, lengths = self._flood(position)
        empty = self.grid.cells ^ (position.stones[0] | position.stones[1])
        corridors: list[Layers | None] = []
        for seat, length in enumerate(lengths):
            if length is None:
                corridors.append(None)
                continue
            near, far = seat * self._lane, (seat + 2) * self._lane
            layers = []
            for step in range(1, length + 1):
                cells = (rings[step] ^ rings[step - 1]) >> near & empty
                left = length + 1 - step
                layers.append((cells & rings[left] >> far, cells & rings[left + 1] >> far))
            corridors.append(layers)
        return corridors

    def _flood(self, position: ConnectionPosition) -> tuple[list[int], list[int | None]]:
        """The cells within 0, 1, 2... new stones of each edge, and the stones each seat needs."""
        own, other = self._lanes(*position.stones), self._lanes(*position.stones[::-1])
        free = self._cells ^ other
        step = stepper(self._cells, other, self.grid.stride)
        goals = [far << seat * self._lane for seat, (_, far) in enumerate(self.grid.edges)]
        lengths: list[int | None] = [None, None]
        rings: list[int] = []
        reached = self._starts & own
        while True:
            beyond = step(reached)
            if (joined := beyond & own | reached) != reached:
                reached = joined
                continue
            rings.append(reached)
            if None not in lengths:  # this one ring more is for the longer paths
                return rings, lengths
            for seat in (0, 1):
                if lengths[seat] is None and reached & goals[seat]:
                    lengths[seat] = len(rings) - 1
            reached = (beyond | self._starts) & free
            if reached == rings[-1]:
                return [*rings, reached], lengths

    def _lanes(self, first: int, second: int) -> int:
        both = first | second << self._lane
        return both | both << 2 * self._lane


def _breadth(shortest: int, longer: int, detour: float) -> float:
    return (1 - detour) * shortest.bit_count() + detour * longer.bit_count()

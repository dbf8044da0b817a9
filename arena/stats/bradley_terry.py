"""The Bradley-Terry model of a set of games, and its fit with a variance clustered by pair."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from arena.stats.tally import Cluster

ELO = 400 / math.log(10)
"""How many Elo make one unit of natural log-odds."""
_FLOOR = 1.5
"""Each bot's variance gains the scatter of this many decisive games between equals.

The number was chosen by simulation.
"""

Vector = NDArray[np.float64]


class Model:
    """The values are each bot's strength and then the first move's, in natural log-odds.

    A row is one kind of cluster. Its two columns are `a`'s games as first and as second player.
    The prior is further rows: a drawn pair, of small weight, for each two bots that met.
    """

    def __init__(
        self, clusters: Mapping[Cluster, int], advantage: bool, anchors: Mapping[str, float]
    ) -> None:
        self.names = sorted({name for cluster in clusters for name in cluster[:2]})
        index = {name: number for number, name in enumerate(self.names)}
        a, b, *halves = zip(*clusters, strict=True)
        one, other = (np.fromiter(map(index.get, each), int) for each in (a, b))
        scores = np.array(halves, dtype=float)
        # Sorted, so that the sums, and with them the last digits, never depend on game order.
        order = np.lexsort((scores[1], scores[0], other, one))
        met = np.array(np.divmod(np.unique(one * len(index) + other), len(index)))
        opponents, pairings = np.bincount(met.ravel()), met.shape[1]
        self.count = np.append(np.fromiter(clusters.values(), float)[order], np.zeros(pairings))
        self.virtual = np.append(np.zeros(len(order)), (1 / opponents[met]).sum(0) / 4)
        self.a, self.b = np.append(one[order], met[0]), np.append(other[order], met[1])
        points = np.vstack([scores.T[order], np.full((pairings, 2), 0.5)])
        self.played = ~np.isnan(points)
        self.points = np.nan_to_num(points)
        self.side = np.array([1.0, -1.0]) * advantage
        self.size = len(self.names) + 1

        scored = np.eye(len(self.names), dtype=bool)
        took, gave = self.points.sum(1) > 0, (self.played - self.points).sum(1) > 0
        is_real = self.count > 0
        scored[self.a[took & is_real], self.b[took & is_real]] = True
        scored[self.b[gave & is_real], self.a[gave & is_real]] = True
        self.linked = linked = _closure(scored | scored.T)
        self.anchored = anchored = np.array([name in anchors for name in self.names])
        self.comparable = linked | np.outer(linked @ anchored, linked @ anchored)
        self.reaches = _closure(scored | np.outer(anchored, anchored))
        fixed = np.array([anchors.get(name, 0) / ELO for name in self.names])
        near = linked @ fixed / np.maximum(linked @ anchored.astype(float), 1)
        self.start = np.append(np.where(anchored, fixed, near), 0.0)
        self.free = np.flatnonzero(np.append(~anchored, advantage))
        # The games fix only differences. This term holds the sum of a group without anchors at 0.
        self.gauge = np.zeros((self.size, self.size))
        self.gauge[:-1, :-1] = linked & ~(linked @ anchored)

    def solve(self, prior: float) -> Vector | None:
        """Newton's method. None if the likelihood has no single finite maximum."""
        weight = self.count + prior * self.virtual
        values, among_free = self.start, np.ix_(self.free, self.free)
        for _ in range(200):
            residual, variance = self.errors(self.log_odds(values))
            information = (self.information(weight, variance) + self.gauge)[among_free]
            if not prior and (np.linalg.eigvalsh(information) < 1e-7).any():
                return None
            gradient = self.spread(weight * residual.sum(1), weight * (residual @ self.side))
            step = np.zeros(self.size)
            step[self.free] = np.linalg.solve(_steadied(information), gradient[self.free])
            if gradient @ step < 1e-15:
                return values
            step *= min(1, 4 / np.abs(step).max())  # further off, the slope could underflow
            before = self.log_likelihood(values, weight)
            while self.log_likelihood(values + step, weight) < before - 1e-9 * abs(before):
                step /= 2
            values = values + step
        return None

    def covariance(self, values: Vector, prior: float) -> Vector:
        residual, variance = self.errors(self.log_odds(values))
        information = self.information(self.count + prior * self.virtual, variance)
        among_free, inverse = np.ix_(self.free, self.free), np.zeros_like(information)
        inverse[among_free] = np.linalg.inv(_steadied((information + self.gauge)[among_free]))
        # The fit leans towards each cluster by its leverage, which shrinks its residual.
        a, b = self.a, self.b
        leverage = (inverse[a, a] + inverse[b, b] - 2 * inverse[a, b]) * variance.sum(1)
        weight = self.count / np.clip(1 - leverage, 0.1, 1)
        gap, first = residual.sum(1), residual @ self.side
        scatter = self._matrix(weight * gap**2, weight * gap * first, weight * first**2)
        # The floor: a sweep or a run of draws has no scatter, and yet proves little.
        floor = self.information(self.virtual, np.full_like(variance, 0.25)) * _FLOOR
        return np.asarray(inverse @ (scatter + floor) @ inverse)

    def log_odds(self, values: Vector) -> Vector:
        return np.asarray((values[self.a] - values[self.b])[:, None] + values[-1] * self.side)

    def log_likelihood(self, values: Vector, weight: Vector) -> float:
        odds = self.log_odds(values)
        return float(weight @ (self.points * odds - self.played * np.logaddexp(0, odds)).sum(1))

    def errors(self, odds: Vector) -> tuple[Vector, Vector]:
        """Each game's residual, and its variance under the model."""
        win, loss = np.exp(-np.logaddexp(0, -odds)), np.exp(-np.logaddexp(0, odds))
        residual = self.points * loss - (self.played - self.points) * win
        return residual, self.played * win * loss

    def information(self, weight: Vector, variance: Vector) -> Vector:
        return self._matrix(
            weight * variance.sum(1),
            weight * (variance @ self.side),
            weight * (variance @ self.side**2),
        )

    def spread(self, gap: Vector, first: Vector) -> Vector:
        """Turns the terms for each row's gap and for the first move into terms for the values."""
        total = np.bincount(self.a, gap, self.size) - np.bincount(self.b, gap, self.size)
        total[-1] = first.sum()
        return total.astype(float)

    def _matrix(self, gap_gap: Vector, gap_first: Vector, first_first: Vector) -> Vector:
        cells = np.bincount(self.a * self.size + self.b, gap_gap, self.size**2)
        between = cells.reshape(self.size, self.size).astype(float)
        between += between.T
        matrix: Vector = np.diag(between.sum(1)) - between
        matrix[-1, :] = matrix[:, -1] = self.spread(gap_first, first_first)
        return matrix


def _steadied(information: Vector) -> Vector:
    """The information matrix, made invertible even where the games say nothing at all."""
    return information + 1e-10 * np.eye(len(information))


def _closure(reaches: NDArray[np.bool_]) -> NDArray[np.bool_]:
    while ((wider := reaches.astype(np.float32) @ reaches.astype(np.float32) > 0) != reaches).any():
        reaches = wider
    return reaches

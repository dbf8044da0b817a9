"""How far apart two bots are, and how surely, from the covariance of their ratings."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from arena.stats import Z95, Bound


@dataclass(frozen=True)
class Gap:
    gap: float
    """One bot's Elo less the other's."""
    gap_low: float
    gap_high: float
    los: float
    """The likelihood of superiority: the chance that the true gap is above 0."""


class Gaps:
    def __init__(
        self,
        names: Sequence[str],
        elo: NDArray[np.float64],
        covariance: NDArray[np.float64],
        comparable: NDArray[np.bool_],
        reaches: NDArray[np.bool_],
    ) -> None:
        """Two bots are `comparable` if games or anchors link them.

        One `reaches` another if it took a point from it, or from a bot that reaches it.
        """
        self._index = {name: number for number, name in enumerate(names)}
        self._elo = elo
        self._comparable = comparable
        self._reaches = reaches
        own = np.diag(covariance)
        self._errors = np.sqrt(np.maximum(own[:, None] + own - 2 * covariance, 0))
        self._above = reaches & (elo[:, None] - elo > Z95 * self._errors + 1e-6)

    def between(self, one: str, other: str) -> Gap | None:
        """None if either has no rating, or nothing links them."""
        a, b = self._index.get(one), self._index.get(other)
        if a is None or b is None or not self._comparable[a, b]:
            return None
        gap, error = float(self._elo[a] - self._elo[b]), float(self._errors[a, b])
        los = NormalDist().cdf(gap / max(error, 1e-9))  # two anchors have no error
        return Gap(
            rounded(gap), rounded(gap - Z95 * error), rounded(gap + Z95 * error), round(los, 6)
        )

    def is_capped(self, one: str, other: str) -> bool:
        """Whether the games, and not only the prior, limit how far `one` may be above `other`."""
        return bool(self._reaches[self._index[other], self._index[one]])

    def bound(self, one: str, other: str) -> Bound | None:
        """The one end of the gap's interval that the games set, if they do not set both."""
        return (
            "lower"
            if not self.is_capped(one, other)
            else None
            if self.is_capped(other, one)
            else "upper"
        )

    def is_clear(self, one: str, other: str) -> bool:
        """Whether the interval of `one`'s gap to `other` has a low end, and that is above 0."""
        return bool(self._above[self._index[one], self._index[other]])

    def places(self, unplaced: Container[str] = ()) -> dict[str, tuple[int, int]]:
        """Each bot's best and worst place by true strength: only a clear gap fixes an order."""
        names = [name for name in self._index if name not in unplaced]
        numbers = [self._index[name] for name in names]
        above = self._above[np.ix_(numbers, numbers)]
        best, worst = 1 + above.sum(0), len(above) - above.sum(1)
        return {name: (int(best[at]), int(worst[at])) for at, name in enumerate(names)}


def rounded(elo: float) -> float:
    return round(elo, 3) + 0.0  # adding 0 turns -0.0 into 0.0

"""What a ladder believes of its bots' strengths, and what one more pair would add to that.

It only chooses pairings. Unlike the fit behind the standings, it is updated in place, so that its
work depends on the number of bots and not on the number of games.
"""

import math
from collections.abc import Collection, Set

import numpy as np
from numpy.typing import NDArray

from arena.stats.one_thread import one_thread

Matrix = NDArray[np.float64]

_SPREAD = 400 * math.log(10) / 400
"""How far from the rest a newcomer may well be: 400 Elo, in natural log-odds."""
_CLEAR = 0.25
"""Strengths steer no pairing until their error variance is below this share of their variance.

Bots that are paired by their luck never meet those that would undo it, so the ratings would spread
too far and their intervals would not hold. It was chosen with `benchmarks.ladder`.
"""
_BATCH = 0.25
"""The share of the bots that are paired before the gains, of cubic cost, are worked out again."""


class Outlook:
    def __init__(self) -> None:
        self._index: dict[str, int] = {}
        self._strength: Matrix = np.zeros(0)
        # Four counts for each bot and opponent: points, rated pairs, repeated pairs and pairs out.
        self._counts: Matrix = np.zeros((4, 0, 0))
        self._gain: Matrix = np.zeros((0, 0))
        self._chosen: set[str] = set()
        """The bots that were paired since the gains were worked out, whose gains are stale."""

    def begin(self, one: str, other: str) -> None:
        a, b = self._numbers([one, other])
        self._counts[3, [a, b], [b, a]] += 1

    def is_out(self, one: str, other: str) -> bool:
        """Whether the two have a pair that is begun and not finished."""
        a, b = self._numbers([one, other])
        return bool(self._counts[3, a, b])

    def finish(self, one: str, other: str, points: float | None) -> None:
        """`points` are `one`'s, or None for a pair that repeated another and so told nothing."""
        a, b = self._numbers([one, other])
        scored, rated, repeats, out = self._counts
        both = [a, b], [b, a]
        out[both] = max(0, out[a, b] - 1)
        if points is None:
            repeats[both] += 1
        else:
            rated[both] += 1
            scored[both] += points, 2 - points

    def most_telling(
        self, able: Collection[str], rested: Set[str] = frozenset()
    ) -> tuple[str, str]:
        """The two bots whose next pair would take most from the doubt about who is above whom.

        At most one of them is among the `rested`.
        """
        self._numbers(able)
        names = [name for name in able if name not in self._chosen]
        stale = len(self._chosen) >= _BATCH * len(self._index) or rested >= {*names}
        if stale or len(names) < 2 or len(self._gain) < len(self._index):
            self._gain, self._chosen, names = self._gains(), set(), list(able)
        numbers = self._numbers(names)
        gain = self._gain[numbers].take(numbers, 1)
        idle = [place for place, name in enumerate(names) if name in rested]
        gain[np.ix_(idle, idle)] = -1
        # The first of those that tie, or each processor's rounding would choose its own.
        a, b = divmod(int((gain >= gain.max() - 1e-7 * abs(gain.max())).argmax()), len(names))
        self._chosen |= {names[a], names[b]}
        return names[a], names[b]

    @one_thread()
    def _gains(self) -> Matrix:
        """For each two bots, how much doubt one more pair would take away."""
        _, rated, repeats, out = self._counts
        self._fit()
        gaps = self._strength[:, None] - self._strength
        # Bots that repeat their games are likely to go on doing so.
        fresh = ((1 + rated) / (1 + rated + repeats)) ** 4
        games = 2 * (rated + fresh * out)
        covariance = _covariance(gaps, games)
        noise = np.median(np.diag(covariance) - covariance.mean())
        haze = min(1, noise / (_CLEAR * self._strength.var() + 1e-9))
        gaps *= 1 - haze
        # Past games must be valued by the same gaps as the next one. Otherwise a bot that loses
        # every game would always seem to be little known, and to be worth one more.
        covariance = _covariance(gaps, games)
        spread = _of_gaps(covariance) + np.eye(len(gaps))
        worth = 2 * _variance(gaps) * fresh
        # How fast the expected error in each two bots' order falls with the variance of their gap.
        # Haze leaves some doubt in every order, or only neighbours would meet.
        doubt = (np.exp(-(gaps**2) / (2 * spread)) + haze) / np.sqrt(spread)
        gain = _of_gaps(covariance @ _laplacian(doubt) @ covariance) * worth / (1 + worth * spread)
        np.fill_diagonal(gain, -1)
        return np.asarray(gain)

    def _numbers(self, names: Collection[str]) -> list[int]:
        numbers = [self._index.setdefault(name, len(self._index)) for name in names]
        if new := len(self._index) - len(self._strength):
            self._strength = np.pad(self._strength, (0, new))
            self._counts = np.pad(self._counts, ((0, 0), (0, new), (0, new)))
        return numbers

    def _fit(self) -> None:
        """Newton's method from the last answer, so one step is usually enough."""
        scored, games = self._counts[0], 2 * self._counts[1]
        for _ in range(50):
            gaps = self._strength[:, None] - self._strength
            surprise = (scored - games * (1 + np.tanh(gaps / 2)) / 2).sum(1)
            slope = surprise - self._strength / _SPREAD**2
            step = np.linalg.solve(_precision(games * _variance(gaps)), slope)
            longest = np.abs(step).max()
            self._strength += step / max(1, 2 * longest)
            if longest < 0.25:
                return


def _variance(gaps: Matrix) -> Matrix:
    """The variance of one game's points, which is also its information about the gap."""
    return np.asarray((1 - np.tanh(gaps / 2) ** 2) / 4)


def _laplacian(weights: Matrix) -> Matrix:
    return np.asarray(np.diag(weights.sum(1)) - weights)


def _precision(information: Matrix) -> Matrix:
    return _laplacian(information) + np.eye(len(information)) / _SPREAD**2


def _covariance(gaps: Matrix, games: Matrix) -> Matrix:
    return np.asarray(np.linalg.inv(_precision(_variance(gaps) * games)))


def _of_gaps(covariance: Matrix) -> Matrix:
    """The variance of each difference, given the covariance of the strengths."""
    own = np.diag(covariance)
    return own[:, None] + own - 2 * covariance

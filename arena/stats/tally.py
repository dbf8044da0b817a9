"""Counts results. The counts do not depend on the order in which results come."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arena.model.record import Result
from arena.stats.pairs import Pairs
from referee.core.reasons import Reason

POINTS = {"first": 1.0, "draw": 0.5, "second": 0.0}
"""The first player's points for each result."""


class Cluster(NamedTuple):
    """Games that share an opening, and so are not independent: a pair, or a game alone."""

    a: str
    b: str
    as_first: float | None
    """`a`'s points in the game that it began, if there is one."""
    as_second: float | None


class Tally:
    def __init__(self, names: Iterable[str] = (), results: Iterable[Result] = ()) -> None:
        self.names = dict.fromkeys(names)
        self.games = 0
        self.outcomes = Counter[tuple[str, str, str]]()
        """How many games there are for each first player, second player and result."""
        self.forfeits: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.cpu_ms = Counter[str]()
        self.cpu_games = Counter[str]()
        self.repeated = 0
        """Pairs with the same moves as an earlier pair of the same two bots."""
        self.stalls = 0
        self.stall_us = 0
        self.lag_ms = 0.0
        self._clusters = Counter[Cluster]()
        self._pairs = Pairs()
        for result in results:
            self.add(result)

    def add(self, result: Result) -> None:
        self.stalls += result.stalls
        self.stall_us += round(result.stall_ms * 1000)
        self.lag_ms = max(self.lag_ms, result.lag_ms)
        for name, cpu_ms in (
            (result.first, result.first_cpu_ms),
            (result.second, result.second_cpu_ms),
        ):
            if cpu_ms is not None:
                self.cpu_ms[name] += cpu_ms
                self.cpu_games[name] += 1
        if self._count(result, 1):
            self._rate(result)

    def add_alike(self, games: Sequence[Result], times: int) -> None:
        """Counts a game, or a pair of rated games, `times` times. Their timing is not known."""
        rated = [self._count(game, times) for game in games]
        if all(rated):
            self._clusters[_cluster(*games)] += times

    def _count(self, result: Result, times: int) -> bool:
        """Counts the game, and returns whether it is rated."""
        self.games += times
        self.names[result.first] = self.names[result.second] = None
        if offender := result.offender:
            self.forfeits[offender][result.reason] += times
        elif result.reason == Reason.ABSENT:  # neither bot came
            for name in (result.first, result.second):
                self.forfeits[name][result.reason] += times
        if result.first == result.second:  # a game against itself says nothing of a bot's strength
            return False
        self.outcomes[result.first, result.second, result.result] += times
        return result.reason != Reason.ABSENT

    def players(self) -> list[str]:
        return [name for outcome in self.outcomes for name in outcome[:2]]

    def clusters(self) -> Counter[Cluster]:
        """The games that ratings rest on."""
        clusters = self._clusters.copy()
        clusters.update(map(_cluster, self._pairs.halves.values()))
        return clusters

    def _rate(self, result: Result) -> None:
        if not result.pair:
            self._clusters[_cluster(result)] += 1
            return
        if (pair := self._pairs.complete(result)) is None:
            return
        if pair[0].first == result.first:  # another program's file may not swap seats
            self._clusters[_cluster(pair[0])] += 1
            self._pairs.complete(result)
        elif self._pairs.repeats(pair):
            self.repeated += 1
        else:
            self._clusters[_cluster(*pair)] += 1


def _cluster(game: Result, mate: Result | None = None) -> Cluster:
    """`mate` has the seats swapped."""
    own, others = POINTS[game.result], mate and POINTS[mate.result]
    if game.first < game.second:
        return Cluster(game.first, game.second, own, None if others is None else 1 - others)
    return Cluster(game.second, game.first, others, 1 - own)

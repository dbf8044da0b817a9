"""A match's results on each worker, and which workers' results differ from the others'."""

from collections import Counter, defaultdict
from math import exp, lgamma
from typing import NamedTuple

from arena.model.record import Result
from arena.stats.pairs import Pairs
from referee.core.reasons import Reason

CHANCE = 0.001
"""A worker that is like the others is flagged at most this often, at any one look."""


class WorkerResults(NamedTuple):
    name: str
    won: int
    """Pairs in which the new bot took more than half of the points."""
    level: int
    lost: int
    losses_on_time: int
    """The games in which either bot's flag fell."""
    differs: bool

    @property
    def pairs(self) -> int:
        return self.won + self.level + self.lost


class WorkerTally:
    """A pair that was split between two workers counts for the one that finished it."""

    def __init__(self, new: str) -> None:
        self._new = new
        self._pairs = Pairs()
        self._counts = defaultdict[str, list[int]](lambda: [0, 0, 0])
        self._late = Counter[str]()

    def add(self, result: Result, worker: str) -> None:
        counts = self._counts[worker]
        self._late[worker] += result.reason == Reason.TIME
        if (pair := self._pairs.complete(result)) and not self._pairs.repeats(pair):
            lead = sum(1 if game.loser != self._new else -1 for game in pair if game.loser)
            counts[0 if lead > 0 else 1 if lead == 0 else 2] += 1

    def results(self) -> list[WorkerResults]:
        totals = [sum(each) for each in zip(*self._counts.values(), strict=True)]
        return [
            WorkerResults(name, own[0], own[1], own[2], self._late[name], differs(own, totals))
            for name, own in sorted(self._counts.items())
        ]


def differs(own: list[int], totals: list[int]) -> bool:
    """Fisher's exact test of each kind of pair, which holds for a few pairs too. `totals` include
    the worker's own. Each tail of each kind gets an equal part of CHANCE."""
    drawn, whole = sum(own), sum(totals)
    tails = (_tail(count, total, drawn, whole) for count, total in zip(own, totals, strict=True))
    return min(tails) < CHANCE / (2 * len(own))


def _tail(count: int, marked: int, drawn: int, whole: int) -> float:
    """The chance of a count at least this far out on its side of the mean, when `drawn` pairs are
    taken at random from `whole`, of which `marked` are of the kind."""
    step = 1 if count * whole >= marked * drawn else -1
    tail = 0.0
    while max(0, drawn + marked - whole) <= count <= min(drawn, marked) and tail < CHANCE:
        ways = _log_choose(marked, count) + _log_choose(whole - marked, drawn - count)
        tail += exp(ways - _log_choose(whole, drawn))
        count += step
    return tail


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)

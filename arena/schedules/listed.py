"""Schedules that know which pairs are due. No job is made before its turn, so a huge cap on
pairs costs nothing."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from arena.model.job import Job, pair_of
from arena.model.record import Result
from arena.schedules.schedule import Request, Schedule

Bots = tuple[str, str]


class Unplayed(NamedTuple):
    """What two bots have still to play."""

    bots: Bots
    round: int
    gaps: list[Job]
    """The games that are missing before or beside their last stored one."""
    numbers: range
    """The pairs after that."""
    size: int = 2
    """How many of a pair's games are played."""

    @property
    def games(self) -> int:
        return len(self.gaps) + self.size * len(self.numbers)


class Stored:
    """Stored results by their two bots, each to be matched with its job once."""

    def __init__(self, seed: int, results: Iterable[Result]) -> None:
        self._seed = seed
        self.by_bots: defaultdict[frozenset[str], dict[str, str]] = defaultdict(dict)
        """For each game's id, its result."""
        for each in results:
            self.by_bots[frozenset((each.first, each.second))][each.id] = each.result

    def split(
        self, bots: Bots, numbers: range, round: int = 1, size: int = 2
    ) -> tuple[dict[Job, str], Unplayed]:
        """The results of these pairs, and what is left of them."""
        unmatched, played, gaps = self.by_bots.get(frozenset(bots)), {}, []
        while unmatched and numbers:
            for job in pair_of(self._seed, *bots, numbers[0], round)[:size]:
                if result := unmatched.pop(job.id, None):
                    played[job] = result
                else:
                    gaps.append(job)
            numbers = numbers[1:]
        return played, Unplayed(bots, round, gaps, numbers, size)


class ListedSchedule(Schedule):
    """Every pairing's first pair goes out, then every pairing's second, and so on."""

    def _list(self, pairings: list[Unplayed]) -> None:
        """Replaces what is due. No game may be out."""
        self._pairings = pairings
        self._unstored = sum(each.games for each in pairings)
        self._waiting = [job for each in pairings for job in each.gaps]
        self._turns = sorted(
            each.numbers[0] * len(pairings) + index
            for index, each in enumerate(pairings)
            if each.numbers
        )
        """Each pairing's next pair, by its place in the order of play."""

    def take(self, request: Request) -> Job | None:
        def appeal(option: tuple[Bots, Job | int]) -> tuple[int, bool]:
            (one, other), what = option
            is_free = isinstance(what, int) or what.pair not in request.begun
            return (one in request.running) + (other in request.running), is_free

        waiting = (
            (job.names, job)
            for job in self._waiting
            if request.allows(*job.names) and job.pair not in request.elsewhere
        )
        everything: Iterator[tuple[Bots, Job | int]] = chain(waiting, self._in_reach(request))
        options = (option for option in everything if not request.must_wait(*option[0]))
        best = next(options, None) if request.reach == 1 else max(options, key=appeal, default=None)
        if best is None:
            return None
        job = self._begin_pair(best[1]) if isinstance(best[1], int) else best[1]
        self._waiting.remove(job)
        return job

    def add(self, result: Result) -> None:
        self._unstored -= 1

    @property
    def done(self) -> bool:
        return self._unstored <= 0

    @property
    def remaining(self) -> int | None:
        return 0 if self.done else self._unstored

    def bots_due(self) -> Collection[str]:
        pairings = chain((job.names for job in self._waiting), map(self._bots_at, self._turns))
        return dict.fromkeys(chain.from_iterable(pairings))

    def _bots_at(self, turn: int) -> Bots:
        return self._pairings[turn % len(self._pairings)].bots

    def _in_reach(self, request: Request) -> Iterator[tuple[Bots, int]]:
        end = None
        for turn in self._turns:
            if end is not None and turn >= end:
                return
            if request.allows(*(bots := self._bots_at(turn))):
                end = end or turn + request.reach
                yield bots, turn

    def _begin_pair(self, turn: int) -> Job:
        number, index = divmod(turn, len(self._pairings))
        pairing = self._pairings[index]
        self._turns.remove(turn)
        if number + 1 in pairing.numbers:
            insort(self._turns, turn + len(self._pairings))
        jobs = pair_of(self.plan.seed, *pairing.bots, number, pairing.round)[: pairing.size]
        self._waiting += jobs
        return jobs[0]

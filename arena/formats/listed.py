"""Schedules that know which pairs are due. No job is made before its turn, so a huge cap on
pairs costs nothing."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, combinations
from typing import NamedTuple

from arena.formats.schedule import Request, Schedule
from arena.model.job import Job, pair_of
from arena.model.record import Result

Bots = tuple[str, str]
_NEVER = 1 << 40
"""More pairs than any event has."""


class Unplayed(NamedTuple):
    """What two bots have still to play."""

    bots: Bots
    round: int
    gaps: list[Job]
    """The games that are missing before or beside their last stored one."""
    numbers: range
    """The numbers of the pairs that follow their last stored game."""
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

    first_named_begins = False
    """Whether the bot that is listed first has the first seat in each pair's first game."""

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
        self._turn_of: defaultdict[str, dict[str, int]] | None = None
        """Each pairing's next turn, by either bot and then the other. Made when first needed."""
        self._pairs_begun = Counter[str]()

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
        unbegun = (request.reach > 1 and self._at_hand(request)) or self._in_reach(request)
        everything: Iterator[tuple[Bots, Job | int]] = chain(waiting, unbegun)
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

    def _at_hand(self, request: Request) -> list[tuple[Bots, int]]:
        """The pairs of the present number whose bots are both running.

        If there are none, the pairs of the one bot that has the most to play against the running
        bots. Starting a bot can take as long as many games.
        """
        if not self._turns:
            return []
        if self._turn_of is None:
            self._turn_of = defaultdict(dict)
            for turn in self._turns:
                self._index(turn)
        turn_of, running, count = self._turn_of, request.running, len(self._pairings)
        end = (self._turns[0] // count + 1) * count

        def playable(pairings: Iterable[Bots]) -> list[tuple[Bots, int]]:
            return [
                (bots, turn)
                for bots in pairings
                if (turn := turn_of[bots[0]].get(bots[1], end)) < end
                and request.allows(*bots)
                and not request.must_wait(*bots)
            ]

        # The bot that plays last keeps running longest, so it should be the one that played least.
        busiest_first = sorted(running, key=lambda name: -self._pairs_begun[name])
        if found := playable(combinations(busiest_first, 2)):
            return found
        # The least recently used bot is stopped to make room for the newcomer.
        staying = [name for name in busiest_first if name != running[0]]
        due = Counter(
            other for one in staying for other, turn in turn_of[one].items() if turn < end
        )
        for newcomer in sorted(due, key=lambda name: (-due[name], self._pairs_begun[name])):
            if found := playable((one, newcomer) for one in staying):
                return found
        return []

    def _index(self, turn: int) -> None:
        if self._turn_of is not None:
            one, other = self._bots_at(turn)
            self._turn_of[one][other] = self._turn_of[other][one] = turn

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
        del self._turns[bisect_left(self._turns, turn)]
        self._pairs_begun.update(pairing.bots)
        if number + 1 in pairing.numbers:
            insort(self._turns, turn + len(self._pairings))
            self._index(turn + len(self._pairings))
        else:
            self._index(turn + _NEVER * len(self._pairings))
        jobs = pair_of(self.plan.seed, *pairing.bots, number, pairing.round)[: pairing.size]
        if self.first_named_begins and jobs[0].first != pairing.bots[0]:
            jobs = jobs[::-1]
        self._waiting += jobs
        return jobs[0]

"""An endless league. Each new pair goes to the two bots whose games tell most about the ranking."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from arena.model.job import Job, pair_of
from arena.model.record import Result, Results, pair_key
from arena.schedules.ladder_outlook import Outlook
from arena.stats.tally import POINTS

_MAX_OUT = 4096
"""More pairs than were ever out at once, and so than a killed run can have skipped."""


class Ladder:
    def __init__(self, seed: int, played: Results, results: Iterable[Result] = ()) -> None:
        """`results` are those that `played` holds so far."""
        self._seed = seed
        self._played = played
        self._outlook = Outlook()
        self._numbers = Counter[frozenset[str]]()
        """For each two bots, the last pair that was looked at."""
        self._halves: dict[str, Result] = {}
        self._seen: set[int] = set()
        self._waiting: list[Job] = []
        games = Counter[frozenset[str]]()
        for result in results:
            games[frozenset((result.first, result.second))] += 1
            self.add(result)
        unfinished: defaultdict[frozenset[str], set[str]] = defaultdict(set)
        for pair, half in self._halves.items():
            unfinished[frozenset((half.first, half.second))].add(pair)
        for bots, pairs in unfinished.items():
            while pairs and self._numbers[bots] < games[bots] + _MAX_OUT:
                pairs.discard(self._open_pair(*bots)[0].pair)

    def add(self, result: Result) -> None:
        if (other := self._halves.pop(result.pair, None)) is None:
            self._halves[result.pair] = result
            return
        key = pair_key(result, other)
        repeated = result.fingerprint is not None and key in self._seen
        self._seen.add(key)
        points = POINTS[result.result] + 1 - POINTS[other.result]
        self._outlook.finish(result.first, result.second, None if repeated else points)

    def take(self, able: Collection[str], suits: Callable[[Job], bool] = bool) -> Job | None:
        """The next game between two of the bots that are `able` to play now.

        A pair that is begun comes before a new one, if its game `suits` the caller.
        """
        job = next(
            (j for j in self._waiting if j.first in able and j.second in able and suits(j)), None
        )
        if job is None:
            if len(able) < 2:
                return None
            job = self._open_pair(*self._outlook.most_telling(able))[0]
        self._waiting.remove(job)
        return job

    def take_mate(self, job: Job) -> Job | None:
        """The other game of its pair, if that is waiting."""
        if mate := next((each for each in self._waiting if each.pair == job.pair), None):
            self._waiting.remove(mate)
        return mate

    def put_back(self, job: Job) -> None:
        self._waiting.insert(0, job)

    def _open_pair(self, one: str, other: str) -> Sequence[Job]:
        """Queues the unplayed games of these bots' next pair that has any."""
        bots, jobs = frozenset((one, other)), list[Job]()
        while not jobs:
            self._numbers[bots] += 1
            pair = pair_of(self._seed, one, other, self._numbers[bots])
            jobs = [job for job in pair if job.id not in self._played]
        self._outlook.begin(one, other)
        self._waiting += jobs
        return jobs

"""An endless league. Each new pair goes to the two bots whose games tell most about the ranking."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Set

from arena.formats.keys import Keys
from arena.formats.ladder_outlook import Outlook
from arena.formats.levels import Levels
from arena.formats.listed import Stored
from arena.formats.plan import Plan
from arena.formats.schedule import Absence, Request, Schedule
from arena.formats.summary import Summary
from arena.model.job import Job, pair_of
from arena.model.record import Result
from arena.stats.pairs import Pairs
from arena.stats.tally import POINTS

_MAX_OUT = 4096
"""More pairs than are ever out at once, so a killed run cannot have skipped this many."""
_LEVEL_RUN = 3
"""While tests of levels are due, so many of their pairs come between two pairs for the ratings."""


class LadderKeys(Keys):
    def mistakes(self, given: Set[str], bots: int) -> Iterator[tuple[str, str]]:
        if "pairs" in given:
            yield "pairs", "is not for a ladder, which plays until it is stopped"


class Ladder(Schedule):
    keys = LadderKeys
    fewest_bots = 1  # it waits for more
    takes_qualify = False
    absence = Absence.SITS_OUT
    endless = True
    prior = "field"

    def __init__(self, plan: Plan, results: Iterable[Result] = ()) -> None:
        super().__init__(plan)
        self._outlook = Outlook()
        self._numbers = Counter[frozenset[str]]()
        """For each two bots, the number of the last pair that was begun."""
        self._pairs = Pairs()
        self._games = Counter[str]()
        self._levels = Levels(plan.house)
        self._level_run = 0
        """How many pairs in a row have gone to the tests of levels."""
        results = list(results)
        for result in results:
            self.add(result)
        stored = Stored(plan.seed, results)
        for bots, games in stored.by_bots.items():
            if not bots.isdisjoint(plan.disqualified):
                continue
            one, other = sorted(bots)
            _, rest = stored.split((one, other), range(1, len(games) + _MAX_OUT))
            self._numbers[bots] = rest.numbers.start - 1
            self._waiting += rest.gaps
            for _ in range(len({job.pair for job in rest.gaps})):
                self._outlook.begin(one, other)

    @classmethod
    def size(cls, plan: Plan) -> None:
        return None

    @property
    def done(self) -> bool:
        return False

    def add(self, result: Result) -> None:
        if result.first in self.plan.disqualified or result.second in self.plan.disqualified:
            return
        self._games.update((result.first, result.second))
        if pair := self._pairs.complete(result):
            points = POINTS[result.result] + 1 - POINTS[pair[0].result]
            is_repeat = self._pairs.repeats(pair)
            self._outlook.finish(result.first, result.second, None if is_repeat else points)
            if self.plan.house:
                offenders = [each.offender for each in pair]
                self._levels.add(result.first, result.second, points, is_repeat, offenders)

    def summary(self, named: Callable[[str], str], forfeits: Mapping[str, int]) -> Summary:
        house = {named(name): level for name, level in self.plan.house.items()}
        return {"house": house, "levels": self._levels.results(named)}

    def take(self, request: Request) -> Job | None:
        """Nothing is chosen ahead of time, so each pairing rests on the latest results."""
        out = self.plan.disqualified
        able = dict.fromkeys(n for n in request.bots if n not in request.busy and n not in out)

        def suits(job: Job) -> bool:
            is_free = job.pair not in request.begun and job.pair not in request.elsewhere
            return is_free and job.first in able and job.second in able

        job = next(filter(suits, self._waiting), None)
        if job is None and (bots := self._next_pairing(request, able)):
            job = self._begin_pair(*bots)
        if job is None or not request.allows(*job.names):  # it waits for a slot of the other kind
            return None
        self._waiting.remove(job)
        return job

    def _next_pairing(self, request: Request, able: Collection[str]) -> tuple[str, str] | None:
        """A test has one pair out at a time, so that it plays none that it does not need."""
        enough = request.enough_games
        rested = {name for name in able if self._games[name] >= enough} if enough else set()
        needs_rating = len(able) > max(1, len(rested))
        if self._level_run < _LEVEL_RUN or not needs_rating:
            playing = [name for name in request.bots if name not in self.plan.disqualified]
            for bot, level in self._levels.due(playing):
                if bot in able and level in able and not self._outlook.is_out(bot, level):
                    self._level_run += 1
                    return bot, level
        self._level_run = 0
        return self._outlook.most_telling(able, rested) if needs_rating else None

    def _begin_pair(self, one: str, other: str) -> Job:
        bots = frozenset((one, other))
        self._numbers[bots] += 1
        self._outlook.begin(one, other)
        self._waiting += (jobs := pair_of(self.plan.seed, one, other, self._numbers[bots]))
        return jobs[0]

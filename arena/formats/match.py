"""A match of two bots, which a sequential test or too many forfeits may end early."""

from collections.abc import Iterable

from arena.formats.plan import Plan
from arena.formats.round_robin import RoundRobin
from arena.formats.schedule import Absence
from arena.model.record import Result
from arena.stats.match import Match


class MatchSchedule(RoundRobin):
    absence = Absence.ENDS_RUN
    why_fixed = "every game of a match is that bot's"
    why_unamendable = "a match cannot be amended: a verdict on chosen games would mean nothing"
    first_named_begins = True
    match: Match

    def __init__(self, plan: Plan, results: Iterable[Result] = ()) -> None:
        assert plan.match
        results = list(results)
        super().__init__(plan, results)
        self.match = Match(plan.match, plan.seed, results)
        self.is_foreseen = plan.match.sprt is None and plan.match.max_faults is None

    def add(self, result: Result) -> None:
        super().add(result)
        self.match.add(result)

    @property
    def done(self) -> bool:
        return self.match.over or super().done

"""What Swiss and knockout events share: rounds of meetings, each decided by its games' points."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, ClassVar, NamedTuple

from arena.formats.listed import Bots, ListedSchedule, Stored, Unplayed
from arena.formats.plan import Plan
from arena.formats.summary import Meeting, Placing, Round, Summary
from arena.model.facts import Settled
from arena.model.job import Job
from arena.model.record import Result
from arena.stats.tally import POINTS


@dataclass
class DrawnMeeting:
    """A meeting with its jobs, as the schedule keeps it. The standings show it as a `Meeting`."""

    round: int
    bots: Bots
    points: list[float] = field(default_factory=lambda: [0.0, 0.0])
    played: list[Job] = field(default_factory=list)
    due: Unplayed | None = None
    winner: str | None = None
    forfeited_by: str | None = None

    def add_pairs(self, numbers: range, stored: Stored) -> None:
        played, unplayed = stored.split(self.bots, numbers, self.round)
        for job, result in played.items():
            first = self.bots.index(job.first)
            self.points[first] += POINTS[result]
            self.points[1 - first] += 1 - POINTS[result]
        self.played += played
        self.due = unplayed if unplayed.games else None
        one, other = self.points
        self.winner = None if self.due or one == other else self.bots[other > one]

    def apply_disqualification(self, plan: Plan) -> None:
        """A disqualified bot loses a meeting that its games have not finished."""
        losers = [name for round, name in plan.settled.forfeits if round == self.round]
        if self.due and (out := [n for n in (*losers, *plan.disqualified) if n in self.bots]):
            self.due, self.forfeited_by = None, out[0]
            self.winner = self.bots[self.bots[0] == out[0]]

    def shown(self, named: Callable[[str], str]) -> Meeting:
        winner, out = (name and named(name) for name in (self.winner, self.forfeited_by))
        return Meeting([*map(named, self.bots)], self.points, winner, not self.due, out)


class DrawnRound(NamedTuple):
    number: int
    meetings: list[DrawnMeeting]
    byes: list[str]

    @property
    def done(self) -> bool:
        return not any(meeting.due for meeting in self.meetings)

    def shown(self, named: Callable[[str], str]) -> Round:
        meetings = [meeting.shown(named) for meeting in self.meetings]
        return Round(self.number, meetings, [*map(named, self.byes)])


class InRounds(ListedSchedule):
    prior = "field"
    why_fixed = "one bot's results decide whom the others meet"
    placing: ClassVar[type[Placing]]

    def __init__(self, plan: Plan, results: Iterable[Result] = ()) -> None:
        super().__init__(plan)
        self._results = list(results)
        self._rounds: list[DrawnRound] | None = None
        self._list_due()

    @property
    def rounds(self) -> list[DrawnRound]:
        """The rounds, as far as the results settle them."""
        if self._rounds is None:
            self._rounds = self._draw(Stored(self.plan.seed, self._results))
        return self._rounds

    @classmethod
    def round_count(cls, plan: Plan) -> int:
        """Enough rounds to halve the field until one bot is left."""
        return (len(plan.field) - 1).bit_length()

    @abstractmethod
    def placings(self) -> list[dict[str, Any]]:
        """The fields of each bot's `placing`, best first."""

    def summary(self, named: Callable[[str], str], forfeits: Mapping[str, int]) -> Summary:
        placings = [self.placing(**row) for row in self.placings()]
        return {
            "placings": [replace(each, name=named(each.name)) for each in placings],
            "rounds": [each.shown(named) for each in self.rounds],
            "total_rounds": self.round_count(self.plan),
        }

    def add(self, result: Result) -> None:
        super().add(result)
        self._results.append(result)
        self._rounds = None
        if self.done:
            self._list_due()

    def meetings(self) -> Iterator[DrawnMeeting]:
        return chain.from_iterable(each.meetings for each in self.rounds)

    @property
    def last_begun(self) -> int:
        """The last round that has a game; 0 for none."""
        return max((each.round for each in self.meetings() if each.played), default=0)

    def settled(self) -> Settled:
        begun = max(self.last_begun, len(self.plan.settled.pairings))
        forfeits = [(m.round, m.forfeited_by) for m in self.meetings() if m.forfeited_by]
        return Settled((), [each for each in forfeits if each[0] < begun])

    def why_final(self, game: Result) -> str:
        others = [each for each in self._results if each.id != game.id]
        redrawn = type(self)(replace(self.plan, settled=self.settled()), others)
        if sum(len(meeting.played) for meeting in redrawn.meetings()) < len(others):
            return "later games were played because of its result; annul those first"
        meeting = next(m for m in self.meetings() if any(job.id == game.id for job in m.played))
        return "a disqualification has decided its meeting" if meeting.forfeited_by else ""

    def conflicts(self, earlier: Plan) -> Iterator[str]:
        why = "and the pairings so far rest on"
        if earlier.pairs != self.plan.pairs:
            yield f"pairs was {earlier.pairs} and is now {self.plan.pairs}, {why} it"
        if changed := sorted({*earlier.field} ^ {*self.plan.field}):
            yield f"{', '.join(changed)} joined or left, {why} the field"

    @abstractmethod
    def _draw(self, stored: Stored) -> list[DrawnRound]: ...

    def _list_due(self) -> None:
        self._list([meeting.due for meeting in self.meetings() if meeting.due])

"""What Swiss and knockout events share: rounds of meetings, each decided by its games' points."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from arena.model.job import Job, pair_of
from arena.model.record import Results
from arena.stats.tally import POINTS


class Draw(NamedTuple):
    """All that the pairings rest on, apart from results. It is stored with the event."""

    seed: int
    field: Sequence[str]
    pairs: int
    rounds: int

    @classmethod
    def stored(cls, event: Mapping[str, Any]) -> "Draw":
        return cls(*(event[key] for key in cls._fields))


@dataclass
class Meeting:
    round: int
    bots: tuple[str, str]
    points: list[float] = field(default_factory=lambda: [0.0, 0.0])
    played: list[Job] = field(default_factory=list)
    due: list[Job] = field(default_factory=list)
    winner: str | None = None

    def add_pairs(self, seed: int, numbers: Iterable[int], results: Results) -> None:
        for number in numbers:
            for job in pair_of(seed, *self.bots, number, self.round):
                if result := results.get(job.id):
                    self.played.append(job)
                    first = self.bots.index(job.first)
                    self.points[first] += POINTS[result.result]
                    self.points[1 - first] += 1 - POINTS[result.result]
                else:
                    self.due.append(job)
        one, other = self.points
        self.winner = None if self.due or one == other else self.bots[other > one]


class Round(NamedTuple):
    number: int
    meetings: list[Meeting]
    byes: list[str]

    @property
    def done(self) -> bool:
        return not any(meeting.due for meeting in self.meetings)


def meetings_of(rounds: Iterable[Round]) -> Iterator[Meeting]:
    return chain.from_iterable(each.meetings for each in rounds)


def due_in(rounds: Iterable[Round]) -> Iterator[Job]:
    return chain.from_iterable(meeting.due for meeting in meetings_of(rounds))

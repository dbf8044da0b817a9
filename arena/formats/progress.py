"""A bot's commits, oldest first. Each plays those that are 1, 2, 4, 8... places before it.

So a commit that is added at the end changes no other commit's games, and any two commits are
linked by a short chain of pairings, along which errors have little room to add up.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field

from arena.formats.keys import Keys
from arena.formats.listed import Bots, Stored
from arena.formats.plan import Plan
from arena.formats.round_robin import RoundRobin
from arena.formats.summary import Commit, Summary
from arena.model.table import BaseTable, Text

PAIRS = 25


def _date(text: str) -> str:
    try:
        if datetime.fromisoformat(text).tzinfo:
            return text
    except ValueError:
        pass
    raise ValueError('must be a time with its zone, such as "2026-01-31T12:00:00+01:00"')


class _CommitTable(BaseTable):
    bot: Text
    commit: Text
    date: Annotated[Text, AfterValidator(_date)]
    subject: Text


class ProgressKeys(Keys):
    commits: list[_CommitTable] = Field([])

    def mistakes(self, given: Set[str], bots: int) -> Iterator[tuple[str, str]]:
        if len(self.commits) != bots:
            yield "commits", "needs an entry for each bot; `arena progress` makes such an event"

    def pair_count(self, pairs: int | None) -> int:
        return pairs or PAIRS


class Progress(RoundRobin):
    keys = ProgressKeys
    takes_sprt = False
    takes_qualify = False
    lets_bots_leave = True  # a rebase takes commits out of the range
    why_unamendable = "its bots are the commits of a range; to leave one out, give another range"

    @classmethod
    def size(cls, plan: Plan) -> int:
        return 2 * plan.pairs * sum(1 for _ in _pairings(plan.field))

    @classmethod
    def anchors(cls, plan: Plan, given: Mapping[str, float]) -> Mapping[str, float]:
        """The oldest commit that plays is rated 0."""
        return dict.fromkeys(plan.field[:1], 0)

    def summary(self, named: Callable[[str], str], forfeits: Mapping[str, int]) -> Summary:
        return {"commits": [Commit(**each) for each in self.plan.keys["commits"]]}

    def _meet(self, stored: Stored) -> Iterator[Bots]:
        return _pairings(self.plan.field)


def _pairings(field: Sequence[str]) -> Iterator[Bots]:
    for place, bot in enumerate(field):
        for power in range(place.bit_length()):
            yield bot, field[place - 2**power]

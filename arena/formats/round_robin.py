"""Every two bots play `pairs` pairs.

Everyone plays pair 1 before anyone plays pair 2, and within that, everyone plays once before
anyone plays twice. So an event that stops early is still balanced.
"""

from collections.abc import Collection, Iterable, Iterator

from arena.formats.listed import Bots, ListedSchedule, Stored
from arena.formats.plan import Plan
from arena.model.record import Result


class RoundRobin(ListedSchedule):
    takes_sprt = True
    is_foreseen = True

    def __init__(self, plan: Plan, results: Iterable[Result] = ()) -> None:
        super().__init__(plan)
        stored, numbers = Stored(plan.seed, results), range(1, plan.pairs + 1)
        pairings = filter(frozenset(plan.disqualified).isdisjoint, self._meet(stored))
        self._list([stored.split(bots, numbers)[1] for bots in pairings])

    @classmethod
    def size(cls, plan: Plan) -> int:
        return len(plan.field) * (len(plan.field) - 1) * plan.pairs

    def bots_needed(self) -> Collection[str]:
        return () if self.done else self.bots_due()

    def _meet(self, stored: Stored) -> Iterator[Bots]:
        """The circle method: one seat stays and the rest turn round it. None is the bye."""
        names = self.plan.field
        seats: list[str | None] = [*names, None] if len(names) % 2 else [*names]
        for _ in range(len(seats) - 1):
            for index in range(len(seats) // 2):
                if (one := seats[index]) and (other := seats[-1 - index]):
                    yield one, other
            seats.insert(1, seats.pop())

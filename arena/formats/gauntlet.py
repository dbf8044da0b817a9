"""Each challenger plays `pairs` pairs against each bot of the pool, and nobody else meets."""

from collections.abc import Iterator

from arena.formats.listed import Bots, Stored
from arena.formats.plan import Plan
from arena.formats.round_robin import RoundRobin


class Gauntlet(RoundRobin):
    has_challengers = True
    takes_qualify = False

    @classmethod
    def size(cls, plan: Plan) -> int:
        return 2 * len(plan.challengers) * (len(plan.field) - len(plan.challengers)) * plan.pairs

    def _meet(self, stored: Stored) -> Iterator[Bots]:
        """The challengers take turns, each starting at another bot of the pool."""
        field, challengers = self.plan.field, self.plan.challengers
        pool = [name for name in field if name not in challengers]
        for turn in range(len(pool)):
            for offset, challenger in enumerate(challengers):
                yield challenger, pool[(turn + offset) % len(pool)]

"""Two versions of a bot play themselves from the same openings, and should play alike."""

from collections.abc import Iterable

from arena.formats.plan import Plan
from arena.formats.schedule import Request
from arena.formats.selfplay import SelfPlay
from arena.model.job import Job, pair_of
from arena.model.record import Result


class Comparison(SelfPlay):
    """The two games of an opening are mates, so that one is timed just after the other.

    It is done at the first opening whose two games have different moves. Other differences, such
    as in a score, are found in the stored games.
    """

    is_timed = True

    def __init__(self, plan: Plan, results: Iterable[Result] = ()) -> None:
        self._fingerprints: dict[str, int | None] = {}
        self._compared = 0
        self._differs = False
        super().__init__(plan, results)

    @property
    def done(self) -> bool:
        return self._differs or super().done

    def take(self, request: Request) -> Job | None:
        """A slot that cannot run both versions gets neither."""
        bots = self.plan.field
        return (
            super().take(request)
            if request.allows(*bots) and not request.must_wait(*bots)
            else None
        )

    def _are_mates(self, one: Job, other: Job) -> bool:
        return one.pair_number == other.pair_number

    def _begin_pair(self, turn: int) -> Job:
        """Each version goes first in one of every two openings. The seed says in which, so that
        no rhythm in the machine's load can keep favouring one."""
        number = turn // 2
        toss = self._job(self.plan.field[0], (number + 1) // 2).seed
        leader = (toss + number) % 2
        jobs = []
        for each in (2 * number + leader, 2 * number + 1 - leader):
            if each in self._turns:
                jobs.append(super()._begin_pair(each))
        return jobs[0]

    def _note(self, result: Result) -> None:
        """Openings are compared in order, so the first difference is the same in every run."""
        super()._note(result)
        known = self._fingerprints
        known[result.id] = result.fingerprint
        while not self._differs:
            ids = [self._job(bot, self._compared + 1).id for bot in self.plan.field]
            if not all(each in known for each in ids):
                return
            self._compared += 1
            self._differs = len(set(map(known.pop, ids))) > 1

    def _job(self, bot: str, number: int) -> Job:
        return pair_of(self.plan.seed, bot, bot, number)[0]

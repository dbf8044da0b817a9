"""Games of a bot against itself, which rate nobody."""

from collections import Counter
from collections.abc import Iterable

from arena.formats.listed import ListedSchedule, Stored
from arena.formats.plan import Plan
from arena.formats.schedule import Absence
from arena.model.record import Result


class AgainstItself(ListedSchedule):
    absence = Absence.ENDS_RUN
    why_fixed = "it has both seats of its games"
    why_unamendable = "a bot's games against itself give no standings to amend"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.results = Counter[str]()

    def add(self, result: Result) -> None:
        super().add(result)
        self._note(result)

    def _note(self, result: Result) -> None:
        self.results[result.result] += 1


class SelfPlay(AgainstItself):
    """Each game has an opening of its own, and stands for a pair. All the bots get the same
    openings and seeds."""

    is_foreseen = True

    def __init__(self, plan: Plan, results: Iterable[Result] = ()) -> None:
        super().__init__(plan)
        results, numbers = list(results), range(1, plan.pairs + 1)
        stored = Stored(plan.seed, results)
        self._list([stored.split((bot, bot), numbers, size=1)[1] for bot in plan.field])
        self._distinct: set[tuple[str, int | None]] = set()
        for result in results:
            self._note(result)

    @classmethod
    def size(cls, plan: Plan) -> int:
        return len(plan.field) * plan.pairs

    @property
    def repeated(self) -> int:
        """Games with the same moves as an earlier one."""
        return self.results.total() - len(self._distinct)

    def _note(self, result: Result) -> None:
        super()._note(result)
        self._distinct.add((result.first, result.fingerprint))

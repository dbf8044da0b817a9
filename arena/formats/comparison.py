"""Two versions of a bot play themselves from the same openings, and should play alike."""

from collections.abc import Iterable

from arena.formats.plan import Plan
from arena.formats.selfplay import SelfPlay
from arena.model.job import pair_of
from arena.model.record import Result


class Comparison(SelfPlay):
    """It is done at the first opening whose two games have different moves. Other differences,
    such as in a score, are found in the stored games."""

    def __init__(self, plan: Plan, results: Iterable[Result] = ()) -> None:
        self._fingerprints: dict[str, int | None] = {}
        self._compared = 0
        self._differs = False
        super().__init__(plan, results)

    @property
    def done(self) -> bool:
        return self._differs or super().done

    def _note(self, result: Result) -> None:
        """Openings are compared in order, so the first difference is the same in every run."""
        super()._note(result)
        plan, known = self.plan, self._fingerprints
        known[result.id] = result.fingerprint
        while not self._differs:
            ids = [pair_of(plan.seed, bot, bot, self._compared + 1)[0].id for bot in plan.field]
            if not all(each in known for each in ids):
                return
            self._compared += 1
            self._differs = len(set(map(known.pop, ids))) > 1

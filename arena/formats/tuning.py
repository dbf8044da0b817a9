"""A tuning: one bot plays pairs against itself, with other parameters in each seat."""

from collections.abc import Iterable, Iterator

from arena.formats.listed import Stored
from arena.formats.plan import Plan
from arena.formats.schedule import Request
from arena.formats.selfplay import AgainstItself
from arena.model.job import Job, Params, pair_of
from arena.model.record import Result
from arena.stats.spsa import Tuner, Vector

_FIRSTS_LEAD = {"first": 1, "draw": 0, "second": -1}


class Spsa(AgainstItself):
    """A pair takes the values of the moment when it begins, so no slot waits for another."""

    def __init__(self, plan: Plan, results: Iterable[Result] = ()) -> None:
        super().__init__(plan)
        results, (bot,) = list(results), plan.field
        _, left = Stored(plan.seed, results).split((bot, bot), range(1, plan.pairs + 1))
        self._list([left])
        self.tuner = Tuner(plan.tuned, plan.pairs, plan.seed)
        self._unnumbered = (pair_of(plan.seed, bot, bot, n)[0] for n in range(1, plan.pairs + 1))
        self._numbers: dict[str, int] = {}
        self._sides: dict[str, tuple[Params, Params]] = {}
        self._leads: dict[str, int] = {}
        """Each of these three is by pair, until the pair is over."""
        for result in results:
            self._note(result)

    @classmethod
    def size(cls, plan: Plan) -> int:
        return 2 * plan.pairs

    @property
    def most_pairs_at_once(self) -> int:
        """They all start from the same values, so many would overshoot together."""
        return max(1, self.plan.pairs // 200)

    def take(self, request: Request) -> Job | None:
        return self._with_values(super().take(request))

    def take_mate(self, job: Job) -> Job | None:
        return self._with_values(super().take_mate(job))

    def conflicts(self, earlier: Plan) -> Iterator[str]:
        if earlier.pairs != self.plan.pairs:
            yield f"pairs was {earlier.pairs} and is now {self.plan.pairs}; every step rests on it"

    def _with_values(self, job: Job | None) -> Job | None:
        if job is None:
            return None
        if job.pair not in self._sides:
            plus, minus = map(self._params, self.tuner.sides(job.pair_number))
            self._sides[job.pair] = plus, minus
        plus, minus = self._sides[job.pair]
        return job._replace(params=(plus, minus) if _plus_is_first(job.id) else (minus, plus))

    def _params(self, values: Vector) -> Params:
        tuned = zip(self.plan.tuned, values, strict=True)
        return tuple((each.name, each.text(each.rounded(value))) for each, value in tuned)

    def _note(self, result: Result) -> None:
        super()._note(result)
        lead = _FIRSTS_LEAD[result.result] * (1 if _plus_is_first(result.id) else -1)
        if result.pair not in self._leads:
            self._leads[result.pair] = lead
        elif number := self._pop_number(result.pair):
            self._sides.pop(result.pair, None)
            self.tuner.add(number, lead + self._leads.pop(result.pair))

    def _pop_number(self, pair: str) -> int | None:
        """From the pair's id alone, since a site adds results whose jobs it never handed out."""
        while pair not in self._numbers and (job := next(self._unnumbered, None)):
            self._numbers[job.pair] = job.pair_number
        return self._numbers.pop(pair, None)


def _plus_is_first(game_id: str) -> bool:
    return game_id.endswith("-a")

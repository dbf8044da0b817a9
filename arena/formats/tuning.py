"""A tuning: one bot plays pairs against itself, with other parameters in each seat."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Annotated

from pydantic import AfterValidator, Field, PlainSerializer

from arena import log
from arena.errors import BadInput
from arena.formats.keys import Keys
from arena.formats.listed import Stored
from arena.formats.plan import Plan
from arena.formats.schedule import Request
from arena.formats.selfplay import AgainstItself
from arena.formats.summary import Summary
from arena.formats.tuning_lines import read_lines, what_to_tune
from arena.model.job import Job, Params, pair_of
from arena.model.record import Result
from arena.model.table import Texts
from arena.stats.spsa import Tuned, Tuner, Vector
from referee.bots.pool import Player
from referee.core.params import Declared

_FIRSTS_LEAD = {"first": 1, "draw": 0, "second": -1}


def _readable(texts: list[str]) -> list[str]:
    read_lines(texts)
    return texts


def _as_stored(texts: list[str]) -> list[str]:
    """One spelling of each line, so that an event resumes however its lines are written."""
    lines = read_lines(texts)
    return [",".join(filter(None, (name, kind, *numbers))) for name, numbers, kind in lines]


class TuningKeys(Keys):
    tune: Annotated[Texts, AfterValidator(_readable), PlainSerializer(_as_stored)] = Field([])

    def mistakes(self, given: Set[str], bots: int) -> Iterator[tuple[str, str]]:
        if bots > 1:
            yield "bots", "a tuning has one bot"

    def pair_count(self, pairs: int | None) -> int:
        return pairs or 2000

    def tuned(
        self, players: Sequence[Player], declared: Mapping[str, Mapping[str, Declared]]
    ) -> Sequence[Tuned]:
        (player,) = players
        own, is_uci = declared[player.name], player.program.transport == "uci"
        try:
            tuned = what_to_tune(read_lines(self.tune), own, player.params, is_uci)
        except BadInput as error:
            raise BadInput(f"{player.name} {error}") from None
        for each in tuned:
            is_declared_whole = each.name in own and own[each.name].whole
            if each.whole and not is_declared_whole and (own or each.max - each.min < 5):
                advice = f"For fractions, write {each.start:.1f}."
                log.info("whole_parameter", f"{each.name} is tuned in whole numbers. {advice}")
        return tuned


class Spsa(AgainstItself):
    """A pair takes the values of the moment when it begins, so no slot waits for another."""

    keys = TuningKeys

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
        """These three are keyed by the pair's id, and keep an entry until the pair is over."""
        for result in results:
            self._note(result)

    @classmethod
    def size(cls, plan: Plan) -> int:
        return 2 * plan.pairs

    @classmethod
    def is_test(cls, plan: Plan) -> bool:
        return True

    def summary(self, named: Callable[[str], str], forfeits: Mapping[str, int]) -> Summary:
        return super().summary(named, forfeits) | {"tuning": self.tuner.result()}

    @property
    def most_pairs_at_once(self) -> int:
        """Pairs that are taken together start from the same values, so many would overshoot."""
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
        """Finds a pair's number from its id, since a site adds results without taking jobs."""
        while pair not in self._numbers and (job := next(self._unnumbered, None)):
            self._numbers[job.pair] = job.pair_number
        return self._numbers.pop(pair, None)


def _plus_is_first(game_id: str) -> bool:
    return game_id.endswith("-a")

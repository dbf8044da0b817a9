"""Games of a bot against itself, which rate nobody."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Set

from pydantic import Field

from arena.formats.keys import Keys
from arena.formats.listed import ListedSchedule, Stored
from arena.formats.plan import Plan
from arena.formats.schedule import Absence
from arena.formats.summary import SelfPlayed, Summary
from arena.model.record import Result
from arena.model.table import Number, Whole
from arena.text import counted


class AgainstItself(ListedSchedule):
    fewest_bots = 1
    plays_itself = True
    takes_qualify = False
    absence = Absence.ENDS_RUN
    why_fixed = "it has both seats of its games"
    why_unamendable = "a bot's games against itself give no standings to amend"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.results = Counter[str]()

    def add(self, result: Result) -> None:
        super().add(result)
        self._note(result)

    def summary(self, named: Callable[[str], str], forfeits: Mapping[str, int]) -> Summary:
        return {
            "self_play": SelfPlayed(*(self.results[each] for each in ("first", "second", "draw"))),
            "repeated": 0,
            "warnings": [
                f"{name} forfeited {counted(games, 'game')} against itself."
                for name, games in forfeits.items()
                if games
            ],
        }

    def _note(self, result: Result) -> None:
        self.results[result.result] += 1


class SelfPlayKeys(Keys):
    games: Whole = Field(100, ge=1, le=10_000_000, exclude=True)  # it is stored as `pairs`
    expect_same: bool = False
    max_slowdown: Number | None = Field(None, ge=0, le=10_000)
    """How much longer the first bot may take than the second, in percent."""

    def mistakes(self, given: Set[str], bots: int) -> Iterator[tuple[str, str]]:
        if "pairs" in given:
            yield "pairs", "is not for self-play; give games"
        if "seed" not in given:
            yield "seed", "is required for self-play: the same seed gives the same games"
        if self.expect_same and bots != 2:
            yield "expect_same", "needs exactly two bots: the new one, and then its base"
        if self.max_slowdown is not None and not self.expect_same:
            yield "max_slowdown", "is only for a comparison of play, which expect_same asks for"

    def pair_count(self, pairs: int | None) -> int:
        return self.games


class SelfPlay(AgainstItself):
    """Each game has an opening of its own, and stands for a pair. All the bots get the same
    openings and seeds."""

    keys = SelfPlayKeys
    unit = "games"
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

    @classmethod
    def is_test(cls, plan: Plan) -> bool:
        """With two bots, it compares two versions' play."""
        return len(plan.field) == 2

    def summary(self, named: Callable[[str], str], forfeits: Mapping[str, int]) -> Summary:
        summary = super().summary(named, forfeits)
        if repeated := self.results.total() - len(self._distinct):
            warning = (
                f"{counted(repeated, 'game')} repeated an earlier one move for move. "
                "Use more openings, or a bot that varies its play by its seed."
            )
            summary |= {"repeated": repeated, "warnings": [*summary["warnings"], warning]}
        return summary

    def _note(self, result: Result) -> None:
        super()._note(result)
        self._distinct.add((result.first, result.fingerprint))

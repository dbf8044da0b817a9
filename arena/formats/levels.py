"""The levels of a league: which house bot each version meets next, and which it has passed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from arena.formats.summary import LevelResult
from arena.model.versions import Version, owner_of
from arena.stats.level_test import LevelTest

_WITHIN_REACH = 1 / 3
"""A version that fails a level with at least this share of the points tries the next one too."""


def targets_among(bots: Iterable[str], house: Mapping[str, int | None]) -> list[tuple[int, str]]:
    """Those of the bots that are levels, each after its level, lowest first."""
    return sorted((level, name) for name in bots if (level := house.get(name)))


def next_target(
    results: Sequence[LevelResult], targets: Iterable[tuple[int, str]]
) -> tuple[int, str] | None:
    """The level that the version with these results must meet now. None once it is through."""
    passed = {each.level for each in results if each.verdict == "passed"}
    by_opponent = {each.opponent: each for each in results}
    for level, name in targets:
        if level in passed:
            continue
        if (result := by_opponent.get(name)) is None or result.verdict == "open":
            return level, name
        if result.verdict == "failed" and result.points < 2 * result.pairs * _WITHIN_REACH:
            break
    return None


class Levels:
    """Every pair of a version and a level counts in their test, whyever it was played."""

    def __init__(self, house: Mapping[str, int | None]) -> None:
        self._house = house
        self._tests: defaultdict[str, dict[str, LevelTest]] = defaultdict(dict)
        """Each version's tests, by the opponent."""
        self._attempts = Counter[tuple[str, int]]()
        """For each entrant and level, how many tests have begun."""

    def add(
        self,
        one: str,
        other: str,
        points: float,
        is_repeat: bool,
        offenders: Collection[str | None],
    ) -> None:
        """A finished pair, in which `one` scored these points and the `offenders` forfeited."""
        for bot, opponent, own in ((one, other, points), (other, one, 2 - points)):
            if (level := self._house.get(opponent)) and self._is_tested(bot):
                if opponent not in self._tests[bot]:
                    self._attempts[key := (owner_of(bot), level)] += 1
                    self._tests[bot][opponent] = LevelTest(self._attempts[key])
                self._tests[bot][opponent].add(own, is_repeat, opponent in offenders)

    def due(self, playing: Collection[str]) -> list[tuple[str, str]]:
        """Each version that has a level to meet, with that bot. The least tested comes first."""
        found = []
        if targets := targets_among(playing, self._house):
            for bot in filter(self._is_tested, playing):
                if target := next_target(results := self._results(bot), targets):
                    found.append((sum(each.pairs for each in results), bot, target[1]))
        return [(bot, opponent) for _, bot, opponent in sorted(found)]

    def results(self, named: Callable[[str], str]) -> list[LevelResult]:
        return [each for bot in sorted(self._tests) for each in self._results(bot, named)]

    def _results(self, bot: str, named: Callable[[str], str] = str) -> list[LevelResult]:
        tests = self._tests.get(bot, {})
        return [
            LevelResult(
                named(bot),
                level,
                named(opponent),
                (test := tests[opponent]).attempt,
                test.pairs,
                test.points,
                test.verdict,
            )
            for level, opponent in targets_among(tests, self._house)
        ]

    def _is_tested(self, bot: str) -> bool:
        return Version.named(bot) is not None and owner_of(bot) not in self._house

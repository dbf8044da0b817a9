"""How far each entrant of a league has come through its levels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from arena.formats.levels import next_target, targets_among
from arena.formats.summary import LevelResult
from arena.model.versions import owner_of
from arena.standings.model import Standings


class Progress(NamedTuple):
    level: int
    """The highest level that any of the entrant's versions has passed, or 0."""
    next: tuple[int, str] | None
    """The level above that, with its house bot."""
    testing: tuple[int, str] | None
    """The level that the playing version is meeting now."""
    results: Sequence[LevelResult]
    """The playing version's tests."""


class LevelTable:
    """Entrants and bots go by their present names."""

    def __init__(self, standings: Standings) -> None:
        playing = [row.name for row in standings if not (row.broken or row.disqualified)]
        self.targets = targets_among(playing, standings.house)
        self._playing = {owner_of(n): n for n in playing if owner_of(n) not in standings.house}
        self._reached = standings.levels_reached
        self._results: defaultdict[str, list[LevelResult]] = defaultdict(list)
        for result in standings.levels:
            self._results[owner_of(result.bot)].append(result)

    def of(self, entrant: str) -> Progress:
        own, bot = self._results.get(entrant, []), self._playing.get(entrant)
        level = self._reached.get(entrant, 0)
        results = [each for each in own if each.bot == bot]
        return Progress(
            level,
            next((each for each in self.targets if each[0] > level), None),
            next_target(results, self.targets) if bot else None,
            results,
        )

    @property
    def being_tested(self) -> list[str]:
        """The versions that have a level yet to meet."""
        return [bot for entrant, bot in self._playing.items() if self.of(entrant).testing]

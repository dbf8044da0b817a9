"""The history of the ratings, and of a sequential test."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from arena.standings.compute import standings
from arena.standings.model import Standing, Standings
from arena.stats import Prior
from arena.stats.match import Match
from arena.stats.tally import Tally

MAX_FITS = 32
MAX_LLR_POINTS = 500


class Checkpoint(NamedTuple):
    games: int
    rows: dict[str, Standing]
    """The standings of the bots that had a rating by then."""

    @classmethod
    def of(cls, made: Standings) -> "Checkpoint":
        rated = {row.name: row for row in made.rows if row.elo is not None}
        return cls(made.games, rated)


class RatingHistory:
    """Fits at evenly spaced counts of games. The spacing doubles as the event grows."""

    def __init__(self, prior: Prior, anchors: Mapping[str, float] | None) -> None:
        self.checkpoints: list[Checkpoint] = []
        self._standings = partial(standings, prior=prior, anchors=anchors)
        self._spacing = 2

    def expect(self, games: int) -> None:
        """Sets the spacing before the games are read, so that no fit is made and then dropped."""
        while games > self._spacing * MAX_FITS:
            self._spacing *= 2
        self.checkpoints = [each for each in self.checkpoints if not each.games % self._spacing]

    def note(self, tally: Tally) -> None:
        if not tally.games % self._spacing:
            self.checkpoints.append(Checkpoint.of(self._standings(tally)))


def trace(match: Match) -> list[tuple[int, float]]:
    """Counts of pairs, each with its LLR."""
    pairs = len(match.llrs) - 1
    shown = [*range(0, pairs, pairs // MAX_LLR_POINTS + 1), pairs]
    return [(count, match.llrs[count]) for count in shown]

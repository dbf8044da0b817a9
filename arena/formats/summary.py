"""What a format adds to the standings. Attributes are named as in the JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from arena.stats.level_test import Verdict
from arena.stats.spsa import Tuning


@dataclass(frozen=True)
class Placing:
    """A bot's place where the format, and not the rating, decides it."""

    place: int | None
    """None if the bot is disqualified, or is still in a knockout."""
    name: str


@dataclass(frozen=True)
class Meeting:
    bots: Sequence[str]
    points: Sequence[float]
    winner: str | None
    done: bool
    forfeited_by: str | None = None
    """The bot whose disqualification decided it."""


@dataclass(frozen=True)
class Round:
    round: int
    meetings: Sequence[Meeting]
    byes: Sequence[str]


@dataclass(frozen=True)
class SelfPlayed:
    """Games of a bot against itself, by their result."""

    first: int
    second: int
    draw: int


@dataclass(frozen=True)
class LevelResult:
    """The test of one version of a league against one level."""

    bot: str
    level: int
    opponent: str
    attempt: int
    """Counts from 1 for each entrant and level."""
    pairs: int
    points: float
    verdict: Verdict


@dataclass(frozen=True)
class Commit:
    """One of the commits whose progress is rated."""

    bot: str
    commit: str
    date: str
    """When it was committed, in ISO 8601."""
    subject: str

    @property
    def day(self) -> str:
        return self.date[:10]


class Summary(TypedDict, total=False):
    """Each entry replaces the attribute of `Standings` that has its name."""

    placings: Sequence[Placing]
    rounds: Sequence[Round]
    total_rounds: int
    self_play: SelfPlayed
    tuning: Tuning
    house: Mapping[str, int | None]
    levels: Sequence[LevelResult]
    commits: Sequence[Commit]
    repeated: int
    warnings: Sequence[str]

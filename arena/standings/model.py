"""The standings as typed data.

Attributes are named as in the JSON, which docs/reference/results.md lists.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, overload

from arena.formats.summary import Commit, LevelResult, Placing, Round, SelfPlayed
from arena.model.amendment import Amendment
from arena.model.notice import Notice
from arena.model.versions import owner_of
from arena.stats import Bound, Prior
from arena.stats.gaps import Gap, Gaps
from arena.stats.match import MatchResult
from arena.stats.speed import Speed
from arena.stats.spsa import Tuning

State = Literal["running", "stopped", "finished"]
ComparedVerdict = Literal["same", "different", "slower", "inconclusive"]

FORMAT_VERSION = 3
"""The version of standings.json. It rises whenever the same games would give other figures."""


@dataclass(frozen=True)
class Standing:
    """One bot's line. Without a rated game, its ratings, gap and range of places are None."""

    name: str
    place: int | None
    """Counts from 1, and is shared by level bots. A Swiss or knockout event gives its placing."""
    elo: float | None
    elo_low: float | None
    """The low end of the 95% interval, measured against the average or the anchors."""
    elo_high: float | None
    games: int
    wins: int
    draws: int
    losses: int
    points: float
    bound: Bound | None
    """`lower` if it won every rated game, so that only `elo_low` holds; `upper` if it lost them."""
    forfeits: Mapping[str, int]
    """How many games it forfeited for each reason."""
    cpu_ms_per_game: float | None
    gap: float | None = None
    """Its lead in Elo over the next bot of the standings."""
    gap_low: float | None = None
    """The low end of the 95% interval of `gap`."""
    gap_high: float | None = None
    los: float | None = None
    """The likelihood, from 0 to 1, that it is stronger than the next bot."""
    best_place: int | None = None
    """By true strength, it may hold any place from `best_place` to `worst_place`."""
    worst_place: int | None = None
    broken: str | None = None
    """Why it did not start, if it was left out for that. It is private: not for pages."""
    disqualified: str | None = None
    """Why it is disqualified, if it is. It then has no place, and its games count for nobody."""


@dataclass(frozen=True)
class Score:
    """One bot's games against another."""

    games: int
    wins: int
    draws: int
    losses: int
    points: float


@dataclass(frozen=True)
class Timing:
    error_ms: float
    stalls: int
    stall_ms: float


@dataclass(frozen=True)
class Update:
    number: int
    time: str
    bots: Sequence[str]
    games: int
    """How many games the update replaced."""


@dataclass(frozen=True)
class Compared:
    """What `arena match --expect-same` found."""

    verdict: ComparedVerdict
    new: str
    base: str
    games: int
    """The games of each bot that were compared. A difference is in the last of them."""
    positions: int
    """The positions in which the two agreed."""
    forfeits: int
    """The games that both forfeited alike."""
    move: int | None
    """The number of the first move that differed, from 1."""
    speed: Speed | None = None
    """None if the two differ, or if fewer than two games were timed."""
    move_ms: float | None = None
    """How long the faster version took for a move, on average."""
    max_slowdown: float | None = None
    """How much longer the new bot may take, in percent. Past that, the verdict is `slower`."""


@dataclass(frozen=True)
class RatedCommit(Commit):
    """Its ratings are against the oldest commit that plays, and None if it has no rated game."""

    elo: float | None
    elo_low: float | None
    elo_high: float | None
    bound: Bound | None
    """`lower` if the games set only `elo_low`, and `upper` if they set only `elo_high`."""
    games: int


@dataclass(frozen=True)
class Standings(Sequence[Standing]):
    """An event's standings, which can also be used as the sequence of their `rows`."""

    games: int
    first_move_advantage: float
    first_move_advantage_low: float | None
    first_move_advantage_high: float | None
    rows: Sequence[Standing]
    """The bots in order of rating, best first. The JSON calls them `standings`."""
    crosstable: Mapping[str, Mapping[str, Score]]
    repeated: int
    timing: Timing | None
    """None for results from elsewhere."""
    prior: Prior
    anchors: Mapping[str, float]
    warnings: Sequence[str]
    comparisons: Gaps = field(compare=False, repr=False)
    state: State | None = None
    """None for results from elsewhere."""
    total_games: int | None = None
    """How many games the whole event has, if that is known beforehand."""
    total_rounds: int | None = None
    placings: Sequence[Placing] = ()
    """Empty unless the format decides the places, as a Swiss or knockout event does."""
    rounds: Sequence[Round] = ()
    updates: Sequence[Update] = ()
    amendments: Sequence[Amendment] = ()
    notices: Sequence[Notice] = ()
    """The `warnings` that were stored with the games, each with a detail that is not for pages."""
    earlier_versions: Sequence[Standing] = ()
    """In a league, the versions that no longer stand for their entrant. Their games count."""
    house: Mapping[str, int | None] = field(default_factory=dict)
    """Every version of a league's house bots, each with its level if it has one."""
    levels: Sequence[LevelResult] = ()
    """In a league, each version's tests against the levels."""
    match: MatchResult | None = None
    """None unless the event is a match. Its `params` and `commits` are not for pages."""
    self_play: SelfPlayed | None = None
    """None except in self-play or a tuning, whose rows hold no game and no rating."""
    tuning: Tuning | None = None
    compared: Compared | None = None
    """None unless the event is from `arena match --expect-same`, and is not running."""
    commits: Sequence[Commit] = ()
    """Empty unless the event is from `arena progress`. `progress` has them with their ratings."""
    folder: Path | None = field(default=None, compare=False)
    """Where its games are stored, if they are. It is neither for pages nor in the JSON."""

    @overload
    def __getitem__(self, index: int) -> Standing: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Standing]: ...
    def __getitem__(self, index: int | slice) -> Standing | Sequence[Standing]:
        return self.rows[index]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def still_in(self) -> list[str]:
        """The bots of a knockout that may yet win it."""
        out = {row.name for row in self.rows if row.disqualified}
        return [each.name for each in self.placings if each.place is None and each.name not in out]

    def role(self, name: str) -> str:
        """In a league, what kind of house bot this is, or which level its entrant has reached."""
        if (owner := owner_of(name)) in self.house:
            return f"house bot, level {self.house[name]}" if self.house.get(name) else "house bot"
        return f"passed level {level}" if (level := self.levels_reached.get(owner)) else ""

    @cached_property
    def levels_reached(self) -> Mapping[str, int]:
        """The highest level that any version of each entrant has passed."""
        passed = sorted((e.level, e.bot) for e in self.levels if e.verdict == "passed")
        return {owner_of(bot): level for level, bot in passed}

    @cached_property
    def progress(self) -> Sequence[RatedCommit]:
        """The commits of `arena progress`, oldest first."""
        rows = {row.name: row for row in self.rows}
        return [self._rated(each, rows.get(each.bot)) for each in self.commits]

    def _rated(self, commit: Commit, row: Standing | None) -> RatedCommit:
        oldest, bound = next(iter(self.anchors), ""), None
        gap = self.gap(commit.bot, oldest)
        if gap and commit.bot != oldest:
            bound = self.comparisons.bound(commit.bot, oldest)
        elo, low, high = (gap.gap, gap.gap_low, gap.gap_high) if gap else (None, None, None)
        return RatedCommit(
            **asdict(commit),
            elo=elo,
            elo_low=low,
            elo_high=high,
            bound=bound,
            games=row.games if row else 0,
        )

    def gap(self, one: str, other: str) -> Gap | None:
        """How far `one` is ahead of `other`. None if their ratings cannot be compared."""
        return self.comparisons.between(one, other)

    def document(self) -> dict[str, Any]:
        """What `--json` prints, and standings.json holds."""
        if_any = {
            "anchors": dict(self.anchors),
            "placings": [asdict(each) for each in self.placings],
            "rounds": [asdict(each) for each in self.rounds],
            "earlier_versions": [asdict(each) for each in self.earlier_versions],
            "house": dict(self.house),
            "levels": [asdict(each) for each in self.levels],
            "updates": [asdict(each) for each in self.updates],
            "amendments": [asdict(each) for each in self.amendments],
            "notices": [each._asdict() for each in self.notices],
            "match": self.match and self.match.document(),
            "self_play": self.self_play and asdict(self.self_play),
            "tuning": self.tuning and self.tuning.document(),
            "compared": self.compared and asdict(self.compared),
            "commits": [asdict(each) for each in self.progress],
        }
        return {
            "format_version": FORMAT_VERSION,
            "games": self.games,
            "state": self.state,
            "total_games": self.total_games,
            "total_rounds": self.total_rounds,
            "first_move_advantage": self.first_move_advantage,
            "first_move_advantage_low": self.first_move_advantage_low,
            "first_move_advantage_high": self.first_move_advantage_high,
            "standings": [asdict(row) for row in self.rows],
            "crosstable": {  # asdict is too slow for the million cells of 1,000 bots
                name: {other: vars(score).copy() for other, score in against.items()}
                for name, against in self.crosstable.items()
            },
            "prior": self.prior,
            "repeated": self.repeated,
            "timing": self.timing and asdict(self.timing),
            "warnings": list(self.warnings),
            **{key: value for key, value in if_any.items() if value},
        }

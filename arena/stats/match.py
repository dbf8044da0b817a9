"""A match between a new bot and its base, judged from its stored results alone."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from arena.model.job import pair_of
from arena.model.record import Result
from arena.stats import Bound
from arena.stats.pairs import Pair, Pairs
from arena.stats.pentanomial import FEW_PAIRS, MAX_ELO, Sprt, Verdict, scatter, strength
from arena.text import counted

MAX_REPEATS = 20
"""A test is inconclusive after this many repeated pairs in a row."""

_OUTCOMES = ("losses", "draws", "wins")
"""By the half points that they give."""

Params = Mapping[str, Mapping[str, str]]
"""The values of parameters, by the bot's name and then by the parameter's."""
Unfinished = Literal["max_time", "running", "stopped"]
StoppedBy = Literal["test", "faults", "repeats", "pairs"] | Unfinished


@dataclass(frozen=True)
class MatchTerms:
    new: str
    base: str
    sprt: Sprt | None
    max_faults: int | None


@dataclass(frozen=True)
class Fall:
    """Where the new bot's own score fell furthest in a game that it lost."""

    game: str
    move: int
    """The number of its last move before the fall, from 1."""
    before: Mapping[str, float]
    """Its `score` or its `mate` at that move. `after` is the same for its next one."""
    after: Mapping[str, float]


@dataclass(frozen=True)
class MatchResult:
    """How the new bot did against its base. Attributes are named as in `arena match --json`."""

    verdict: Verdict | None
    """None without a test, or while it runs. Too many faults are always a `fail`."""
    llr: float | None
    pentanomial: Sequence[int]
    """Pairs in which the new bot took 0, 1/2, 1, 3/2 and 2 points."""
    elo: float
    elo_low: float
    """The low end of the 95% interval, whose high end is `elo_high`."""
    elo_high: float
    los: float
    """The likelihood, from 0 to 1, that the new bot is the stronger."""
    games: int
    """How many games the pairs that counted have."""
    sprt: Sprt | None
    warnings: Sequence[str]
    repeated: int = 0
    """Pairs that were left out, since they repeated an earlier pair's moves."""
    new: str = "NEW"
    base: str = "BASE"
    faults: Mapping[str, int] = field(default_factory=dict)
    """The games that `new` and `base` forfeited, under those two words."""
    stopped_by: StoppedBy | None = None
    """What ended the match. None if the result was made from counts of pairs alone."""
    commits: Mapping[str, str | None] = field(default_factory=dict)
    """The commit of each bot that comes from git, by the bot's name."""
    params: Params = field(default_factory=dict)
    """The parameters that differ between the two bots."""
    seats: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """The new bot's `wins`, `draws` and `losses` in those games, as `first` and as `second`."""
    losses: Sequence[Fall] = ()
    """Its losses with the furthest falls, the furthest first. Empty while the match runs."""

    @property
    def bound(self) -> Bound | None:
        """`lower` if `elo_high` is only the end of the scale; `upper` if `elo_low` is."""
        no_high, no_low = self.elo_high >= MAX_ELO, self.elo_low <= -MAX_ELO
        return None if no_high == no_low else "lower" if no_high else "upper"

    def document(self) -> dict[str, Any]:
        document: dict[str, Any] = asdict(self) | {"bound": self.bound}
        if self.sprt:
            document["sprt"] |= {"lower": self.sprt.lower, "upper": self.sprt.upper}
        return document


class Match:
    """Pairs enter in the schedule's order, however they finish, and none after a decision.

    Short games finish first. Taken as they came, they would be over-represented at any moment,
    and the verdict would depend on the concurrency.
    """

    def __init__(
        self,
        terms: MatchTerms,
        seed: int,
        results: Iterable[Result] = (),
        on_pair: Callable[[Pair], None] = lambda _: None,
    ) -> None:
        """`on_pair` is given each pair once it has entered, even if it is a repeat."""
        self.terms = terms
        self._on_pair = on_pair
        self.counts = [0] * 5
        self.repeated = 0
        self.lost: list[str] = []
        """The ids of the games that the new bot lost, in the pairs that counted."""
        self._seats = {seat: dict.fromkeys(_OUTCOMES[::-1], 0) for seat in ("first", "second")}
        self.faults = Counter[str]()
        self._drawn_faults = Counter[str]()
        """Each bot's faults in drawn games, whether or not their pairs have entered."""
        self.llrs = [0.0]
        """A test's LLR before any pair, and after each pair that counted."""
        self._seed = seed
        self._pairs = Pairs()
        self._waiting: dict[str, Pair] = {}
        """Finished pairs that wait for the earlier pairs of the schedule to enter."""
        self._repeats_in_a_row = 0
        for result in results:
            self.add(result)

    def add(self, result: Result) -> None:
        terms = self.terms
        if offender := result.offender:
            self.faults[offender] += 1
            self._drawn_faults[offender] += result.result == "draw"
        if pair := self._pairs.complete(result):
            self._waiting[result.pair] = pair
        while self._waiting and not self._tested:
            job, _ = pair_of(self._seed, terms.new, terms.base, self.pairs + 1)
            if job.pair not in self._waiting:
                return
            self._enter(pair := self._waiting.pop(job.pair))
            self._on_pair(pair)

    @property
    def pairs(self) -> int:
        """How many pairs have entered, including the repeated pairs."""
        return sum(self.counts) + self.repeated

    @property
    def llr(self) -> float:
        return self.llrs[-1]

    @property
    def over(self) -> bool:
        return self._tested or self._too_faulty

    def result(self, unfinished: Unfinished | None = None) -> MatchResult:
        """`unfinished` says why pairs are left to play, if any are."""
        terms, result = self.terms, from_counts(self.counts, self.terms.sprt)
        stopped_by: StoppedBy = unfinished or "pairs"
        if self._too_faulty:
            result, stopped_by = replace(result, verdict="fail"), "faults"
        elif self._tested:
            stopped_by = "repeats" if result.verdict == "inconclusive" else "test"
        elif unfinished == "running":
            result = replace(result, verdict=None)
        warnings = list(result.warnings)
        if self.repeated:
            warnings.append(
                f"{counted(self.repeated, 'pair')} repeated the games of an earlier pair move for "
                "move, and did not count. Use more openings, or bots that vary their play."
            )
        warnings += [self._forfeits(name) for name in (terms.new, terms.base) if self.faults[name]]
        return replace(
            result,
            warnings=warnings,
            repeated=self.repeated,
            new=terms.new,
            base=terms.base,
            faults={"new": self.faults[terms.new], "base": self.faults[terms.base]},
            stopped_by=stopped_by,
            seats={seat: dict(counts) for seat, counts in self._seats.items()},
        )

    def _forfeits(self, name: str) -> str:
        start = f"{name} forfeited {counted(self.faults[name], 'game')}"
        if drawn := self._drawn_faults[name]:
            return (
                f"{start}, of which {drawn:,} counted as drawn, since the opponent could not mate."
            )
        return f"{start}, which counted as lost."

    @property
    def _tested(self) -> bool:
        sprt = self.terms.sprt
        return sprt is not None and (
            sprt.verdict(self.llr) != "inconclusive" or self._repeats_in_a_row >= MAX_REPEATS
        )

    @property
    def _too_faulty(self) -> bool:
        most = self.terms.max_faults
        return most is not None and self.faults[self.terms.new] > most

    def _enter(self, games: Pair) -> None:
        if self._pairs.repeats(games):
            self.repeated += 1
            self._repeats_in_a_row += 1
            return
        self._repeats_in_a_row = 0
        half_points = {self.terms.base: 2, None: 1, self.terms.new: 0}
        self.counts[sum(half_points[game.loser] for game in games)] += 1
        for game in games:
            seat = "first" if game.first == self.terms.new else "second"
            self._seats[seat][_OUTCOMES[half_points[game.loser]]] += 1
        self.lost += sorted(game.id for game in games if game.loser == self.terms.new)
        if self.terms.sprt:
            self.llrs.append(self.terms.sprt.llr(self.counts))


def from_counts(counts: Sequence[int], sprt: Sprt | None) -> MatchResult:
    llr = sprt.llr(counts) if sprt and any(counts) else 0.0
    pairs, warnings = sum(counts), []
    if pairs and max(counts) == pairs:
        warnings.append("Every pair had the same score, so the Elo interval is rough.")
    elif 0 < pairs < FEW_PAIRS:
        warnings.append(f"With fewer than {FEW_PAIRS} pairs, the Elo interval is rough.")
    return MatchResult(
        sprt.verdict(llr) if sprt else None,
        llr if sprt else None,
        list(counts),
        *strength(counts),
        games=2 * pairs,
        sprt=sprt,
        warnings=warnings,
    )


def differing(params: Params) -> Params:
    """Each bot's parameters that another bot lacks, or has with a different value."""
    found = {
        bot: {k: v for k, v in own.items() if any(each.get(k) != v for each in params.values())}
        for bot, own in params.items()
    }
    return found if any(found.values()) else {}


def forecast(sprt: Sprt, counts: Sequence[int], draws: float) -> dict[str, int]:
    """A whole test's mean length in games. Counts that show how pairs vary replace `draws`."""
    seen, lengths = scatter(counts), {}
    # However little the pairs vary, no test is shorter than a run of wins or of losses.
    won, lost = sprt.llr([0, 0, 0, 0, 1000]), sprt.llr([1000, 0, 0, 0, 0])
    fewest = 2 * math.ceil(1000 / max(won / sprt.upper, lost / sprt.lower))
    for name, elo in (
        ("elo0", sprt.elo0),
        ("midway", (sprt.elo0 + sprt.elo1) / 2),
        ("elo1", sprt.elo1),
    ):
        score = sprt.score(elo, variance := (1 - draws) / 8)
        variance = variance if seen is None else seen * score * (1 - score) / 2
        lengths[name] = max(fewest, sprt.expected_games(elo, variance))
    return lengths

"""A match between a new bot and its base, judged from its stored results alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from arena.model.job import pair_of
from arena.model.record import Result, pair_key
from arena.stats.pentanomial import Sprt, pair_variance, strength
from arena.text import counted
from referee.core.reasons import FORFEITS

MAX_REPEATS = 20
"""Repeated pairs in a row, after which a test is inconclusive."""
FEW_PAIRS = 30


@dataclass(frozen=True)
class MatchTerms:
    new: str
    base: str
    sprt: Sprt | None
    max_faults: int | None


class Match:
    """Pairs enter in the schedule's order, however they finish, and none after a decision.

    Short games finish first. Taken as they came, they would be over-represented at any moment,
    and the verdict would depend on the concurrency.
    """

    def __init__(self, terms: MatchTerms, seed: int, results: Iterable[Result] = ()) -> None:
        self.terms = terms
        self.counts = [0] * 5
        self.repeated = 0
        self.faults = Counter[str]()
        """By bot, in every stored game, whether or not its pair has entered."""
        self.llr = 0.0
        self._seed = seed
        self._waiting: dict[str, Result] = {}
        self._seen: set[int] = set()
        self._repeats_in_a_row = 0
        for result in results:
            self.add(result)

    def add(self, result: Result) -> None:
        terms = self.terms
        if result.reason in FORFEITS and result.loser:
            self.faults[result.loser] += 1
        self._waiting[result.id] = result
        while not self._tested:
            jobs = pair_of(self._seed, terms.new, terms.base, sum(self.counts) + self.repeated + 1)
            if not all(job.id in self._waiting for job in jobs):
                return
            self._enter([self._waiting.pop(job.id) for job in jobs])

    @property
    def over(self) -> bool:
        return self._tested or self._too_faulty

    def document(self, unfinished: str | None = None) -> dict[str, Any]:
        """`unfinished` says what cut the match short, if anything did."""
        terms = self.terms
        document = from_counts(self.counts, terms.sprt)
        document |= {"repeated": self.repeated, "new": terms.new, "base": terms.base}
        document["faults"] = {"new": self.faults[terms.new], "base": self.faults[terms.base]}
        if self._too_faulty:
            document |= {"verdict": "fail", "stopped_by": "faults"}
        elif self._tested:
            document["stopped_by"] = "repeats" if document["verdict"] == "inconclusive" else "test"
        else:
            document["stopped_by"] = unfinished or "pairs"
        if self.repeated:
            document["warnings"].append(
                f"{counted(self.repeated, 'pair')} repeated the games of an earlier pair move for "
                "move, and did not count. Use more openings, or bots that vary their play."
            )
        document["warnings"] += [
            f"{name} forfeited {counted(self.faults[name], 'game')}, which counted as lost."
            for name in (terms.new, terms.base)
            if self.faults[name]
        ]
        return document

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

    def _enter(self, games: Sequence[Result]) -> None:
        if (key := pair_key(*games)) in self._seen:
            self.repeated += 1
            self._repeats_in_a_row += 1
            return
        self._seen.add(key)
        self._repeats_in_a_row = 0
        half_points = {self.terms.base: 2, None: 1, self.terms.new: 0}
        self.counts[sum(half_points[game.loser] for game in games)] += 1
        if self.terms.sprt:
            self.llr = self.terms.sprt.llr(self.counts)


def from_counts(counts: Sequence[int], sprt: Sprt | None) -> dict[str, Any]:
    llr = sprt.llr(counts) if sprt and any(counts) else 0.0
    pairs, warnings = sum(counts), []
    if pairs and max(counts) == pairs:
        warnings.append("Every pair had the same score, so the Elo interval is too narrow.")
    elif 0 < pairs < FEW_PAIRS:
        warnings.append(f"With fewer than {FEW_PAIRS} pairs, the Elo interval is rough.")
    return {
        "verdict": sprt and sprt.verdict(llr),
        "llr": sprt and llr,
        "pentanomial": list(counts),
        **strength(counts)._asdict(),
        "games": 2 * pairs,
        "repeated": 0,
        "sprt": sprt and asdict(sprt) | dict(zip(("lower", "upper"), sprt.bounds, strict=True)),
        "warnings": warnings,
    }


def forecast(sprt: Sprt, counts: Sequence[int], draws: float) -> dict[str, int]:
    """A whole test's mean length in games. The counts give the variance, if there are enough."""
    enough = sum(counts) >= FEW_PAIRS and max(counts) < sum(counts)
    variance = pair_variance(counts) if enough else (1 - draws) / 8
    gaps = {"elo0": sprt.elo0, "midway": (sprt.elo0 + sprt.elo1) / 2, "elo1": sprt.elo1}
    return {name: sprt.expected_games(elo, variance) for name, elo in gaps.items()}

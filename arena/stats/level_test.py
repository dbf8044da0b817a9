"""The sequential test by which a version passes a level.

Each pair multiplies the evidence by (1 + points) / 2. For a bot that would score at most half of
the points, that factor averages at most 1, however its games depend on each other within a pair.
By Ville's inequality its evidence then ever reaches a bar B with a chance of at most 1 / B. The
bars of an entrant's attempts rise so that those chances add up to `LUCKY_PASS`.
"""

import math
from dataclasses import dataclass
from typing import Literal

Verdict = Literal["open", "passed", "failed", "void"]
"""A test is void if the level kept forfeiting."""

LUCKY_PASS = 0.05
"""The most that the chance of a pass can be, over all attempts, if none scores over a half."""
CLEAR_SCORE = 0.65
UNLUCKY_FAIL = 0.05
"""The most that the chance of failing is, for a version that would score `CLEAR_SCORE`."""
_FLOOR = 1 / 20
_FEW_FORFEITS = 10


@dataclass
class LevelTest:
    attempt: int
    """Counts from 1 for each entrant and level."""
    pairs: int = 0
    points: float = 0
    evidence: float = 1
    verdict: Verdict = "open"
    forfeited: int = 0
    """The pairs that do not count, because the level forfeited a game."""

    @property
    def bar(self) -> float:
        return self.attempt * (self.attempt + 1) / LUCKY_PASS

    @property
    def most_pairs(self) -> int:
        """A higher bar gets more pairs, so that a late attempt fails by chance no more often."""
        return round(60 + 20 * math.log(self.bar))

    def add(self, points: float, is_repeat: bool = False, level_forfeited: bool = False) -> None:
        """One pair, with 0 to 2 points. A pair that repeats an earlier one is no evidence."""
        if self.verdict != "open":
            return
        if level_forfeited:
            self.forfeited += 1
            self.verdict = "void" if self.forfeited >= max(_FEW_FORFEITS, self.pairs) else "open"
            return
        self.pairs += 1
        self.points += points
        self.evidence *= 1 if is_repeat else (1 + points) / 2
        if self.evidence >= self.bar:
            self.verdict = "passed"
        elif self.evidence <= _FLOOR or self.pairs >= self.most_pairs:
            self.verdict = "failed"

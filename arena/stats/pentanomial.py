"""A match's pairs, counted by the new bot's points: its Elo, and the sequential test.

The formulas are those of Fishtest's generalized SPRT, by Michel Van den Bergh.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from arena.stats import Z95

SCORES = (0.0, 0.25, 0.5, 0.75, 1.0)
"""The score of a pair in which the new bot took 0, 1/2, 1, 3/2 or 2 points."""
MODELS = ("logistic", "normalized")
MAX_BOUND = {"logistic": 1000, "normalized": 200}
"""The largest bound in each model. Past 200, the normalized model finds no distribution."""

FEW_PAIRS = 30
MAX_ELO = 1199.8
"""A score is held between 0.1% and 99.9%, so an Elo past this is the end of the scale."""

_NORMALIZED = math.sqrt(2) * math.log(10) / 800

Verdict = Literal["pass", "fail", "inconclusive"]


class Strength(NamedTuple):
    elo: float
    elo_low: float
    elo_high: float
    los: float
    """The likelihood of superiority."""


def strength(counts: Sequence[float]) -> Strength:
    pairs, shares = _shares(_cautious(counts))
    mean, variance = _moments(shares)
    error = math.sqrt(variance / pairs)
    los = (1 + math.erf((mean - 0.5) / error / math.sqrt(2))) / 2
    scored, _ = _moments(_shares(counts)[1])
    return Strength(_elo(scored), _elo(mean - Z95 * error), _elo(mean + Z95 * error), los)


def scatter(counts: Sequence[float]) -> float | None:
    """The pairs' variance, as a share of that of decisive games with the same mean score.

    None if the pairs are too few or too lopsided to tell.
    """
    if sum(counts) < FEW_PAIRS:
        return None
    mean, variance = _moments(_shares(_cautious(counts))[1])
    decisive = mean * (1 - mean) / 2
    return variance / decisive if sum(counts) * 8 * decisive >= FEW_PAIRS / 2 else None


def _cautious(counts: Sequence[float]) -> list[float]:
    """Adds up to one lost pair and one won pair, since few or alike pairs hide the variance."""
    unlike = sum(counts) - max(counts)
    added = max(0, 1 - unlike / FEW_PAIRS)
    return [counts[0] + added, *counts[1:4], counts[4] + added]


@dataclass(frozen=True)
class Sprt:
    """A test of "the gap is elo0" against "the gap is elo1". Raises ValueError."""

    elo0: float
    elo1: float
    alpha: float = 0.05
    """The chance of a pass when the gap is elo0."""
    beta: float = 0.05
    """The chance of a fail when the gap is elo1."""
    model: str = "logistic"

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise ValueError(f"the model must be {' or '.join(MODELS)}, not {self.model!r}")
        most = MAX_BOUND[self.model]
        if not -most <= self.elo0 <= self.elo1 - 0.01 <= self.elo1 <= most:
            raise ValueError(f"elo0 must be below elo1, and both between -{most} and {most}")
        if not (1e-9 <= self.alpha < 0.5 and 1e-9 <= self.beta < 0.5):
            raise ValueError("alpha and beta must be above 0 and below 0.5")

    @property
    def bounds(self) -> tuple[float, float]:
        return self.lower, self.upper

    @property
    def lower(self) -> float:
        """The LLR below which the test fails."""
        return math.log(self.beta / (1 - self.alpha))

    @property
    def upper(self) -> float:
        """The LLR above which it passes."""
        return math.log((1 - self.beta) / self.alpha)

    def llr(self, counts: Sequence[float]) -> float:
        pairs, shares = _shares(counts)
        null, other = (self._likeliest(shares, elo) for elo in (self.elo0, self.elo1))
        return pairs * sum(p * math.log(b / a) for p, a, b in zip(shares, null, other, strict=True))

    def verdict(self, llr: float) -> Verdict:
        lower, upper = self.bounds
        return "fail" if llr < lower else "pass" if llr > upper else "inconclusive"

    def expected_games(self, elo: float, variance: float) -> int:
        """The mean length of a whole test if the gap is `elo`, with the LLR as Brownian motion."""
        low, high, true = (self.score(each, variance) for each in (self.elo0, self.elo1, elo))
        lower, upper = self.bounds
        spread = (high - low) ** 2 / variance
        lean = (2 * true - low - high) / (high - low)  # -1 at elo0, 1 at elo1
        if abs(lean) < 1e-6:
            return 2 * math.ceil(-lower * upper / spread)
        passes = math.expm1(-lean * lower) / (math.exp(-lean * lower) - math.exp(-lean * upper))
        return 2 * math.ceil((passes * upper + (1 - passes) * lower) / (lean * spread / 2))

    def score(self, elo: float, variance: float) -> float:
        """The expected score at this Elo, given the variance of a pair's score."""
        if self.model == "logistic":
            return 1 / (1 + math.pow(10, -elo / 400))
        return 0.5 + elo * _NORMALIZED * math.sqrt(variance)

    def _likeliest(self, shares: Sequence[float], elo: float) -> list[float]:
        """The distribution of pairs that has this Elo and best fits the games."""
        if self.model == "logistic":
            return _tilt(shares, [score - self.score(elo, 0) for score in SCORES])
        fitted = [0.2] * 5
        for _ in range(10):
            mean, variance = _moments(fitted)
            gap = self.score(elo, variance) - 0.5
            terms = [a - 0.5 - gap * (1 + (a - mean) ** 2 / variance) / 2 for a in SCORES]
            if not min(terms) < 0 < max(terms):
                break
            before, fitted = fitted, _tilt(shares, terms)
            if max(abs(a - b) for a, b in zip(before, fitted, strict=True)) < 1e-9:
                break
        return fitted


def _tilt(shares: Sequence[float], terms: Sequence[float]) -> list[float]:
    """The distribution nearest to `shares` under which the terms average 0."""
    low, high, x = -1 / max(terms), -1 / min(terms), 0.0
    weighted = list(zip(shares, terms, strict=True))
    for _ in range(200):  # Newton's method, kept within a bracket that closes on the root
        value = slope = 0.0
        for share, term in weighted:
            ratio = term / (1 + x * term)
            value += share * ratio
            slope += share * ratio * ratio
        low, high = (x, high) if value > 0 else (low, x)
        step = value / slope
        if abs(value) < 1e-13 or x + step == x:
            break
        x = x + step if low < x + step < high else (low + high) / 2
    return [share / (1 + x * term) for share, term in weighted]


def _shares(counts: Sequence[float]) -> tuple[float, list[float]]:
    padded = [count or 0.001 for count in counts]
    total = sum(padded)
    return total, [count / total for count in padded]


def _moments(shares: Sequence[float]) -> tuple[float, float]:
    mean = sum(p * a for p, a in zip(shares, SCORES, strict=True))
    return mean, sum(p * (a - mean) ** 2 for p, a in zip(shares, SCORES, strict=True))


def _elo(score: float) -> float:
    return -400 * math.log10(1 / min(max(score, 0.001), 0.999) - 1) + 0.0

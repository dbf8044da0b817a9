"""Whether the standings' intervals, likelihoods and places hold, in seeded simulated leagues.

`leagues` plays round robins. `matches` finds how often a match's interval holds.
"""

import argparse
import itertools
import random
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from operator import eq, gt
from statistics import median
from typing import NamedTuple

import numpy as np

from arena.stats.pentanomial import strength
from arena.stats.ratings import Fit, fit
from arena.stats.tally import Cluster


class League(NamedTuple):
    bots: int
    pairs: int
    spread: float
    """From the weakest bot to the strongest, in Elo."""
    draws: float = 0
    """The draw rate between equals."""
    decided: float = 0
    """The share of openings that one seat wins whoever sits in it."""


LEAGUES = {
    "equal bots": League(6, 20, 0),
    "no draws": League(6, 20, 300),
    "60% draws": League(6, 20, 300, draws=0.6),
    "95% draws": League(2, 20, 30, draws=0.95),
    "lopsided openings": League(2, 100, 100, decided=0.6),
    "draws and lopsided openings": League(2, 100, 100, draws=0.4, decided=0.4),
    "lopsided, six bots": League(6, 20, 100, decided=0.6),
    "two bots, 10 pairs": League(2, 10, 100),
    "four bots, 3 pairs": League(4, 3, 300),
    "twelve bots, 1 pair": League(12, 1, 400),
    "1,200 Elo from end to end": League(4, 10, 1200),
}


@dataclass
class Claims:
    """What many fits claimed, and how much of it was true. `claims[kind]` is the share."""

    made: Counter[str] = field(default_factory=Counter)
    held: Counter[str] = field(default_factory=Counter)

    def add(self, fitted: Fit, truth: Mapping[str, float]) -> None:
        for kind, held in _claims(fitted, truth):
            self.made[kind] += 1
            self.held[kind] += held

    def __getitem__(self, kind: str) -> float:
        return self.held[kind] / self.made[kind]

    def __str__(self) -> str:
        kinds = ("ratings", "gaps", "signs", "places", "leader")
        return "  ".join(f"{kind} {self[kind]:6.1%}" for kind in kinds)


def _claims(fitted: Fit, truth: Mapping[str, float]) -> Iterator[tuple[str, bool]]:
    rated, places = fitted.ratings, fitted.gaps.places()
    for name, elo in truth.items():
        yield "ratings", rated[name].low <= elo <= rated[name].high
        best, worst = places[name]
        above, level = (sum(test(other, elo) for other in truth.values()) for test in (gt, eq))
        yield "places", best <= above + level and above < worst
    for one, other in itertools.combinations(truth, 2):
        if gap := fitted.gaps.between(one, other):
            true = truth[one] - truth[other]
            yield "gaps", gap.gap_low <= true <= gap.gap_high
            # No likelihood of superiority of 95% or more for the weaker bot.
            yield "signs", (gap.los if true < 0 else 1 - gap.los) < 0.95
    # No bot but the strongest is called clearly the strongest.
    runner_up = sorted(truth.values())[-2]
    yield "leader", all(truth[name] > runner_up for name in truth if places[name][1] == 1)


def coverage(league: League, runs: int, seed: int = 1) -> Claims:
    rng, claims = random.Random(seed), Claims()
    truth = {
        f"bot{i:02}": league.spread * (i / (league.bots - 1) - 0.5) for i in range(league.bots)
    }
    for _ in range(runs):
        clusters = Counter(
            _pair(a, b, truth[a] - truth[b], league, rng)
            for a, b in itertools.combinations(truth, 2)
            for _ in range(league.pairs)
        )
        claims.add(fit(clusters), truth)
    return claims


def match_coverage(pairs: int, runs: int, seed: int = 1) -> list[float]:
    """For each mix of a gap, a draw rate and a share of openings that one seat wins."""
    rng, shares = np.random.default_rng(seed), []
    mixes = itertools.product((0, 30, 100, 200, 400), (0, 0.3, 0.6, 0.95), (0, 0.6, 0.9))
    for elo, draws, decided in mixes:
        loss, draw, win = _chances(elo, draws, decided)
        if win + draw > 1:  # so wide a gap cannot be had from so few open games
            continue
        chances = (1 - decided) * np.convolve((loss, draw, win), (loss, draw, win))
        chances[2] += decided
        matches = Counter(map(tuple, rng.multinomial(pairs, chances, runs).tolist()))
        found = ((strength(counts), times) for counts, times in matches.items())
        shares.append(sum(n for each, n in found if each.elo_low <= elo <= each.elo_high) / runs)
    return shares


def _pair(a: str, b: str, gap: float, league: League, rng: random.Random) -> Cluster:
    """Each game's expected score is exactly the model's, with 30 Elo for the first move."""
    if rng.random() < league.decided:
        points = float(rng.random() < 0.5)
        return Cluster(a, b, points, 1 - points)
    first, second = (points_of(gap + lead, rng, league.draws, league.decided) for lead in (30, -30))
    return Cluster(a, b, first, second)


def points_of(elo: float, rng: random.Random, draws: float, decided: float = 0) -> float:
    """One game's points for a bot that is `elo` ahead, from an opening that is not `decided`."""
    _, draw, win = _chances(elo, draws, decided)
    roll = rng.random()
    return 0.5 if roll < draw else float(roll < draw + win)


def _chances(elo: float, draws: float, decided: float) -> tuple[float, float, float]:
    """Of a loss, a draw and a win."""
    overall = 1 / (1 + 10 ** (-elo / 400))
    expected = (overall - decided / 2) / (1 - decided)
    draw = draws * 2 * max(0, min(expected, 1 - expected))
    return 1 - expected - draw / 2, draw, expected - draw / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("leagues", "matches"), nargs="?", default="leagues")
    parser.add_argument("--runs", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=5000, help="tune on lower ones")
    given = parser.parse_args()
    if given.what == "matches":
        for pairs in (2, 5, 10, 30, 100, 1000):
            shares = match_coverage(pairs, given.runs, given.seed)
            print(f"{pairs:5} pairs: median {median(shares):.1%}, least {min(shares):.1%}")
        return
    for name, league in LEAGUES.items():
        claims = coverage(league, given.runs, given.seed)
        print(f"{name:28} {league.bots:2} bots {league.pairs:3} pairs  {claims}", flush=True)


if __name__ == "__main__":
    main()

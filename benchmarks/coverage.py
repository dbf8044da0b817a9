"""How often the 95% rating intervals hold the true rating, in seeded simulated leagues."""

import argparse
import itertools
import random
from collections import Counter
from typing import NamedTuple

from arena.stats.ratings import fit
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


def coverage(league: League, runs: int, seed: int = 1) -> float:
    rng = random.Random(seed)
    truth = {
        f"bot{i:02}": league.spread * (i / (league.bots - 1) - 0.5) for i in range(league.bots)
    }
    hits = 0
    for _ in range(runs):
        clusters = Counter(
            _pair(a, b, truth[a] - truth[b], league, rng)
            for a, b in itertools.combinations(truth, 2)
            for _ in range(league.pairs)
        )
        ratings = fit(clusters).ratings
        hits += sum(ratings[name].low <= elo <= ratings[name].high for name, elo in truth.items())
    return hits / (runs * league.bots)


def _pair(a: str, b: str, gap: float, league: League, rng: random.Random) -> Cluster:
    """Each game's expected score is exactly the model's, with 30 Elo for the first move."""
    if rng.random() < league.decided:
        points = float(rng.random() < 0.5)
        return Cluster(a, b, points, 1 - points)
    first, second = (points_of(gap + lead, rng, league.draws, league.decided) for lead in (30, -30))
    return Cluster(a, b, first, second)


def points_of(elo: float, rng: random.Random, draws: float, decided: float = 0) -> float:
    """One game's points for a bot that is `elo` ahead, from an opening that is not `decided`."""
    overall = 1 / (1 + 10 ** (-elo / 400))
    expected = (overall - decided / 2) / (1 - decided)
    draw = draws * 2 * min(expected, 1 - expected)
    roll = rng.random()
    return 0.5 if roll < draw else float(roll < draw / 2 + expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = parser.parse_args().runs
    for name, league in LEAGUES.items():
        print(
            f"{name:30} {league.bots:2} bots {league.pairs:3} pairs  {coverage(league, runs):.1%}"
        )


if __name__ == "__main__":
    main()

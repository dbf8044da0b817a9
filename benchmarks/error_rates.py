"""How often the sequential test is wrong, and how long it takes, in seeded simulated matches."""

import argparse
import random
import statistics
from typing import NamedTuple

from arena.stats.match import forecast
from arena.stats.pentanomial import Sprt


class Trials(NamedTuple):
    passed: float
    """The share of the tests."""
    mean_games: float
    twice_the_mean: float
    """The share that took longer than that."""


def trials(sprt: Sprt, elo: float, draws: float, count: int, seed: int = 1) -> Trials:
    """`elo` is the true gap on the test's own scale."""
    rng, passes, lengths = random.Random(seed), 0, []
    score = 0.5
    for _ in range(50):  # the normalized scale depends on the variance, and that on the score
        score = sprt.score(elo, (score - draws / 4 - score**2) / 2)
    weights = (1 - score - draws / 2, draws, score - draws / 2)
    for _ in range(count):
        counts, verdict = [0] * 5, "inconclusive"
        while verdict == "inconclusive":
            counts[sum(rng.choices((0, 1, 2), weights, k=2))] += 1
            verdict = sprt.verdict(sprt.llr(counts))
        passes += verdict == "pass"
        lengths.append(2 * sum(counts))
    mean = statistics.mean(lengths)
    return Trials(passes / count, mean, sum(games > 2 * mean for games in lengths) / count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=2000, help="at each hypothesis")
    count = parser.parse_args().tests
    for sprt in (Sprt(0, 50), Sprt(0, 25), Sprt(0, 50, model="normalized")):
        for draws in (0, 0.6):
            null = trials(sprt, sprt.elo0, draws, count)
            other = trials(sprt, sprt.elo1, draws, count, seed=2)
            print(
                f"{sprt.model:10} {sprt.elo0},{sprt.elo1}  draws {draws:4.0%}  "
                f"wrong pass {null.passed:.1%}  wrong fail {1 - other.passed:.1%}  "
                f"games {null.mean_games:.0f} (forecast {forecast(sprt, [], draws)['elo0']}, "
                f"over twice the mean {null.twice_the_mean:.0%})",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""The Elo that a tuning leaves on the table, in seeded simulations, beside Fishtest's custom."""

import argparse
import random
import statistics
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from arena.stats.spsa import Tuned, Tuner

CUSTOM = (10.0, 0.002)
"""The `c_end` and `r_end` that Fishtest's users would give a parameter from 0 to 200."""


class Landscape(NamedTuple):
    """Every parameter runs from 0 to 200. Any beyond those with a `best` are idle."""

    start: Sequence[float]
    best: Sequence[float] = (100,) * 4
    cost: float = 0.01
    """The Elo lost for each squared unit from the best."""
    overshoot: float = 1
    """How many times as steep the far side of the best is."""
    draws: float = 0
    at_once: int = 2
    """Pairs in play."""

    def loss(self, values: Sequence[float]) -> float:
        return sum(
            self.cost * (x - best) ** 2 * (self.overshoot if (x - best) * (start - best) < 0 else 1)
            for x, best, start in zip(values, self.best, self.start, strict=False)
        )


_OFF = (50, 150, 50, 150)
LANDSCAPES = {
    "four parameters, 100 Elo off": Landscape(_OFF),
    "the same, half as far": Landscape((75, 125, 75, 125), cost=0.04),
    "the same, twice as far": Landscape((40, 160, 40, 160), (140, 60, 140, 60), cost=0.0025),
    "five times as steep past the best": Landscape(_OFF, overshoot=5),
    "the best 5 or 10 from a bound": Landscape((140, 60, 145, 55), (190, 10, 195, 5)),
    "60% draws": Landscape(_OFF, draws=0.6),
    "ten idle parameters more": Landscape((*_OFF, *[100] * 10)),
    "100 pairs at once": Landscape(_OFF, at_once=100),
    "ten weak ones, already right": Landscape((70,) * 10, (70,) * 10, cost=0.0008),
}


def simulate(land: Landscape, pairs: int, seed: int, gains: Sequence[float] = ()) -> Tuner:
    c_end, r_end = gains or (None, None)
    tuned = [Tuned(str(n), x, 0, 200, False, c_end, r_end) for n, x in enumerate(land.start)]
    tuner, rng, playing = Tuner(tuned, pairs, seed), random.Random(seed), deque[tuple[int, int]]()
    for number in range(1, pairs + 1):
        plus, minus = (land.loss(side.tolist()) for side in tuner.sides(number))
        score = 1 / (1 + 10 ** ((plus - minus) / 400))
        draws = land.draws * 4 * score * (1 - score)
        games = rng.choices((1, 0, -1), (score - draws / 2, draws, 1 - score - draws / 2), k=2)
        playing.append((number, sum(games)))
        if len(playing) == land.at_once:
            tuner.add(*playing.popleft())
    for each in playing:
        tuner.add(*each)
    return tuner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="for each figure")
    seeds = range(parser.parse_args().runs)
    for pairs in (2000, 10_000):
        for name, land in LANDSCAPES.items():
            ours = [simulate(land, pairs, seed) for seed in seeds]
            theirs = [simulate(land, pairs, seed, CUSTOM) for seed in seeds[:10]]
            line = f"{pairs:6,} pairs  {name:34}"
            for label, tuners in (("ours", ours), ("custom", theirs)):
                losses = [land.loss(each.values.tolist()) for each in tuners]
                error = statistics.stdev(losses) / len(losses) ** 0.5
                line += f"  {label} {statistics.mean(losses):5.1f} ± {error:.1f}"
            seen = [[each.effect_seen for each in tuner.result().parameters] for tuner in ours]
            real = len(land.best)
            for label, part in (("real", slice(real)), ("idle", slice(real, None))):
                if found := [each for run in seen for each in run[part]]:
                    line += f"  effect seen in {statistics.mean(found):.0%} of the {label}"
            print(line, flush=True)


if __name__ == "__main__":
    main()

"""The error rates and the length of a level's test, worked out exactly from the test itself."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from arena.stats.level_test import LevelTest

_NEGLIGIBLE = 1e-12


class Outcome(NamedTuple):
    passes: float
    pairs: float
    """How many it takes on average."""


def pair_odds(score: float) -> dict[float, float]:
    """The chance of each number of points in a pair of independent games without draws."""
    return {0: (1 - score) ** 2, 1: 2 * score * (1 - score), 2: score**2}


def outcome_of(attempt: int, odds: Mapping[float, float]) -> Outcome:
    """Follows every course of the test. Courses with the same evidence are joined."""
    passes = pairs = 0.0
    courses = [(LevelTest(attempt), 1.0)]
    while courses:
        tests, chances = {}, defaultdict[str, float](float)
        for (test, chance), (points, share) in product(courses, odds.items()):
            if (reached := chance * share) < _NEGLIGIBLE:
                continue
            (after := replace(test)).add(points)
            pairs += reached
            passes += reached * (after.verdict == "passed")
            if after.verdict == "open":
                tests[key := f"{after.evidence:e}"] = after
                chances[key] += reached
        courses = [(tests[key], chances[key]) for key in tests]
    return Outcome(passes, pairs)


def main() -> None:
    print("score | chance of passing and mean pairs, at attempts 1, 10 and 100")
    for score in (0, 0.4, 0.5, 0.55, 0.6, 0.65, 0.75, 1):
        outcomes = [outcome_of(attempt, pair_odds(score)) for attempt in (1, 10, 100)]
        print(f"{score:5.0%} |", *(f"{e.passes:8.3%} {e.pairs:4.0f} |" for e in outcomes))
    ten = sum(outcome_of(attempt, pair_odds(0.5)).passes for attempt in range(1, 11))
    print(f"Ten uploads of an equal bot pass with a chance of at most {ten:.1%}.")


if __name__ == "__main__":
    main()

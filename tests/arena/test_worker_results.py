"""A match's results by worker, and the test of whether a worker differs."""

import random
from math import comb

import pytest

from arena.model.record import Result
from arena.stats.workers import CHANCE, WorkerTally, differs


def test_pairs_and_losses_on_time_are_counted_for_their_worker():
    tally = WorkerTally("new")
    games = [
        ("a", "first", "rules", "second", "time"),
        ("a", "draw", "rules", "second", "rules"),
        ("a", "first", "rules", "first", "rules"),
        ("b", "second", "time", "draw", "time"),
    ]
    for number, (worker, *ends) in enumerate(games):
        tally.add(Result(f"{number}a", str(number), "new", "base", *ends[:2]), worker)
        tally.add(Result(f"{number}b", str(number), "base", "new", *ends[2:]), worker)
    assert tally.results() == [("a", 2, 1, 0, 1, False), ("b", 0, 0, 1, 2, False)]


@pytest.mark.parametrize("lost", range(1, 8))
def test_a_worker_that_loses_every_pair_is_flagged_as_soon_as_that_is_unlikely(lost):
    chance = comb(100 + lost, lost) / comb(500 + lost, lost)
    assert differs([0, 0, lost], [200, 200, 100 + lost]) == (chance < CHANCE / 6)


def test_workers_that_are_alike_are_seldom_flagged_and_a_biased_one_is():
    rng = random.Random(1)

    def counts(pairs, odds=(0.25, 0.52, 0.23)):
        drawn = rng.choices(range(3), odds, k=pairs)
        return [drawn.count(kind) for kind in range(3)]

    def is_flagged(own):
        return differs(own, [*map(sum, zip(own, counts(400), strict=True))])

    assert sum(is_flagged(counts(rng.choice([5, 40, 300]))) for _ in range(3000)) <= 3000 * CHANCE
    assert sum(is_flagged(counts(400, (0.1, 0.5, 0.4))) for _ in range(20)) == 20

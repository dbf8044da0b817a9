"""A ladder against a round robin, in seeded simulated leagues.

`accuracy` finds the share of a round robin's games with which the ladder ranks as well, and how
often its intervals hold the true rating. `rounds` checks the standings' claims in Swiss and
knockout events, which also pair by results. `start` counts the first games of a bot that loses them
all. `cost` times the ladder's choice of a game, and the fits.
"""

import argparse
import random
import time
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import combinations, islice, product
from statistics import fmean, quantiles
from typing import NamedTuple

from arena.formats import schedule_for
from arena.formats.plan import Plan
from arena.formats.schedule import Request
from arena.model.job import Job
from arena.model.record import Result
from arena.stats import DEFAULT_PRIOR, Prior
from arena.stats.ratings import fit
from arena.stats.tally import Tally
from benchmarks.coverage import Claims, points_of

AT_ONCE = 4
"""Games in play, whose results the ladder does not have when it chooses."""
SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0, 1.2)
"""Of the round robin's games: the points at which the ladder is judged."""


class Field(NamedTuple):
    deviation: float
    """Of the normal distribution that the strengths are drawn from, in Elo."""
    pairs: int
    """Of the round robin."""
    draws: float = 0
    """The draw rate between equals."""
    bots: int = 30
    split: float = 0
    """How far the first half of the bots is above the second, in Elo."""

    def strengths(self, rng: random.Random) -> dict[str, float]:
        drawn = [
            rng.gauss(self.split * (number < self.bots / 2), self.deviation)
            for number in range(self.bots)
        ]
        return {f"bot{number}": elo - fmean(drawn) for number, elo in enumerate(drawn)}


FIELDS = [
    *(Field(deviation, 10) for deviation in (400, 300, 200, 100)),
    *(Field(deviation, 2) for deviation in (600, 400, 300, 200, 50)),
    Field(300, 2, draws=0.6),
]


class Score(NamedTuple):
    misordered: float
    """The share of all two bots that the standings put in the wrong order."""
    covered: float
    """The share of the intervals that hold the true rating."""


class Trial(NamedTuple):
    round_robin: Score
    ladder: dict[float, Score]
    """By share of the round robin's games."""


def trial(field: Field, seed: int, shares: tuple[float, ...] = SHARES) -> Trial:
    rng = random.Random(seed)
    truth = field.strengths(rng)
    everyone = Tally(truth, simulate("round-robin", truth, field, rng))
    results, tally, scores = simulate("ladder", truth, field, rng), Tally(truth), {}
    for share in shares:
        for result in islice(results, round(share * everyone.games) - tally.games):
            tally.add(result)
        scores[share] = _score(tally, truth, "field")
    return Trial(_score(everyone, truth, DEFAULT_PRIOR), scores)


def simulate(
    format: str, truth: Mapping[str, float], field: Field, rng: random.Random, seed: int = 1
) -> Iterator[Result]:
    """An event's results, as they finish."""
    schedule, out = schedule_for(Plan(format, seed, list(truth), field.pairs)), deque[Job]()
    while not schedule.done:
        while len(out) < AT_ONCE and (job := schedule.take(Request(truth))):
            out.append(job)
        schedule.add(result := _play(out.popleft(), truth, field, rng))
        yield result


def share_needed(trials: list[Trial]) -> float:
    """Where the ladder's mean error falls to the round robin's, or the last share if it is not."""
    goal = fmean(each.round_robin.misordered for each in trials)
    before, higher = 0.0, 0.5
    for share in trials[0].ladder:
        error = fmean(each.ladder[share].misordered for each in trials)
        if error <= goal:
            return before + (share - before) * (higher - goal) / (higher - error)
        before, higher = share, error
    return before


def _play(job: Job, truth: Mapping[str, float], field: Field, rng: random.Random) -> Result:
    points = points_of(truth[job.first] - truth[job.second] + 30, rng, field.draws)
    return Result(
        job.id, job.pair, *job.names, ("second", "draw", "first")[int(2 * points)], "rules"
    )


def _score(tally: Tally, truth: Mapping[str, float], prior: Prior) -> Score:
    rated = fit(tally.clusters(), prior).ratings
    return Score(
        fmean(
            (rated[a].elo - rated[b].elo) * (truth[a] - truth[b]) <= 0
            for a, b in combinations(truth, 2)
        ),
        fmean(rated[name].low <= elo <= rated[name].high for name, elo in truth.items()),
    )


def accuracy(runs: int, first_seed: int) -> None:
    print("deviation pairs draws runs | misordered: round robin, ladder at 60% | share | covered")
    for field in FIELDS:
        count = runs * 2 // field.pairs
        trials = [trial(field, first_seed + number) for number in range(count)]
        rng = random.Random(0)
        resampled = (share_needed(rng.choices(trials, k=count)) for _ in range(1000))
        low, *_, high = quantiles(resampled, n=40)
        covered = (
            fmean(each.ladder[share].covered for each in trials) for share in (0.1, 0.6, 1.2)
        )
        print(
            f"{field.deviation:9} {field.pairs:5} {field.draws:5.0%} {count:4} |",
            f"{fmean(each.round_robin.misordered for each in trials):.2%}",
            f"{fmean(each.ladder[0.6].misordered for each in trials):.2%} |",
            f"{share_needed(trials):.0%} ({low:.0%} to {high:.0%}) |",
            f"round robin {fmean(each.round_robin.covered for each in trials):.1%},",
            "ladder at 10, 60 and 120%:",
            *(f"{each:.1%}" for each in covered),
            flush=True,
        )


def claims_of(format: str, field: Field, seeds: range, games: int | None = None) -> Claims:
    """Of events that are played to their end, or for so many games."""
    claims = Claims()
    for seed in seeds:
        truth = field.strengths(rng := random.Random(seed))
        tally = Tally(truth, islice(simulate(format, truth, field, rng, seed), games))
        claims.add(fit(tally.clusters(), "field"), truth)
    return claims


def in_rounds(runs: int, first_seed: int, split: float) -> None:
    sizes, deviations = ((30, 1), (30, 10), (8, 2)), (50,) if split else (50, 200, 400)
    for name, (bots, pairs), deviation in product(("swiss", "knockout"), sizes, deviations):
        seeds = range(first_seed, first_seed + runs * (30 // bots))
        claims = claims_of(name, Field(deviation, pairs, bots=bots, split=split), seeds)
        print(f"{name:8} {bots:2} bots {pairs:2} pairs {deviation:3} Elo  {claims}", flush=True)


def share_of_the_hopeless(field: Field, games: int, seeds: range) -> float:
    """How many of the first games go to a bot that loses them all, as a multiple of its share."""
    counts = []
    for seed in seeds:
        hopeless, rng = f"bot{seed % field.bots}", random.Random(seed)
        truth = field.strengths(rng) | {hopeless: -3000}
        results = islice(simulate("ladder", truth, field, rng), games)
        counts.append(sum(hopeless in (each.first, each.second) for each in results))
    return fmean(counts) / (2 * games / field.bots)


def first_pairings(first_seed: int) -> None:
    print("bots deviation | the hopeless bot's share after 8, 20 and 80 games for each bot")
    for bots, deviation in product((6, 20, 60), (100, 300)):
        field, seeds = Field(deviation, 1, bots=bots), range(first_seed, first_seed + 10)
        shares = (share_of_the_hopeless(field, bots * each, seeds) for each in (4, 10, 40))
        print(f"{bots:4} {deviation:9} |", *(f"{each:.2f}" for each in shares), flush=True)


def cost() -> None:
    for bots in (30, 100, 500, 1000):
        rng, field = random.Random(1), Field(400, 1, bots=bots)
        results = simulate("ladder", field.strengths(rng), field, rng)
        played = list[Result]()
        for stage in ("first", "next"):
            started = time.process_time()
            played += islice(results, 2000)
            each = (time.process_time() - started) / 2
            print(f"{bots:5} bots, {stage} 2,000 games: {each:.2f} ms of CPU a game", flush=True)
        clusters = Tally(results=played).clusters()
        priors: tuple[Prior, ...] = (DEFAULT_PRIOR, "field")
        for prior in priors:
            started = time.process_time()
            fit(clusters, prior)
            print(
                f"{bots:5} bots, one fit with prior {prior}: {time.process_time() - started:.2f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("accuracy", "rounds", "start", "cost"))
    parser.add_argument("--runs", type=int, default=150, help="at 2 pairs; a fifth as many at 10")
    parser.add_argument("--seed", type=int, default=5000, help="the first; tune on lower ones")
    parser.add_argument("--split", type=float, default=0, help="Elo between a field's two halves")
    given = parser.parse_args()
    if given.what == "cost":
        cost()
    elif given.what == "start":
        first_pairings(given.seed)
    elif given.what == "rounds":
        in_rounds(given.runs, given.seed, given.split)
    else:
        accuracy(given.runs, given.seed)


if __name__ == "__main__":
    main()

"""How fair the clocks are. A move's overcharge is its time by the referee, less its bot's own."""

import json
import os
from collections.abc import Callable
from functools import partial
from itertools import islice
from math import ceil
from statistics import median, quantiles

from arena.model.record import LoggedGame
from benchmarks.launching import event, module, started
from benchmarks.rounds import Settings, alternate, judge, table
from referee.core.clock import TimeControl

CLOCKS = ("0.5+0.005", "0.2+0.002", "0.1+0.001", "0.05+0.0005", "0.02+0.0002")
FAIR_PERCENT = 10
"""The most of the bots' time that overcharge may take, on a clock that is refereed fairly."""


def overcharge(settings: Settings) -> list[bool]:
    """Bots that think for 5 ms, on 19x19 Quadrex."""
    bot, games = module("thinking_bot", "ms", 5), 2 * ceil(settings.seconds / 3)

    def refereed(transport: str) -> list[float]:
        with event(bot, transport, games) as run:
            return _overcharges(run.play())

    def echoed() -> list[float]:
        with started(module("echo", *bot)) as process:
            assert process.stdout
            lines = islice(process.stdout, games)
            return [move for line in lines for move in json.loads(line)]

    rows: dict[str, Callable[[], list[float]]] = {
        "echo": echoed,
        "grpc": partial(refereed, "grpc"),
        "pipe": partial(refereed, "pipe"),
    }
    # A round has too few moves for a 99th percentile, so the rounds are pooled.
    moves = {
        name: [move for each in rounds for move in each]
        for name, rounds in alternate(settings.rounds, rows).items()
    }
    p99 = {name: quantiles(each, n=100)[98] for name, each in moves.items()}
    table(
        ["  moves", "median ms", "99th percentile ms"],
        {name: [(len(each), median(each), p99[name])] for name, each in moves.items()},
    )
    excess = p99["grpc"] - p99["echo"]
    return [judge("ms of overcharge beyond the echo's, 99th percentile", [excess], "at most", 1)]


def fast_clock(settings: Settings) -> list[bool]:
    """9x9 Quadrex at 0.2+0.002 over gRPC, a game on each core."""
    games = settings.games(2000)
    losses, _ = _trial("0.2+0.002", "grpc", games)
    return [judge(f"losses on time in {games:,} games", [losses], "at most", 0)]


def shortest_clock(settings: Settings) -> list[bool]:
    """Ever shorter clocks on 9x9 Quadrex, a game on each core, until one is not fair."""
    for transport in ("grpc", "pipe"):
        shortest = "none of these"
        for clock in CLOCKS:
            losses, percent = _trial(clock, transport, settings.games(200))
            if losses or percent > FAIR_PERCENT:
                break
            shortest = clock
        print(f"The shortest fair clock over {transport}: {shortest}")
    return []


def _trial(clock: str, transport: str, count: int) -> tuple[int, float]:
    """The losses on time, and the percentage of the bots' time that went in overcharge."""
    bot, cores = module("thinking_bot", "clock"), len(os.sched_getaffinity(0))
    with event(bot, transport, count, size=9, clock=clock, concurrency=cores) as run:
        games = run.play()
    if faults := [game["detail"] for game in games if game["reason"] not in ("rules", "time")]:
        raise SystemExit(f"a game was not played out: {faults[0]}")
    control, moves = TimeControl.parse(clock), [move for game in games for move in game["moves"]]
    given_ms = (2 * len(games) * control.base + len(moves) * control.increment) / 1000
    used = 100 * sum(move["elapsed_ms"] for move in moves) / given_ms
    percent = 100 * sum(_overcharges(games)) / given_ms
    losses = sum(game["reason"] == "time" for game in games)
    print(
        f"{transport} at {clock}: {losses} of {len(games):,} games lost on time; "
        f"{used:.0f}% of the time used, {percent:.1f}% in overcharge",
        flush=True,
    )
    return losses, percent


def _overcharges(games: list[LoggedGame]) -> list[float]:
    """Stalls count here, though no bot pays for them, since the echo cannot leave them out."""
    return [
        move["elapsed_ms"] + move.get("stall_ms", 0) - move["score"]
        for game in games
        for move in game["moves"]
    ]

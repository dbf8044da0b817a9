"""What a game costs in a long event, and how many workers a coordinator can feed."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import pairwise
from math import nan
from statistics import mean, median
from typing import NamedTuple

from benchmarks.contenders import GAME_LINE, PLENTY
from benchmarks.launching import cpu_seconds, event, module, pinned, started
from benchmarks.rounds import Settings, judge, ratios, table
from referee.processes import tree

_FEW = 20
"""The games of an event that is little but its start and its end."""
_WORKERS = 2
_CREW = 100


class Total(NamedTuple):
    cpu: float
    """Seconds, of every process."""
    coordinator_mib: float
    worker_mib: float
    """Both are NaN for an event that was over before they could be read."""


def long_event(settings: Settings) -> list[bool]:
    """Random 5x5 Quadrex over pipe: a long event on one core, and short ones on another."""
    short, long = settings.games(10_000) + _FEW, settings.games(100_000) + _FEW
    fixed = _whole_event(_FEW, 0).cpu
    with ThreadPoolExecutor() as pool:
        running = pool.submit(_whole_event, long, 1)
        shorts = [_whole_event(short, 0)]
        while not running.done():
            shorts.append(_whole_event(short, 0))
    rows = {
        f"{games - _FEW:,} games": [
            [1000 * mean(total.cpu - fixed for total in totals) / (games - _FEW), *totals[0][1:]]
        ]
        for games, totals in ((short, shorts), (long, [running.result()]))
    }
    table(["CPU ms/game", "coordinator's peak MiB", "worker's peak MiB"], rows)
    (before,), (after,) = rows.values()
    cost, *peaks = ratios(after, before)
    return [
        judge("CPU a game, long over short", [cost], "at most", 1.1),
        judge("peak memory, long over short, the worse process", [max(peaks)], "at most", 1.2),
    ]


def coordinator(settings: Settings) -> list[bool]:
    """Quadrex on two workers between bots that answer at once, which asks the most of it."""
    rows = {
        f"{size}x{size}, {transport}, {'Dask' if cluster else 'local'}": [
            _feeding(settings.rounds * settings.seconds, size, transport, cluster)
        ]
        for cluster in (False, True)
        for size, transport in ((5, "pipe"), (19, "pipe"), (19, "grpc"))
    }
    table(["coordinator CPU ms/game", "a worker's ms/game", "workers fed"], rows)
    return []


def crew(settings: Settings) -> list[bool]:
    """100 workers that replay 19x19 Quadrex, each game for as long as it took over pipe."""
    with event(module("instant_bot"), "pipe", settings.games(200)) as real, pinned():
        starts = [datetime.fromisoformat(game["started_at"]) for game in real.play()]
        seconds = median((later - one).total_seconds() for one, later in pairwise(starts))
        games = (real.out / "games.jsonl").read_bytes()
    rounds = [_replaying(games, seconds, settings.seconds) for _ in range(settings.rounds)]
    table(["a game's ms", "coordinator CPU ms/game", "workers busy"], {f"{_CREW} workers": rounds})
    return []


def _replaying(games: bytes, each: float, seconds: float) -> list[float]:
    with event(["unused"], "pipe", PLENTY) as run:
        (prepared := run.out.with_name("prepared.jsonl")).write_bytes(games)
        command = module("replay_crew", run.file, run.out, prepared, _CREW, each)
        with started(command) as process:
            assert process.stdout
            lines = (line for line in process.stdout if line.startswith(GAME_LINE))
            _count(lines, 0)
            _count(lines, seconds / 4)
            began, before = time.perf_counter(), cpu_seconds(process.pid)
            count = _count(lines, seconds)
            wall, cpu = time.perf_counter() - began, cpu_seconds(process.pid) - before
    return [1000 * each, 1000 * cpu / count, each * count / wall]


def _whole_event(games: int, core: int) -> Total:
    """Its games differ, since the coordinator remembers each new pair."""
    with (
        pinned(core),
        event(["sample:random"], "pipe", games, size=5) as run,
        started(run.command) as process,
    ):
        assert process.stdout
        # Not ru_maxrss, which is never below the peak of the process that started it.
        peaks = [0.0, 0.0]
        for number, line in enumerate(process.stdout):
            if number % 500 == 5 or not line.startswith(GAME_LINE):
                for place, pid in enumerate([process.pid, *tree.descendants(process.pid)[:1]]):
                    peaks[place] = max(peaks[place], tree.memory_bounds_kb([pid])[0] / 1024)
        _, status, usage = os.wait4(process.pid, 0)
        if status or any(game["reason"] != "rules" for game in run.games()):
            raise SystemExit(f"the event of {games:,} games was not played out")
    return Total(usage.ru_utime + usage.ru_stime, *(peak or nan for peak in peaks))


def _feeding(seconds: float, size: int, transport: str, cluster: bool) -> list[float]:
    bot = module("instant_bot")
    with (
        event(bot, transport, PLENTY, size=size, concurrency=_WORKERS, cluster=cluster) as run,
        started(run.command) as process,
    ):
        assert process.stdout
        games = (line for line in process.stdout if line.startswith(GAME_LINE))
        _count(games, 0)
        _count(games, seconds / 4)  # until Dask's batches have their full size
        began, before = time.perf_counter(), cpu_seconds(process.pid)
        count = _count(games, seconds)
        wall, cpu = _WORKERS * (time.perf_counter() - began), cpu_seconds(process.pid) - before
    return [1000 * cpu / count, 1000 * wall / count, wall / cpu]


def _count(games: Iterator[str], seconds: float) -> int:
    """The games up to the first that ends after so many seconds."""
    deadline = time.perf_counter() + seconds
    for count, _ in enumerate(games, 1):
        if time.perf_counter() > deadline:
            return count
    raise SystemExit("the event ended too soon")

"""More games at once, and longer events."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from math import ceil
from statistics import mean
from timeit import timeit
from typing import NamedTuple

from benchmarks.contenders import arena
from benchmarks.launching import event, module, pinned, started
from benchmarks.rounds import Settings, alternate, judge, ratios, table
from benchmarks.slices import Cost, compare
from benchmarks.thinking_bot import work
from referee.processes import tree

STEPS = 150_000
"""A CPU-bound bot's work for each move: some milliseconds."""
_FEW = 20
"""The games of an event that is little but its start and its end."""


class Total(NamedTuple):
    cpu: float
    """Seconds, of every process."""
    coordinator_mib: float
    worker_mib: float


def cores(settings: Settings) -> list[bool]:
    """CPU-bound bots on 9x9 Quadrex over gRPC, and the same work with no arena."""
    rows = {
        "one game at a time": partial(_games_a_second, settings, 1),
        "two at once": partial(_games_a_second, settings, 2),
    }
    rates = _rates(settings, rows)
    bare = [_bare_speed(2) / _bare_speed(1) for _ in range(settings.rounds)]
    table(["two processes over one"], {"no arena": [[each] for each in bare]})
    return [judge("games a second, two at once over one", ratios(*rates[::-1]), "at least", 1.8)]


def cluster(settings: Settings) -> list[bool]:
    """CPU-bound bots on two local Dask workers, and two games at once without Dask."""
    with _dask() as address:
        rows = {
            "two Dask workers": partial(_games_a_second, settings, 2, "--cluster", address),
            "two at once": partial(_games_a_second, settings, 2),
        }
        rates = _rates(settings, rows)
    return [judge("games a second, Dask over local", ratios(*rates), "at least", 0.9)]


def long_event(settings: Settings) -> list[bool]:
    """5x5 Quadrex over pipe: a long event on one core, while short ones repeat on another."""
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
    """Quadrex between bots that answer at once, which is the most that a coordinator is asked."""
    rows = {
        f"{size}x{size}, {transport}": arena(transport, size=size)
        for size, transport in ((5, "pipe"), (9, "grpc"), (19, "pipe"), (19, "grpc"))
    }

    def figures(cost: Cost) -> list[float]:
        times = (cost.coordinator, cost.referee, cost.wall)
        return [*(1000 * each / cost.games for each in times), cost.wall / cost.coordinator]

    costs = compare(settings, rows)
    table(
        ["coordinator CPU ms/game", "worker CPU ms/game", "wall ms/game", "workers fed"],
        {name: list(map(figures, rounds)) for name, rounds in costs.items()},
    )
    return []


def _rates(settings: Settings, rows: dict[str, partial[float]]) -> list[list[float]]:
    rates = alternate(settings.rounds, rows)
    table(["games/s"], {name: [[rate] for rate in rounds] for name, rounds in rates.items()})
    return list(rates.values())


def _games_a_second(settings: Settings, at_once: int, *flags: str) -> float:
    """By the games' own records: from the first start after the warm-up to the last start."""
    bot, warm_up = module("thinking_bot", "steps", STEPS), 2 * at_once
    count = warm_up + at_once * (2 * ceil(3 * settings.seconds) + 1)
    with event(bot, "grpc", count + count % 2, size=9, concurrency=at_once) as run:
        run.command.extend(flags)
        games = run.play()
    starts = sorted(datetime.fromisoformat(game["started_at"]).timestamp() for game in games)
    # Whole turns of all the workers, since they need not start their games evenly apart.
    turns = (len(starts) - warm_up - 1) // at_once
    return turns * at_once / (starts[warm_up + turns * at_once] - starts[warm_up])


def _bare_speed(processes: int) -> float:
    """The bots' arithmetic alone, in moves a second."""
    with ProcessPoolExecutor(processes) as pool:
        seconds = pool.map(_time_moves, [200] * processes)
        return sum(200 / each for each in seconds)


def _time_moves(moves: int) -> float:
    return timeit(partial(work, STEPS), number=moves)


def _whole_event(games: int, core: int) -> Total:
    with (
        pinned(core),
        event(module("instant_bot"), "pipe", games, size=5) as run,
        started(run.command) as process,
    ):
        assert process.stdout
        worker_kib = 0
        for number, _ in enumerate(process.stdout):
            if number % 500 == 1 and (workers := tree.descendants(process.pid)):
                worker_kib = max(worker_kib, tree.memory_over(workers[:1], 0))
        _, status, usage = os.wait4(process.pid, 0)
        if status or any(game["reason"] != "rules" for game in run.games()):
            raise SystemExit(f"the event of {games:,} games was not played out")
    return Total(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, worker_kib / 1024)


@contextmanager
def _dask() -> Iterator[str]:
    """The address of a scheduler with two workers, all on loopback."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1"]
    with ExitStack() as exits:
        for words in (["scheduler", "--port", str(port)], worker, worker):
            process = subprocess.Popen([*dask, *words, *private], stderr=subprocess.DEVNULL)
            exits.enter_context(process)
            exits.callback(process.terminate)
        with Client(address, timeout=60) as client:  # type: ignore[no-untyped-call]
            client.wait_for_workers(2, timeout=60)
        yield address

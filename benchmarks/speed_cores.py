"""More games at once, between bots that keep a core busy."""

from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from functools import partial
from math import ceil
from timeit import timeit

from benchmarks.launching import event, module
from benchmarks.rounds import Settings, alternate, judge, ratios, table
from benchmarks.thinking_bot import work

STEPS = 150_000
"""A bot's work for each move: some milliseconds."""
_WARM_UP = 2
"""Games of each worker that are not counted."""


def cores(settings: Settings) -> list[bool]:
    """CPU-bound bots on 9x9 Quadrex over gRPC, and the same work with no arena."""
    rows = {
        "one game at a time": partial(_games_a_second, settings, 1),
        "two at once": partial(_games_a_second, settings, 2),
    }
    one, two = _rates(settings, rows)
    bare = [_bare_speed(settings, 2) / _bare_speed(settings, 1) for _ in range(settings.rounds)]
    table(["two processes over one"], {"no arena": [[each] for each in bare]})
    return [judge("games a second, two at once over one", ratios(two, one), "at least", 1.8)]


def cluster(settings: Settings) -> list[bool]:
    """CPU-bound bots on two local Dask workers, and two games at once with no Dask running."""
    rows = {
        "two Dask workers": partial(_games_a_second, settings, 2, cluster=True),
        "two at once": partial(_games_a_second, settings, 2),
    }
    dask, local = _rates(settings, rows)
    return [judge("games a second, Dask over local", ratios(dask, local), "at least", 0.9)]


def _rates(settings: Settings, rows: dict[str, partial[float]]) -> list[list[float]]:
    rates = alternate(settings.rounds, rows)
    table(["games/s"], {name: [[rate] for rate in rounds] for name, rounds in rates.items()})
    return list(rates.values())


def _games_a_second(settings: Settings, at_once: int, *, cluster: bool = False) -> float:
    """By the games' own records, so without the event's start, or the wait for its last batch."""
    bot = module("thinking_bot", "steps", STEPS)
    count = at_once * (_WARM_UP + 2 * ceil(5 * settings.seconds) + 2)
    with event(bot, "grpc", count, size=9, concurrency=at_once, cluster=cluster) as run:
        games = run.play()
    starts = defaultdict(list)  # for each Dask worker, or for all the local ones together
    for game in games:
        starts[game.get("worker")].append(datetime.fromisoformat(game["started_at"]).timestamp())
    end = min(map(max, starts.values()))  # after it, one worker has the machine to itself
    return sum(
        _rate(sorted(start for start in each if start <= end), 1 if cluster else at_once)
        for each in starts.values()
    )


def _rate(starts: list[float], workers: int) -> float:
    """Over whole turns of the workers, since they need not start their games evenly apart."""
    counted = starts[_WARM_UP * workers :: workers]
    if len(counted) < 2:
        raise SystemExit("a worker played too few games to be measured; raise --seconds")
    return workers * (len(counted) - 1) / (counted[-1] - counted[0])


def _bare_speed(settings: Settings, processes: int) -> float:
    """The bots' arithmetic alone, in moves a second."""
    moves = ceil(200 * settings.seconds)
    with ProcessPoolExecutor(processes) as pool:
        return sum(moves / seconds for seconds in pool.map(_time_moves, [moves] * processes))


def _time_moves(moves: int) -> float:
    return timeit(partial(work, STEPS), number=moves)

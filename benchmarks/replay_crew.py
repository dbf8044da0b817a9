"""`arena run`, with many workers that each wait as long as a game, and then send a prepared one.

    python -m benchmarks.replay_crew EVENT OUT GAMES.jsonl WORKERS SECONDS

The coordinator, its channels and its store are the real ones. All the workers are one process.
"""

import json
import os
import selectors
import sys
import time
from collections import deque
from itertools import cycle, islice
from multiprocessing.connection import Connection
from typing import Any
from unittest.mock import patch

from arena.model.record import Record, record_of
from arena.workers.local import LocalSlot, LocalWorkers, WorkerProcess
from arena.workers.messages import Batch, Greet, Play, Report

_SETTINGS = "REPLAY_CREW"


def coordinate(event: str, out: str, games: str, count: str, seconds: str) -> None:
    from arena.cli import main

    def start_crew(*_: object) -> LocalWorkers:
        workers = LocalWorkers(os.environ | {_SETTINGS: json.dumps([games, float(seconds)])})
        slots = [LocalSlot() for _ in range(int(count))]
        workers.adopt(WorkerProcess(__spec__.name, slots, 0, workers.selector))
        workers.most_at_once = len(slots)
        return workers

    os.environ["PYTHONPATH"] = os.getcwd()
    sys.argv[1:] = ["run", event, "--out", out]
    with patch("arena.runner.prepare.start_workers", start_crew):
        main()


def work(games: str, seconds: float) -> None:
    with open(games, encoding="utf-8") as file:
        logged = list(map(json.loads, islice(file, 16)))
    prepared = cycle([record_of(game, game.pop("moves")) for game in logged])
    selector = selectors.DefaultSelector()
    for number in sys.argv[1:]:
        selector.register(Connection(int(number)), selectors.EVENT_READ)
    selector.register(0, selectors.EVENT_READ)
    playing = deque[tuple[float, Any, list[Any]]]()
    while True:
        for key, _ in selector.select(playing[0][0] - time.monotonic() if playing else None):
            channel: Any = key.fileobj
            if channel == 0:
                return
            match channel.recv():
                case Batch([Play(), *_] as orders):
                    playing.append((time.monotonic() + seconds, channel, orders))
                case Batch([Greet(players)]):
                    names = [each.name for each in players]
                    channel.send(Report(names, versions=dict.fromkeys(names, "")))
                case Batch():
                    channel.send(Report())
        while playing and playing[0][0] <= time.monotonic():
            _, channel, (order, *rest) = playing.popleft()
            report = Report([*order.job.names], seconds=seconds, goes_on=bool(rest))
            report.record = _as_game_of(order, next(prepared))
            channel.send(report)
            if rest:
                playing.append((time.monotonic() + seconds, channel, rest))


def _as_game_of(order: Play, record: Record) -> Record:
    job = order.job
    own: Any = {key: getattr(job, key) for key in ("id", "pair", "first", "second")}
    result = record.result._replace(**own, fingerprint=job.seed)
    header = record.header | own | {"seed": job.seed, "pair_number": job.pair_number}
    assert record.packed
    return Record(result, header, record.moves, record.packed._replace(header=json.dumps(header)))


if __name__ == "__main__":
    if _SETTINGS in os.environ:
        work(*json.loads(os.environ[_SETTINGS]))
    else:
        coordinate(*sys.argv[1:])

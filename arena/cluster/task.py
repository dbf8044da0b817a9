"""The Dask task. A worker keeps each slot's referee, and so its bots, for the next batch."""

import pickle
import threading
import time
from dataclasses import replace

from distributed import get_worker

from arena.cluster.batch import SECONDS, Batch, Done, Unfit, release
from arena.cluster.players import player_here
from arena.errors import ArenaError
from arena.runner.crew import Crew
from arena.runner.orders import Greet, Order, Play, Report, Setup
from referee.bots.pool import Player
from referee.games import RulesError, load_rules

_LINGER = 1.5
"""Seconds that an idle referee waits for a batch. Nobody tells it when a coordinator is killed."""


class _Bench:
    """One slot's referee. It is in `_resting` only between batches."""

    def __init__(self, setup: Setup) -> None:
        self.crew = Crew()
        self.crew.hire([setup])
        self.players: dict[str, Player] = {}
        self.timer: threading.Timer

    def obey(self, order: Order, key: str) -> Report | None:
        """None if nobody wants it any more."""
        if isinstance(order, Play | Greet):
            order = replace(order, players=[self.players[each.name] for each in order.players])
        self.crew.workers[0].give([order])
        while _is_wanted(key):
            if reports := self.crew.reports(0.25):
                return reports[0][1]
        return None


_resting: dict[str, _Bench] = {}


def play_batch(key: str, their_release: str, data: bytes) -> bytes:
    """Takes a pickled Batch, which another release might misread, and gives a Done or a text."""
    try:
        if their_release != release():
            raise Unfit("it has another release of Quarena")
        return pickle.dumps(_play(key, pickle.loads(data)))
    except (Unfit, ArenaError, RulesError) as error:
        return pickle.dumps(str(error))


def dismiss(slot: str) -> None:
    if bench := _resting.pop(slot, None):
        bench.timer.cancel()
        bench.crew.close()


def _play(key: str, batch: Batch) -> Done:
    if bench := _resting.pop(batch.slot, None):
        bench.timer.cancel()
    else:
        load_rules(batch.setup.game, batch.setup.options)
        bench = _Bench(batch.setup)
    try:
        for entrant, identity in batch.bots:
            if entrant.name not in bench.players:
                bench.players[entrant.name] = player_here(entrant, identity, batch.folder)
        began = time.monotonic()
        reports = _obey_all(bench, batch.orders, key)
        return Done(reports, time.monotonic() - began)
    finally:
        if bench.crew.busy:
            bench.crew.close()
        else:
            bench.timer = threading.Timer(_LINGER, dismiss, [batch.slot])
            bench.timer.daemon = True
            if _resting.setdefault(batch.slot, bench) is bench:
                bench.timer.start()
            else:  # Dask ran a task of this slot twice at once
                bench.crew.close()


def _obey_all(bench: _Bench, orders: list[Order], key: str) -> list[Report]:
    """Stops at a game that gave no result, and between two pairs if it has taken too long."""
    reports: list[Report] = []
    deadline, pair = time.monotonic() + 2 * SECONDS, None
    for order in orders:
        if isinstance(order, Play):
            if pair not in (None, order.job.pair) and time.monotonic() > deadline:
                break
            pair = order.job.pair
        if (report := bench.obey(order, key)) is None:
            break
        reports.append(report)
        if report.record is None:
            break
    return reports


def _is_wanted(key: str) -> bool:
    """Dask cannot stop a running task. It marks it when its client lets go of it, or dies."""
    worker = get_worker()
    task = worker.state.tasks.get(key)
    closing = worker.status.name in ("closing", "closed", "failed")
    return task is not None and task.state != "cancelled" and not closing

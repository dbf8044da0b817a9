"""The Dask task. A worker keeps each slot's referee, and so its bots, for the next batch."""

import pickle
import threading
import time
from dataclasses import replace

from distributed import get_worker

from arena.errors import ArenaError
from arena.workers.dask.batch import SECONDS, Batch, Done, Unfit, release
from arena.workers.dask.players import player_here
from arena.workers.local import LocalWorkers
from arena.workers.messages import Greet, Order, Play, Report, Setup
from referee.bots.pool import Player
from referee.games import RulesError, load_rules

_LINGER = 1.5
"""Seconds that an idle referee waits for a batch. Nobody tells it when a coordinator is killed."""


class _KeptWorker:
    """One slot's referee. It is in `_resting` only between batches."""

    def __init__(self, setup: Setup) -> None:
        self.workers = LocalWorkers()
        self.workers.start([setup])
        self.players: dict[str, Player] = {}
        self.timer: threading.Timer

    def obey(self, order: Order, key: str) -> Report | None:
        """None if nobody wants it any more."""
        if isinstance(order, Play | Greet):
            order = replace(order, players=[self.players[each.name] for each in order.players])
        self.workers.slots[0].give([order])
        while _is_wanted(key):
            if reports := self.workers.reports(0.25):
                return reports[0][1]
        return None


_kept: dict[str, _KeptWorker] = {}


def play_batch(key: str, their_release: str, data: bytes) -> bytes:
    """Takes a pickled Batch, which another release might misread, and gives a Done or a text."""
    try:
        if their_release != release():
            raise Unfit("it has another release of Quarena")
        return pickle.dumps(_play(key, pickle.loads(data)))
    except (Unfit, ArenaError, RulesError) as error:
        return pickle.dumps(str(error))


def dismiss(slot: str) -> None:
    if kept := _kept.pop(slot, None):
        kept.timer.cancel()
        kept.workers.close()


def _play(key: str, batch: Batch) -> Done:
    if kept := _kept.pop(batch.slot, None):
        kept.timer.cancel()
    else:
        load_rules(batch.setup.game, batch.setup.options)
        kept = _KeptWorker(batch.setup)
    try:
        for entrant, identity in batch.bots:
            if entrant.name not in kept.players:
                kept.players[entrant.name] = player_here(entrant, identity, batch.folder)
        began = time.monotonic()
        reports = _obey_all(kept, batch.orders, key)
        return Done(reports, time.monotonic() - began)
    finally:
        if kept.workers.busy:
            kept.workers.close()
        else:
            kept.timer = threading.Timer(_LINGER, dismiss, [batch.slot])
            kept.timer.daemon = True
            if _kept.setdefault(batch.slot, kept) is kept:
                kept.timer.start()
            else:  # Dask ran a task of this slot twice at once
                kept.workers.close()


def _obey_all(kept: _KeptWorker, orders: list[Order], key: str) -> list[Report]:
    """Stops at a game that gave no result, and between two pairs if it has taken too long."""
    reports: list[Report] = []
    deadline, pair = time.monotonic() + 2 * SECONDS, None
    for order in orders:
        if isinstance(order, Play):
            if pair not in (None, order.job.pair) and time.monotonic() > deadline:
                break
            pair = order.job.pair
        if (report := kept.obey(order, key)) is None:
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

"""The Dask task. A worker keeps each slot's referee, and so its bots, for the next batch."""

import asyncio
import os
import pickle
import threading
import time
from collections.abc import Mapping
from dataclasses import replace

import dask
import psutil
from distributed import get_worker

from arena.builds.packed import is_packed, write_piece
from arena.errors import ArenaError, CannotRun
from arena.workers.dask.batch import (
    LEASE,
    SECONDS,
    Batch,
    Done,
    Lacking,
    Prepare,
    Ready,
    Unfit,
    release,
)
from arena.workers.dask.programs import BotHere, bot_here, built_here
from arena.workers.local import LocalWorkers
from arena.workers.machine import check_guards
from arena.workers.messages import Greet, Order, Play, Report, Setup
from arena.workers.speed import measure_speed
from referee.games import RulesError, load_rules

_LINGER = 1.5
"""Seconds that an idle referee waits for a batch. Nobody tells it when a coordinator is killed."""


class _Unwanted(Exception):
    """The run has gone, or cannot be heard."""


class _KeptWorker:
    """One slot's referee. It is in `_resting` only between batches."""

    def __init__(self, setup: Setup) -> None:
        self.workers = LocalWorkers([setup], _environment())
        self.timer: threading.Timer

    def obey(self, order: Order, bots: Mapping[str, BotHere], run: str) -> Report | None:
        """None if nobody wants it any more."""
        if isinstance(order, Play | Greet):
            players = [replace(each, program=bots[each.name].program) for each in order.players]
            expected = [bots[each.name].expected for each in order.players]
            order = replace(order, players=players, expected=expected)
        self.workers.slots[0].give([order])
        while _is_wanted(run):
            if reports := self.workers.reports(0.25):
                return reports[0][1]
        return None


_kept: dict[str, _KeptWorker] = {}
_heard_at: dict[str, float] = {}
"""When each run last said that it wants its games."""
_bots: dict[str, dict[str, BotHere]] = {}
"""By run and name. All the slots of a run share them."""
_finding_bots = threading.Lock()


def play_batch(run: str, their_release: str, data: bytes) -> bytes:
    """Takes a pickled Batch or Prepare, which another release might misread, and gives a Reply."""
    renew(run)
    for other in [each for each in list(_bots) if not _is_wanted(each)]:
        _bots.pop(other, None)
    try:
        if their_release != release():
            raise Unfit("it has another release of Quarena")
        work = pickle.loads(data)
        return pickle.dumps(_play(run, work) if isinstance(work, Batch) else _prepare(run, work))
    except _Unwanted:
        return pickle.dumps(None)
    except (Unfit, ArenaError, RulesError, OSError) as error:
        return pickle.dumps(str(error))


async def receive_source(run: str, version: str, offset: int, piece: bytes, is_last: bool) -> None:
    await asyncio.to_thread(write_piece, version, run, offset, piece, is_last)


def renew(run: str) -> None:
    _heard_at[run] = time.monotonic()


def cancel(run: str) -> None:
    _heard_at.pop(run, None)
    _bots.pop(run, None)


def dismiss(slot: str) -> None:
    if kept := _kept.pop(slot, None):
        kept.timer.cancel()
        kept.workers.close()


def _prepare(run: str, work: Prepare) -> Lacking | Ready:
    def check() -> None:
        if not _is_wanted(run):
            raise _Unwanted

    check_guards(work.to_build)
    versions = {each.source.version or "" for each in work.to_build if each.source}
    if lacking := [version for version in versions if not is_packed(version, check)]:
        return Lacking(lacking)
    for entrant in work.to_build:
        built_here(entrant, check)
    try:
        return Ready(measure_speed(work.at_once) if work.at_once else None)
    except CannotRun:
        if work.needs_speed:
            raise
        return Ready(None)


def _play(run: str, batch: Batch) -> Done:
    if kept := _kept.pop(batch.slot, None):
        kept.timer.cancel()
    else:
        load_rules(batch.setup.game, batch.setup.options)
        kept = _KeptWorker(batch.setup)
    try:
        with _finding_bots:
            bots = _bots.setdefault(run, {})
            for entrant, identity in batch.bots:
                if entrant.name not in bots:
                    bots[entrant.name] = bot_here(entrant, identity, batch.folder)
        began = time.monotonic()
        reports = _obey_all(kept, batch.orders, bots, run)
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


def _obey_all(
    kept: _KeptWorker, orders: list[Order], bots: Mapping[str, BotHere], run: str
) -> list[Report]:
    """Stops at a game that gave no result, and between two pairs if it has taken too long."""
    reports: list[Report] = []
    deadline, pair = time.monotonic() + 2 * SECONDS, None
    for order in orders:
        if isinstance(order, Play):
            if pair not in (None, order.job.pair) and time.monotonic() > deadline:
                break
            pair = order.job.pair
        if (report := kept.obey(order, bots, run)) is None:
            break
        reports.append(report)
        if report.record is None:
            break
    return reports


def _is_wanted(run: str) -> bool:
    """Dask cannot stop a running task, so the task must notice that its run has gone."""
    is_leased = run in _heard_at and time.monotonic() < _heard_at.get(run, 0) + LEASE
    return is_leased and get_worker().status.name not in ("closing", "closed", "failed")


def _environment() -> dict[str, str]:
    """As the user started the worker. Its nanny adds variables, such as OMP_NUM_THREADS=1, that
    would make a bot play otherwise than it does without Dask."""
    added = {"DASK_INTERNAL_INHERIT_CONFIG", "__DASK_PARENT_PID"}
    users: dict[str, str] = {}
    if get_worker().nanny:
        added |= {"PYTHONHASHSEED", *dask.config.get("distributed.nanny.pre-spawn-environ")}
        users = psutil.Process(os.getppid()).environ()  # as it was when the nanny started
    return {name: text for name, text in os.environ.items() if name not in added or name in users}

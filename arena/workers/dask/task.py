"""What runs on a Dask worker. It keeps each slot's worker process and bots between batches."""

import asyncio
import os
import pickle
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import dask
import psutil
from distributed import get_worker

from arena.builds.packed import is_packed, packed_path, write_piece
from arena.errors import ArenaError, CannotRun
from arena.workers.dask.programs import BotHere, bot_here, built_here
from arena.workers.dask.work import LEASE, Delivery, Lacking, OtherRelease, Prepare, Ready, release
from arena.workers.local import LocalProcess, LocalSlot, LocalWorkers
from arena.workers.machine import check_guards
from arena.workers.messages import Order, Progress, Recall, Release, Report
from arena.workers.slots import Reports
from arena.workers.speed import measure_speed
from referee.games import RulesError, load_rules


class _Unwanted(Exception):
    """The run has ended, its lease has run out, or it has dropped the slot."""


class _Relay(LocalSlot):
    """Passes on what one worker process says. Progress goes out at once, as a Dask event.

    Reports are the task's result, because Dask delivers a result exactly once, and because a
    worker that is lost then leaves no pair half stored.
    """

    def __init__(self, run_id: str, key: str) -> None:
        super().__init__()
        self._run_id = run_id
        self._key = key
        self.workers = LocalWorkers(_environment())
        self.reports: list[Report] = []

    def take(self, message: Report | Progress) -> Reports:
        if isinstance(message, Report):
            self.reports.append(message)
        else:
            get_worker().log_event(self._run_id, pickle.dumps((self._key, message)))
        return []


@dataclass
class _Run:
    id: str
    expiry: asyncio.TimerHandle
    bots: dict[str, BotHere] = field(default_factory=dict)
    resting: dict[str, _Relay] = field(default_factory=dict)
    """The relay of each slot that is between two batches."""
    recalled: set[str] = field(default_factory=set)
    """The slots whose Recall has not been passed on yet."""
    dropped: set[str] = field(default_factory=set)
    """The slots that the coordinator will not use again."""

    def is_wanted(self, slot: str | None) -> bool:
        """Dask cannot stop a running task, so it must notice that its run or slot has gone."""
        is_closing = get_worker().status.name in ("closing", "closed", "failed")
        return _runs.get(self.id) is self and not is_closing and slot not in self.dropped

    def check(self, slot: str | None = None) -> None:
        if not self.is_wanted(slot):
            raise _Unwanted

    def close_resting(self, slots: Iterable[str]) -> None:
        for slot in list(slots):
            if (relay := self.resting.pop(slot, None)) is not None:
                relay.workers.close()


_runs: dict[str, _Run] = {}
"""The runs that hold a lease. Only the worker's event loop adds and removes them."""
_finding_bots = threading.Lock()


def play_batch(run_id: str, their_release: str, data: bytes) -> bytes:
    """Returns a pickled Reply. The work is unpickled only if it comes from the same release."""
    try:
        if their_release != release():
            return pickle.dumps(OtherRelease("it has another release of Quarena"))
        work = pickle.loads(data)
        if (run := _runs.get(run_id)) is None:
            raise _Unwanted
        return pickle.dumps(_prepare(run, work) if isinstance(work, Prepare) else _play(run, work))
    except _Unwanted:
        return pickle.dumps([Report()])  # all the orders come back untried
    except (ArenaError, RulesError, OSError) as error:
        return pickle.dumps(str(error))


async def receive_source(run: str, version: str, offset: int, piece: bytes, is_last: bool) -> None:
    await asyncio.to_thread(write_piece, version, run, offset, piece, is_last)


def renew(run_id: str) -> None:
    expiry = asyncio.get_running_loop().call_later(LEASE, end_run, run_id)
    if run := _runs.get(run_id):
        run.expiry.cancel()
        run.expiry = expiry
    else:
        _runs[run_id] = _Run(run_id, expiry)


def recall(run_id: str, slot: str) -> None:
    if run := _runs.get(run_id):
        run.recalled.add(slot)


def drop(run_id: str, slot: str) -> None:
    if run := _runs.get(run_id):
        run.dropped.add(slot)
        threading.Thread(target=run.close_resting, args=[[slot]]).start()


def end_run(run_id: str) -> None:
    if run := _runs.pop(run_id, None):
        run.expiry.cancel()
        threading.Thread(target=run.close_resting, args=[run.resting]).start()


def _prepare(run: _Run, work: Prepare) -> Lacking | Ready:
    check_guards(work.to_build)
    versions = {each.source.version or "" for each in work.to_build if each.source}
    commits = {each.git.packed for each in work.to_build if each.git}
    lacking = [version for version in versions if not is_packed(version, run.check)]
    if lacking := lacking + [each for each in commits if not packed_path(each).exists()]:
        return Lacking(lacking)
    for entrant in work.to_build:
        built_here(entrant, partial(run.check, work.key))
    try:
        return Ready(measure_speed(work.at_once) if work.at_once else None)
    except CannotRun:
        if work.needs_speed:
            raise
        return Ready(None)


def _play(run: _Run, work: Delivery) -> list[Report]:
    with _finding_bots:
        for entrant, identity in work.bots:
            if entrant.name not in run.bots:
                run.bots[entrant.name] = bot_here(entrant, identity, work.folder)
    orders = [_with_programs(order, run.bots) for order in work.batch.orders]
    if (relay := run.resting.pop(work.slot, None)) is None:
        load_rules(work.setup.game_file or work.setup.game, work.setup.options)
        relay = _Relay(run.id, work.slot)
        relay.workers.adopt(LocalProcess(relay, work.setup, relay.workers.selector))
    relay.reports = reports = list[Report]()
    try:
        relay.send(work.batch._replace(orders=orders))
        while not reports or reports[-1].goes_on:
            run.check(work.slot)
            if work.slot in run.recalled:
                run.recalled.discard(work.slot)
                relay.send(Recall())
            relay.workers.reports(0.25)
    except BaseException:
        relay.workers.close()
        raise
    if run.resting.setdefault(work.slot, relay) is not relay:  # Dask ran the task twice at once
        relay.workers.close()
    if not run.is_wanted(work.slot):
        run.close_resting([work.slot])
    return reports


def _with_programs(order: Order, bots: dict[str, BotHere]) -> Order:
    """Returns the order with this machine's own paths for its bots."""
    if isinstance(order, Release):
        return order
    players = [replace(each, program=bots[each.name].program) for each in order.players]
    return replace(order, players=players, expected=[bots[each.name].expected for each in players])


def _environment() -> dict[str, str]:
    """The variables with which the user started the Dask worker. Its nanny adds others, such as
    OMP_NUM_THREADS=1, that would make a bot play differently than it does without Dask."""
    added = {"DASK_INTERNAL_INHERIT_CONFIG", "__DASK_PARENT_PID", "DASK_PARENT"}
    users: dict[str, str] = {}
    if get_worker().nanny:
        added |= {"PYTHONHASHSEED", *dask.config.get("distributed.nanny.pre-spawn-environ")}
        users = psutil.Process(os.getppid()).environ()  # as it was when the nanny started
    return {name: text for name, text in os.environ.items() if name not in added or name in users}

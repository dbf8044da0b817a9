"""A cluster's workers as slots. They may join, leave or prove unfit at any time."""

import secrets
import select
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from arena import log
from arena.config.event import Entrant
from arena.model.facts import Identity
from arena.model.job import Job
from arena.text import counted
from arena.workers.dask.batch import SECONDS, Batch, Done
from arena.workers.dask.connection import Members, SchedulerConnection, TaskResult
from arena.workers.dask.joining import Joining
from arena.workers.dask.machines import Machine, Machines
from arena.workers.messages import Order, Play, Release, Report, Setup
from arena.workers.slots import Reports, Slot, Workers

_MAX_PAIRS = 200


class Bots(Protocol):
    """The bots of a run."""

    folder: Path
    entrants: dict[str, Entrant]
    identities: dict[str, Identity]

    def for_worker(self, name: str) -> Entrant: ...


class _Thread(Slot):
    def __init__(self, workers: "ClusterWorkers", machine: Machine) -> None:
        super().__init__()
        self.key = secrets.token_hex(16)
        self.machine = machine
        self.pairs = 1
        self._workers = workers

    def can_run(self, name: str) -> bool:
        return self.machine.can_run(name)

    def pairs_elsewhere(self) -> set[str]:
        return self._workers.pairs_away_from(self.machine)

    def give(self, orders: Sequence[Order]) -> None:
        self.orders = list(orders)
        self._workers.send(self)


class ClusterWorkers(Workers):
    def __init__(
        self,
        address: str,
        setup: Setup,
        bots: Bots,
        reference_speed: float | None,
    ) -> None:
        """Raises CannotRun."""
        super().__init__()
        self._setup = setup
        self._bots = bots
        self._connection = SchedulerConnection(address)
        self._machines = Machines()
        self._joining = Joining(
            self._connection,
            self._machines,
            lambda: [*map(bots.for_worker, bots.entrants)],
            reference_speed,
            self.notices.append,
        )
        self._threads: dict[str, _Thread] = {}
        self._homes: dict[str, tuple[Machine, Job]] = {}
        """Where each pair began that is half played."""

    def pairs_away_from(self, machine: Machine) -> set[str]:
        return {
            pair
            for pair, (home, job) in self._homes.items()
            if home is not machine
            and self._machines.is_fit(home)
            and all(map(home.can_run, job.names))
        }

    def send(self, thread: _Thread) -> None:
        orders = [order for order in thread.orders if not isinstance(order, Release)]
        names = {player.name for order in orders for player in order.players}
        bots = [(self._bots.for_worker(name), self._bots.identities[name]) for name in names]
        machine = thread.machine
        setup = replace(self._setup, worker=machine.name, clock_factor=machine.clock_factor)
        batch = Batch(thread.key, setup, self._bots.folder, bots, thread.orders)
        self._connection.send(machine.address, thread.key, batch)

    def reports(self, timeout: float) -> Reports:
        self._machines.review()
        select.select([self._connection.bell], [], [], timeout)
        reports: Reports = []
        for news in self._connection.news():
            if isinstance(news, Members):
                self._update_members(news.workers)
            elif news.key in self._threads:
                reports += self._take(news)
            elif machine := self._joining.take(news):
                threads = [_Thread(self, machine) for _ in range(machine.slots)]
                self._threads |= {thread.key: thread for thread in threads}
        self._threads = {
            key: thread
            for key, thread in self._threads.items()
            if thread.orders or self._machines.is_fit(thread.machine)
        }
        self.slots = list(self._threads.values())
        return reports

    def close(self) -> None:
        self._connection.close(self._threads)

    def _update_members(self, workers: dict[str, tuple[str, int]]) -> None:
        machines = self._machines.by_address
        if workers and workers.keys() == machines.keys():  # Dask has dropped one that was silent
            return
        for address in machines.keys() - workers.keys():
            name = machines.pop(address).name
            said = f"Worker {name} has left the cluster, or stopped answering."
            log.info("worker_left", said, worker=name)
        games = counted(sum(threads for _, threads in workers.values()), "game")
        log.info(
            "cluster",
            f"The cluster has {counted(len(workers), 'worker')}, for {games} at once."
            if workers
            else "Waiting for a worker to join the cluster.",
        )
        for address in sorted(workers.keys() - machines.keys()):
            name, threads = workers[address]
            machines[address] = Machine(address, name, min(threads, self.most_at_once or threads))
            self._joining.begin(machines[address])

    def _take(self, answer: TaskResult) -> Reports:
        thread = self._threads[answer.key]
        orders, thread.orders, machine = thread.orders, [], thread.machine
        reports: list[Report] = []
        if isinstance(answer.reply, Done):
            reports = self._take_done(thread, orders, answer.reply)
        elif isinstance(answer.reply, str):
            self._machines.refuse(machine, answer.reply)
        else:  # only its first game is known to have begun
            reports, thread.running = [Report(death=f"worker {machine.name} was lost")], []
        reports += [Report() for _ in orders[len(reports) :]]
        return list(zip(orders, reports, strict=True))

    def _take_done(self, thread: _Thread, orders: list[Order], done: Done) -> list[Report]:
        machine, games = thread.machine, 0
        for order, report in zip(orders, done.reports, strict=False):
            thread.running = report.running
            self._machines.started(machine, report.versions)
            while report.changed:  # the other workers may still have the program
                name, change = report.changed.popitem()
                self._machines.refuse(machine, f"bot {name} {change.words}")
            if report.no_shows:
                self._machines.excuse(machine, report, first_try=not isinstance(order, Play))
            if isinstance(order, Play) and report.record:
                games += 1
                self._machines.started(machine, order.job.names)
                if order.job.has_mate and not self._homes.pop(order.job.pair, None):
                    self._homes[order.job.pair] = machine, order.job
        if games:
            fitting = int(SECONDS * games / 2 / max(done.seconds, 1e-3))
            thread.pairs = max(1, min(fitting, 4 * thread.pairs, _MAX_PAIRS))
        return done.reports

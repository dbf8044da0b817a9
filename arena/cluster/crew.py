"""A cluster's workers as slots. They may join, leave or prove unfit at any time."""

import secrets
import select
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from arena.cluster.batch import SECONDS, Batch, Done
from arena.cluster.link import Answer, Link, Members
from arena.errors import CannotRun
from arena.event.identity import Identity
from arena.event.model import Entrant
from arena.job import Job
from arena.runner.orders import Order, Play, Release, Report, Setup
from arena.runner.slot import Reports, Slot, Staff
from arena.text import counted, last_lines

_MAX_PAIRS = 200
_TRIES = 3


class _Machine:
    """A Dask worker."""

    def __init__(self, address: str, name: str) -> None:
        self.address = address
        self.name = name
        self.unfit = ""
        self.has_run: set[str] = set()
        self.failed_starts = Counter[str]()


class _Thread(Slot):
    def __init__(self, crew: "ClusterCrew", machine: _Machine) -> None:
        super().__init__()
        self.key = secrets.token_hex(16)
        self.machine = machine
        self.pairs = 1
        self._crew = crew

    def takes(self, job: Job) -> bool:
        return self._crew.home_of(job.pair) in (None, self.machine)

    def give(self, orders: Sequence[Order]) -> None:
        self.orders = list(orders)
        self._crew.send(self)


class ClusterCrew(Staff):
    def __init__(
        self,
        address: str,
        setup: Setup,
        folder: Path,
        bot: Callable[[str], tuple[Entrant, Identity]],
        wake: int,
        note: Callable[[str], None],
    ) -> None:
        """`bot` looks one up by its name. Raises CannotRun."""
        super().__init__()
        self._setup = setup
        self._folder = folder
        self._bot = bot
        self._wake = wake
        self._note = note
        self._link = Link(address)
        self._machines: dict[str, _Machine] = {}
        self._threads: dict[str, _Thread] = {}
        self._homes: dict[str, _Machine] = {}
        """Where each pair began that is half played."""

    def home_of(self, pair: str) -> _Machine | None:
        home = self._homes.get(pair)
        return home if home and self._is_fit(home) else None

    def send(self, thread: _Thread) -> None:
        orders = [order for order in thread.orders if not isinstance(order, Release)]
        names = {player.name for order in orders for player in order.players}
        batch = Batch(
            thread.key, self._setup, self._folder, [*map(self._bot, names)], thread.orders
        )
        self._link.send(thread.machine.address, batch)

    def reports(self, timeout: float) -> Reports:
        machines = self._machines.values()
        if machines and not self.workers:
            reasons = "\n".join(f"{each.name}: {each.unfit}" for each in machines)
            raise CannotRun(f"no worker of the cluster can play this event:\n{reasons}")
        select.select([self._link.bell, self._wake], [], [], timeout)
        reports: Reports = []
        for news in self._link.news():
            if isinstance(news, Members):
                self._muster(news.workers)
            else:
                reports += self._take(news)
        self._threads = {
            key: thread
            for key, thread in self._threads.items()
            if thread.orders or self._is_fit(thread.machine)
        }
        self.workers = list(self._threads.values())
        return reports

    def close(self) -> None:
        self._link.close(self._threads)

    def _is_fit(self, machine: _Machine) -> bool:
        return self._machines.get(machine.address) is machine and not machine.unfit

    def _muster(self, workers: dict[str, tuple[str, int]]) -> None:
        for address in self._machines.keys() - workers.keys():
            self._note(f"Worker {self._machines.pop(address).name} has left the cluster.")
        for address in workers.keys() - self._machines.keys():
            name, threads = workers[address]
            machine = self._machines[address] = _Machine(address, name)
            for thread in [_Thread(self, machine) for _ in range(threads)]:
                self._threads[thread.key] = thread
        games = counted(sum(threads for _, threads in workers.values()), "game")
        self._note(
            f"The cluster has {counted(len(workers), 'worker')}, for {games} at once."
            if workers
            else "Waiting for a worker to join the cluster."
        )

    def _take(self, answer: Answer) -> Reports:
        thread = self._threads[answer.slot]
        orders, thread.orders, machine = thread.orders, [], thread.machine
        reports: list[Report] = []
        if answer.done:
            reports = self._take_done(thread, orders, answer.done)
        elif answer.refusal:
            self._refuse(machine, answer.refusal)
        else:  # only its first game is known to have begun
            reports, thread.running = [Report(death=f"worker {machine.name} was lost")], []
        reports += [Report(returned=True) for _ in orders[len(reports) :]]
        return list(zip(orders, reports, strict=True))

    def _take_done(self, thread: _Thread, orders: list[Order], done: Done) -> list[Report]:
        machine, games = thread.machine, 0
        for order, report in zip(orders, done.reports, strict=False):
            thread.running = report.running
            machine.has_run.update(report.running)
            if not isinstance(order, Play):
                report.no_shows = {
                    name: f"{why} (on worker {machine.name})"
                    for name, why in report.no_shows.items()
                }
            elif report.record:
                games += 1
                machine.has_run.update(order.job.names)
                report.record.header["worker"] = machine.name
                if not self._homes.pop(order.job.pair, None):
                    self._homes[order.job.pair] = machine
            else:
                self._excuse(machine, report)
        if games:
            fitting = int(SECONDS * games / 2 / max(done.seconds, 1e-3))
            thread.pairs = max(1, min(fitting, 4 * thread.pairs, _MAX_PAIRS))
        return done.reports

    def _excuse(self, machine: _Machine, report: Report) -> None:
        """A bot that starts elsewhere, and has never started here, shows the machine's fault."""
        for name in report.no_shows.keys() - machine.has_run:
            why = report.no_shows.pop(name)
            machine.failed_starts[name] += 1
            if machine.failed_starts[name] >= _TRIES:
                output = b"".join(log.output for log in report.logs if log.bot == name)
                self._refuse(machine, f"bot {name} {why}\n{last_lines(output)}".rstrip())

    def _refuse(self, machine: _Machine, why: str) -> None:
        if not machine.unfit:
            machine.unfit = why
            self._note(f"Warning: playing without worker {machine.name}: {why}")

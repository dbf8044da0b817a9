"""A cluster's workers as slots. They may join, leave or prove unfit at any time.

A worker gets no slots until it has built the bots and measured its speed, since either would take
cores from bots on a clock. A build may use every core, so it waits until its whole host is idle.
"""

import secrets
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from arena import log
from arena.config.event import Entrant
from arena.errors import CannotRun
from arena.model.facts import Identity
from arena.model.job import Job
from arena.text import counted
from arena.workers.claimed_slots import ClaimedSlots
from arena.workers.dask.connection import Members, SchedulerConnection
from arena.workers.dask.machines import Machine, Machines
from arena.workers.dask.speeds import Speeds
from arena.workers.dask.work import Delivery, Prepare, Ready, Reply
from arena.workers.messages import Batch, Order, Play, Progress, Recall, Release, Report, Setup
from arena.workers.sharing import Claim, Group, Share, Wish
from arena.workers.slots import Reports, Slot, Workers

_WAITING = 0.05
"""Seconds between two looks for a claim, while the run has no slot."""


class Bots(Protocol):
    """The bots of a run."""

    folder: Path
    entrants: dict[str, Entrant]
    identities: dict[str, Identity]

    def for_worker(self, name: str) -> Entrant: ...


class _Thread(Slot):
    batch_seconds = 2.0  # long beside Dask's cost for a task, and little to lose with a worker
    whole_pairs = True

    def __init__(self, workers: "ClusterWorkers", machine: Machine) -> None:
        super().__init__()
        self.key = secrets.token_hex(16)
        self.machine = machine
        self._workers = workers

    def can_run(self, name: str) -> bool:
        return self.machine.can_run(name)

    def pairs_elsewhere(self) -> set[str]:
        return self._workers.pairs_away_from(self.machine)

    def send(self, message: Batch | Recall) -> None:
        self._workers.send(self, message)


class ClusterWorkers(Workers):
    def __init__(
        self,
        connection: SchedulerConnection,
        share: Share,
        setup: Setup,
        bots: Bots,
        reference_speed: float | None,
        most_at_once: int | None,
        cores_per_game: int = 1,
    ) -> None:
        super().__init__()
        self._cores_per_game = cores_per_game
        self.most_at_once = most_at_once
        self._setup = setup
        self._bots = bots
        self._connection = connection
        self._machines = Machines()
        self._speeds = Speeds(reference_speed)
        self._share = share
        self._claimed = ClaimedSlots(share, self._open, self._close)
        self._threads: dict[str, _Thread] = {}
        self._cores: dict[str, list[tuple[str, int]]] = {}
        """Each worker's threads, by its address."""
        self._unprepared: dict[Machine, Prepare] = {}
        """The work of each machine that is waiting for cores to do it on."""
        self._preparing: dict[Machine, str] = {}
        """The key of each one's work. It is empty once the work has been dropped."""
        self._groups: dict[Group, Machine] = {}
        """The cores for each game, on the machines that are ready."""
        self._homes: dict[str, tuple[Machine, Job]] = {}
        """For each half-played pair, the machine that played its first game, and that game."""

    def pairs_away_from(self, machine: Machine) -> set[str]:
        held = self._homes and {thread.machine for thread in self._threads.values()}
        return {
            pair
            for pair, (home, job) in self._homes.items()
            if home is not machine
            and home in held
            and self._machines.is_fit(home)
            and all(map(home.can_run, job.names))
        }

    def send(self, thread: _Thread, message: Batch | Recall) -> None:
        machine, bots = thread.machine, self._bots
        if isinstance(message, Recall):
            self._connection.recall(machine, thread.key)
            return
        orders = [order for order in message.orders if not isinstance(order, Release)]
        names = {player.name for order in orders for player in order.players}
        needed = [(bots.for_worker(name), bots.identities[name]) for name in names]
        setup = replace(self._setup, worker=machine.name, clock_factor=machine.clock_factor)
        self._connection.send(machine, Delivery(thread.key, setup, bots.folder, needed, message))

    def reports(self, timeout: float) -> Reports:
        self._machines.review()
        self._claimed.note_idle(self._able())
        reports: Reports = []
        for news in self._connection.news(timeout if self._threads else min(timeout, _WAITING)):
            match news:
                case Members(workers):
                    self._update_members(workers)
                case Machine() as machine, reply:
                    self._preparing.pop(machine, None)
                    if self._machines.is_fit(machine):
                        self._admit(machine, reply)
                case str(key), message if key in self._threads:
                    reports += self._take(self._threads[key], message)
        self._update_claims()
        return reports

    def close(self) -> None:
        self._connection.close()
        self._share.leave()

    def _update_claims(self) -> None:
        is_fit, claimed = self._machines.is_fit, self._claimed
        self._groups = {cores: each for cores, each in self._groups.items() if is_fit(each)}
        self._unprepared = {each: work for each, work in self._unprepared.items() if is_fit(each)}
        claimed.builds = [*filter(self._build_on, claimed.builds)]
        builds = dict.fromkeys(map(self._needs, self._unprepared))
        more = [Wish([cores], 1, is_build=True) for cores in builds]
        more.append(Wish(self._groups, len(self._groups), is_urgent=False))
        needed = Wish(self._able(), min(self.slots_needed(2), len(self._groups)))
        self.slots = [*claimed.update(self._groups, needed, more)]

    def _build_on(self, claim: Claim) -> bool:
        """Begins the work that fits in the claim, or drops it once the claim is recalled. Dropped
        work comes back as lost, and waits for cores again. Says whether any is going on."""
        for machine in list(self._unprepared):
            if self._needs(machine) <= claim.cores and not claim.is_recalled:
                self._connection.send(machine, work := self._unprepared.pop(machine))
                self._preparing[machine] = work.key
        working = [each for each in self._preparing if (each.address, 0) in claim.cores]
        for machine in (each for each in working if claim.is_recalled and self._preparing[each]):
            self._connection.drop(machine, self._preparing[machine])
            self._preparing[machine] = ""
        return bool(working)

    def _needs(self, machine: Machine) -> Group:
        """The cores that must be idle while it prepares."""
        host, addresses = urlsplit(machine.address).hostname, [machine.address]
        if any(not each.git or each.git.build for each in self._unprepared[machine].to_build):
            addresses = [at for at in self._machines.by_address if urlsplit(at).hostname == host]
        return frozenset(core for address in addresses for core in self._cores[address])

    def _able(self) -> Collection[Group]:
        """The groups on machines that have not failed to start any bot."""
        machines = set(self._groups.values())
        able = {each for each in machines if not each.has_failed_starts()}
        return {cores: None for cores, machine in self._groups.items() if machine in able}

    def _open(self, cores: Group) -> _Thread:
        thread = _Thread(self, self._groups[cores])
        self._threads[thread.key] = thread
        return thread

    def _close(self, thread: _Thread) -> None:
        del self._threads[thread.key]
        self._connection.drop(thread.machine, thread.key)

    def _update_members(self, workers: dict[str, tuple[str, int]]) -> None:
        machines = self._machines.by_address
        if workers and workers.keys() == machines.keys():  # Dask has dropped one that was silent
            return
        for address in machines.keys() - workers.keys():
            name = machines.pop(address).name
            said = f"Worker {name} has left the cluster, or stopped answering."
            log.info("worker_left", said, worker=name)
        slots = {at: max(1, each[1] // self._cores_per_game) for at, each in workers.items()}
        games = counted(sum(slots.values()), "game")
        log.info(
            "cluster",
            f"The cluster has {counted(len(workers), 'worker')}, for {games} at once."
            if workers
            else "Waiting for a worker to join the cluster.",
        )
        for address in sorted(workers.keys() - machines.keys()):
            most = min(slots[address], self.most_at_once or slots[address])
            machines[address] = Machine(address, workers[address][0], most)
            self._cores[address] = [(address, thread) for thread in range(workers[address][1])]
            self._prepare(machines[address])

    def _prepare(self, machine: Machine) -> None:
        entrants, speeds = list(map(self._bots.for_worker, self._bots.entrants)), self._speeds
        to_build = [each for each in entrants if each.is_built and not each.failure]
        if to_build:
            said = f"Worker {machine.name} is getting {counted(len(to_build), 'bot')} ready."
            log.info("worker_joining", said, worker=machine.name)
        speed_matters = speeds.reference or any(each.player.terms.time.base for each in entrants)
        at_once = machine.slots if speed_matters and machine.address not in speeds.known else 0
        work = Prepare(secrets.token_hex(16), to_build, at_once, bool(speeds.reference))
        if to_build or at_once:
            self._unprepared[machine] = work
        else:
            self._connection.send(machine, work)

    def _admit(self, machine: Machine, reply: Reply) -> None:
        if isinstance(reply, str):
            self._machines.refuse(machine, reply)
        elif not isinstance(reply, Ready):  # the work was lost
            self._prepare(machine)
        else:
            try:
                self.notices += self._speeds.take(machine, reply.speed)
            except CannotRun as error:
                self._machines.refuse(machine, str(error))
            else:
                cores, size = self._cores[machine.address], self._cores_per_game
                starts = range(0, size * machine.slots, size)
                groups = {frozenset(cores[at : at + size]): machine for at in starts}
                self._groups = self._groups | groups  # other runs may be reading the old one

    def _take(self, thread: _Thread, message: Reply) -> Reports:
        machine = thread.machine
        if isinstance(message, Progress):
            return thread.take(message) if thread.orders else []
        if isinstance(message, str):
            self._machines.refuse(machine, message)
            return thread.take(Report())
        if not isinstance(message, list):  # only the first game is known to have begun
            return thread.take(Report(death=f"worker {machine.name} was lost"))
        for order, report in zip(thread.orders, message, strict=False):
            self._review(machine, order, report)
        return [settled for report in message for settled in thread.take(report)]

    def _review(self, machine: Machine, order: Order, report: Report) -> None:
        """Takes out of the report whatever may be the machine's fault, and not a bot's."""
        self._machines.started(machine, report.versions)
        while report.changed:  # the other workers may still have the program
            name, change = report.changed.popitem()
            self._machines.refuse(machine, f"bot {name} {change.words}")
        self._machines.excuse(machine, report, first_try=not isinstance(order, Play))
        if isinstance(order, Play) and report.record:
            self._machines.started(machine, order.job.names)
            if order.job.has_mate and not self._homes.pop(order.job.pair, None):
                self._homes[order.job.pair] = machine, order.job

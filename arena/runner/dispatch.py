"""Chooses what an idle slot does next: some games, another order, or nothing."""

from collections.abc import Callable, Iterator, Sequence, Set

from arena.model.job import Job
from arena.runner.instances import InstanceLimits
from arena.runner.queues import LocalQueue, RemoteQueue
from arena.runner.reload import Reloader
from arena.runner.roster import Roster
from arena.schedules.ladder import Ladder
from arena.workers.messages import Greet, Release
from arena.workers.slots import Slot
from referee.bots.pool import MAX_RUNNING

Choice = list[Job] | Greet | Release


class Dispatcher:
    """For a format that says which games are due."""

    def __init__(self, due: Callable[[], Iterator[Job]], roster: Roster) -> None:
        self._due = due
        self._roster = roster
        self._limits = InstanceLimits(roster.entrants.values())
        self._remote = roster.remote
        self._load()

    def put_back(self, job: Job) -> None:
        (self._near if self._remote.isdisjoint(job.names) else self._far).put_back(job)

    def has_work(self) -> bool:
        """Call it only while no game is out: it may ask the format again."""
        if not self._near and self._dealt:
            self._load()
        return bool(self._near or self._far)

    def awaited(self, free: Set[str]) -> set[str]:
        """The remote bots that have games due, and cannot begin one."""
        return self._far.names & self._remote - free

    def give_up_on(self, names: Set[str]) -> list[Job]:
        """Takes out the games that are due of these remote bots."""
        self._dealt = True
        return self._far.take_all(names)

    def choose(self, slot: Slot, slots: Sequence[Slot], free: Set[str]) -> Choice:
        """`free` are the remote bots that can begin a game."""
        full = self._limits.reached(slot, slots)
        if slot.remote:
            job = self._far.take(self._can_go(self._remote - free | full), slot.running)
            jobs = [job] if job else []
        else:
            jobs = self._take_near(slot, slots, full)
        self._dealt |= bool(jobs)
        return _unless(self._limits.hoarded(slot, slots, jobs), jobs, self.put_back)

    def _take_near(self, slot: Slot, slots: Sequence[Slot], full: Set[str]) -> list[Job]:
        # If a slot can keep every bot running, the schedule's own order is the best.
        bots = len(self._roster.entrants)
        in_order = bots <= MAX_RUNNING and not self._limits.binding(slots)
        reach = 1 if in_order else 2 * (bots + len(slots))
        begun, running = set() if in_order else _begun(slot, slots), slot.running

        def can_go(job: Job) -> bool:
            walkover = not self._roster.withdrawn.keys().isdisjoint(job.names)
            return walkover or (full.isdisjoint(job.names) and slot.takes(job))

        def take() -> Job | None:
            nonlocal running
            if job := self._near.take(can_go, running, begun, reach):
                running = [*(n for n in running if n not in job.names), *job.names][-MAX_RUNNING:]
            return job

        return _batch(slot, take, self._near.take_mate)

    def _can_go(self, blocked: Set[str]) -> Callable[[Set[str]], bool]:
        withdrawn = self._roster.withdrawn.keys()
        return lambda bots: blocked.isdisjoint(bots) or not withdrawn.isdisjoint(bots)

    def _load(self) -> None:
        remote, self._dealt = self._remote, False
        self._near = LocalQueue(job for job in self._due() if remote.isdisjoint(job.names))
        far = (job for job in self._due() if not remote.isdisjoint(job.names)) if remote else ()
        self._far = RemoteQueue(far)


class LadderDispatcher:
    """Chooses nothing ahead of time, so that each pairing rests on the latest results."""

    def __init__(self, ladder: Ladder, roster: Roster, reloader: Reloader) -> None:
        self._ladder = ladder
        self._roster = roster
        self._reloader = reloader

    def put_back(self, job: Job) -> None:
        self._ladder.put_back(job)

    def has_work(self) -> bool:
        return True

    def choose(self, slot: Slot, slots: Sequence[Slot], free: Set[str]) -> Choice:
        roster, ladder = self._roster, self._ladder
        playing, remote = roster.playing, roster.remote
        if gone := [name for name in slot.running if name not in playing]:
            return Release(gone)
        if not slot.remote and (greeting := self._reloader.greeting()):
            return greeting
        limits = InstanceLimits(roster.entrants[name] for name in playing)
        blocked, begun = remote - free | limits.reached(slot, slots), _begun(slot, slots)
        able = dict.fromkeys(n for n in playing if n not in blocked and slot.can_run(n))
        jobs = _batch(
            slot,
            lambda: ladder.take(able, lambda job: job.pair not in begun and slot.takes(job)),
            ladder.take_mate,
        )
        if jobs and slot.remote == remote.isdisjoint(jobs[0].names):
            self.put_back(jobs.pop())  # it is first in line for a slot of the other kind
        return _unless(limits.hoarded(slot, slots, jobs), jobs, self.put_back)


def _batch(
    slot: Slot, take: Callable[[], Job | None], take_mate: Callable[[Job], Job | None]
) -> list[Job]:
    jobs = []
    for _ in range(slot.pairs or 1):
        if (job := take()) is None:
            break
        jobs.append(job)
        if slot.pairs and (mate := take_mate(job)):
            jobs.append(mate)
    return jobs


def _unless(hoarded: list[str], jobs: list[Job], put_back: Callable[[Job], None]) -> Choice:
    if not hoarded:
        return jobs
    for job in jobs:
        put_back(job)
    return Release(hoarded)


def _begun(slot: Slot, slots: Sequence[Slot]) -> set[str]:
    """The other game of such a pair is best left to the slot that has its bots."""
    return set() if slot.pairs else {job.pair for other in slots for job in other.jobs}

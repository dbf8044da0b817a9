"""Chooses each idle worker's next order: near the schedule's order, with few bot restarts."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence

from arena.formats.ladder import Ladder
from arena.job import Job
from arena.runner.door import Door
from arena.runner.orders import Greet, Play, Release
from arena.runner.roster import Roster
from arena.runner.slot import Slot
from referee.pool import MAX_RUNNING


class Dispatcher:
    def __init__(
        self,
        due: Callable[[], Iterator[Job]],
        max_instances: Mapping[str, int | None],
        workers: int,
    ) -> None:
        self._due = due
        self._limits = _limits(max_instances, workers)
        # If a worker can keep every bot running, there is no reason to leave the schedule's order.
        in_order = len(max_instances) <= MAX_RUNNING and not self._limits
        self._reach = 1 if in_order else 2 * (len(max_instances) + workers)
        self._jobs = enumerate(due())
        self._ahead: dict[Job, int] = {}  # with its place in the schedule
        self._again: list[Job] = []

    def put_back(self, job: Job) -> None:
        self._again.append(job)

    def has_work(self) -> bool:
        """Call it only while no game is out: with nothing left, it asks the format again."""
        if not self._candidates():
            self._jobs = enumerate(self._due())
        return bool(self._candidates())

    def choose(self, slot: Slot, slots: Sequence[Slot]) -> Job | Release | None:
        others = [other for other in slots if other is not slot]
        full = _at_limit(self._limits, others)
        job = self._best([j for j in self._candidates() if full.isdisjoint(j.names)], slot, others)
        if idle := _idle_and_scarce(self._limits, slot, job):
            return Release(idle)
        if job in self._again:
            self._again.remove(job)
        elif job:
            del self._ahead[job]
        return job

    def _candidates(self) -> list[Job]:
        """No job is ever more than `reach` places ahead of the oldest one still waiting."""
        ahead = self._ahead
        while (
            not ahead
            or next(reversed(ahead.values())) - next(iter(ahead.values())) + 1 < self._reach
        ):
            place, job = next(self._jobs, (0, None))
            if job is None:
                break
            ahead[job] = place
        return [*self._again, *ahead]

    def _best(self, jobs: list[Job], slot: Slot, others: Sequence[Slot]) -> Job | None:
        if self._reach == 1:
            return jobs[0] if jobs else None
        begun = _begun(others)

        def appeal(job: Job) -> tuple[int, bool]:
            return (job.first in slot.running) + (job.second in slot.running), job.pair not in begun

        return max(jobs, key=appeal, default=None)


class LadderDispatcher:
    """Chooses nothing ahead of time, so that each pairing rests on the latest results."""

    def __init__(self, ladder: Ladder, roster: Roster, door: Door) -> None:
        self._ladder = ladder
        self._roster = roster
        self._door = door

    def put_back(self, job: Job) -> None:
        self._ladder.put_back(job)

    def has_work(self) -> bool:
        return True

    def choose(
        self, slot: Slot, slots: Sequence[Slot], away: Container[str] = ()
    ) -> Job | Greet | Release | None:
        """Bots that are `away` cannot play just now, and are not paired."""
        playing, entrants = self._roster.playing, self._roster.entrants
        if gone := [name for name in slot.running if name not in playing]:
            return Release(gone)
        if greeting := self._door.greeting():
            return greeting
        others = [other for other in slots if other is not slot]
        limits = _limits({name: entrants[name].max_instances for name in playing}, len(slots))
        full, begun = _at_limit(limits, others), _begun(others)
        able = dict.fromkeys(name for name in playing if name not in full and name not in away)
        job = self._ladder.take(able, lambda job: job.pair not in begun)
        if idle := _idle_and_scarce(limits, slot, job):
            if job:
                self.put_back(job)
            return Release(idle)
        return job


def _limits(max_instances: Mapping[str, int | None], workers: int) -> dict[str, int]:
    return {name: most for name, most in max_instances.items() if most and most < workers}


def _at_limit(limits: Mapping[str, int], others: Sequence[Slot]) -> set[str]:
    held = Counter(name for other in others for name in _held(other)) if limits else {}
    return {name for name, most in limits.items() if held.get(name, 0) >= most}


def _idle_and_scarce(limits: Mapping[str, int], slot: Slot, job: Job | None) -> list[str]:
    """Such a bot may be just what another worker is waiting for."""
    return [name for name in slot.running if name in limits and not (job and name in job.names)]


def _begun(others: Sequence[Slot]) -> set[str]:
    """The other game of such a pair is best left to the worker that has its bots."""
    return {job.pair for other in others for job in _jobs(other)}


def _held(slot: Slot) -> set[str]:
    return {*slot.running, *(name for job in _jobs(slot) for name in job.names)}


def _jobs(slot: Slot) -> list[Job]:
    return [order.job for order in slot.orders if isinstance(order, Play)]

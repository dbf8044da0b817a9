"""Chooses each idle worker's next order: near the schedule's order, with few bot restarts."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from arena.job import Job
from arena.runner.orders import Order, Play, Release
from referee.host import MAX_RUNNING


class Slot(Protocol):
    order: Order | None
    running: list[str]


class Dispatcher:
    def __init__(
        self,
        due: Callable[[], Iterator[Job]],
        max_instances: Mapping[str, int | None],
        workers: int,
    ) -> None:
        self._due = due
        self._limits = {
            name: most for name, most in max_instances.items() if most and most < workers
        }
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
        held = (
            Counter(name for other in others for name in _held(other) if name in self._limits)
            if self._limits
            else Counter()
        )
        jobs = self._candidates()
        free = [
            job for job in jobs if all(held[name] < self._limits.get(name, 1) for name in job.names)
        ]
        job = self._best(free, slot, others)
        # A scarce bot that sits idle here may be just what another worker is waiting for.
        if idle := [
            name
            for name in slot.running
            if name in self._limits and not (job and name in job.names)
        ]:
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
        # The other game of a pair is best left to the worker that has its bots.
        begun = {other.order.job.pair for other in others if isinstance(other.order, Play)}

        def appeal(job: Job) -> tuple[int, bool]:
            return (job.first in slot.running) + (job.second in slot.running), job.pair not in begun

        return max(jobs, key=appeal, default=None)


def _held(slot: Slot) -> set[str]:
    return {*slot.running, *(slot.order.job.names if isinstance(slot.order, Play) else ())}

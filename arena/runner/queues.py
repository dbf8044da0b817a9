"""The games that are due and not yet out, and which of them suits a slot best."""

from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Set

from arena.model.job import Job


class LocalQueue:
    """Games between launched bots: near the schedule's order, with few bot restarts."""

    def __init__(self, jobs: Iterator[Job]) -> None:
        self._jobs = enumerate(jobs)
        self._ahead: dict[Job, int] = {}  # with its place in the schedule
        self._again: list[Job] = []

    def __bool__(self) -> bool:
        return bool(self._candidates(1))

    def put_back(self, job: Job) -> None:
        self._again.append(job)

    def take(
        self,
        can_go: Callable[[Job], bool],
        running: Container[str],
        begun: Container[str],
        reach: int,
    ) -> Job | None:
        """No job goes out more than `reach` places ahead of the oldest one still waiting."""

        def appeal(job: Job) -> tuple[int, bool]:
            return (job.first in running) + (job.second in running), job.pair not in begun

        jobs = filter(can_go, self._candidates(reach))
        return self._remove(next(jobs, None) if reach == 1 else max(jobs, key=appeal, default=None))

    def take_mate(self, job: Job) -> Job | None:
        """The other game of its pair, which a schedule puts right beside it."""
        self._pull()
        return self._remove(next((j for j in self._candidates(1) if j.pair == job.pair), None))

    def _remove(self, job: Job | None) -> Job | None:
        if job in self._again:
            self._again.remove(job)
        elif job:
            del self._ahead[job]
        return job

    def _candidates(self, reach: int) -> list[Job]:
        places = self._ahead.values()
        while not places or next(reversed(places)) - next(iter(places)) + 1 < reach:
            if not self._pull():
                break
        return [*self._again, *self._ahead]

    def _pull(self) -> bool:
        place, job = next(self._jobs, (0, None))
        if job:
            self._ahead[job] = place
        return job is not None


class RemoteQueue:
    """Games with a remote bot. Each two bots have a line of their own, so none blocks another."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._lines: defaultdict[frozenset[str], deque[Job]] = defaultdict(deque)
        for job in jobs:
            self._lines[frozenset(job.names)].append(job)

    def __bool__(self) -> bool:
        return bool(self._lines)

    @property
    def names(self) -> set[str]:
        return {name for bots in self._lines for name in bots}

    def put_back(self, job: Job) -> None:
        self._lines[frozenset(job.names)].appendleft(job)

    def take(self, can_go: Callable[[Set[str]], bool], running: Container[str]) -> Job | None:
        """The earliest game of any two bots that `can_go`."""
        job = min(
            (line[0] for bots, line in self._lines.items() if can_go(bots)),
            key=lambda job: (job.pair_number, not any(name in running for name in job.names)),
            default=None,
        )
        if job:
            bots = frozenset(job.names)
            self._lines[bots].popleft()
            if not self._lines[bots]:
                del self._lines[bots]
        return job

    def take_all(self, names: Set[str]) -> list[Job]:
        theirs = [bots for bots in self._lines if not names.isdisjoint(bots)]
        return [job for bots in theirs for job in self._lines.pop(bots)]

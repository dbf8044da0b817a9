"""A cluster's workers: which can run which bot, and whose fault a failed start is.

A bot is blamed only when no fit worker can start it, and one of them has started it before.
"""

from collections.abc import Iterable

from arena import log
from arena.text import last_lines
from arena.workers.dask.work import OtherRelease
from arena.workers.messages import Report, output_of
from arena.workers.slots import NoFitWorker, NoWorkers
from arena.workers.strikes import MAX_STRIKES, Strikes


class Machine:
    """A Dask worker."""

    def __init__(self, address: str, name: str, slots: int) -> None:
        self.address = address
        self.name = name
        self.slots = slots
        self.clock_factor: float | None = None
        self.unfit = ""
        """Why the worker is left out, if it is."""
        self.has_run: set[str] = set()
        self.failed_starts = Strikes()

    def can_run(self, name: str) -> bool:
        return not self.failed_starts.is_out(name)

    def has_failed_starts(self) -> bool:
        return not all(map(self.can_run, self.failed_starts))


class Machines:
    def __init__(self) -> None:
        self.by_address: dict[str, Machine] = {}
        self._doubted: set[str] = set()
        """The bots that some worker cannot start."""
        self._blamed: set[str] = set()

    def is_fit(self, machine: Machine) -> bool:
        return self.by_address.get(machine.address) is machine and not machine.unfit

    def refuse(self, machine: Machine, why: str) -> None:
        if not machine.unfit:
            machine.unfit = why
            log.warning(
                "worker_unfit", f"playing without worker {machine.name}: {why}", worker=machine.name
            )

    def started(self, machine: Machine, names: Iterable[str]) -> None:
        for name in names:
            machine.has_run.add(name)
            del machine.failed_starts[name]
            self._blamed.discard(name)
            for other in self._fit() if name in self._doubted else ():
                if not other.can_run(name):
                    other.has_run.discard(name)  # so the fault was that worker's

    def excuse(self, machine: Machine, report: Report, first_try: bool) -> None:
        """Takes out of the report each failed start that may be the worker's fault."""
        for name, why in list(report.no_shows.items()):
            report.no_shows[name] = f"{why} (on worker {machine.name})"
            last_hope = not any(each.can_run(name) for each in self._fit() if each is not machine)
            if first_try and last_hope:
                self._doubted.discard(name)  # it is broken, and gets no games
            elif name not in self._blamed & machine.has_run:
                del report.no_shows[name]
                could = machine.can_run(name)
                machine.failed_starts[name] += MAX_STRIKES if first_try else 1
                if could and not machine.can_run(name):
                    self._doubted.add(name)
                    output = output_of(name, report.logs)
                    words = f"worker {machine.name} cannot start {name}, which {why}"
                    said = f"{words}\n{last_lines(output)}".rstrip()
                    log.warning("start_failed", said, worker=machine.name, bot=name)

    def review(self) -> None:
        """Raises CannotRun if the workers that are here cannot play the event."""
        fit = self._fit()
        if self.by_address and not fit:
            reasons = "\n".join(f"{each.name}: {each.unfit}" for each in self.by_address.values())
            is_ours = all(isinstance(each.unfit, OtherRelease) for each in self.by_address.values())
            error = NoWorkers if is_ours else NoFitWorker
            raise error(f"no worker of the cluster can play this event:\n{reasons}")
        for name in list(self._doubted) if fit else ():
            if not any(each.can_run(name) for each in fit):
                if not (witnesses := [each for each in fit if name in each.has_run]):
                    raise NoFitWorker(f"no worker that is left in the cluster can start {name}")
                self._doubted.remove(name)
                self._blamed.add(name)
                for each in witnesses:
                    del each.failed_starts[name]

    def _fit(self) -> list[Machine]:
        return [machine for machine in self.by_address.values() if not machine.unfit]

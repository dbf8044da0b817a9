"""What comes before a worker's first game: it gets the sources, builds, and measures its speed.

It has no slots until then, since a build or a measurement would take cores from bots on a clock.
"""

from collections.abc import Callable
from statistics import median

from arena import log
from arena.config.event import Entrant
from arena.errors import CannotRun
from arena.model.notice import Notice
from arena.text import counted
from arena.workers.dask.connection import SchedulerConnection
from arena.workers.dask.machines import Machine, Machines
from arena.workers.dask.work import Prepare, Ready, Reply
from arena.workers.speed import clock_factor, speed_in_words

_UNEQUAL = 1.3
"""The ratio of two speeds that gets a warning."""


class Joining:
    def __init__(
        self,
        connection: SchedulerConnection,
        machines: Machines,
        entrants: Callable[[], list[Entrant]],
        reference_speed: float | None,
        warn: Callable[[Notice], None],
    ) -> None:
        self._connection = connection
        self._machines = machines
        self._entrants = entrants
        self._reference = reference_speed
        self._warn = warn
        self._speeds: dict[str, tuple[float, str]] = {}
        """Each worker's speed and name, by address, so that one that returns keeps its factor."""

    def begin(self, machine: Machine) -> None:
        if count := len(_to_build(self._entrants())):
            log.info(
                "worker_joining",
                f"Worker {machine.name} is getting {counted(count, 'bot')} ready.",
                worker=machine.name,
            )
        self._ask(machine)

    def admits(self, machine: Machine, reply: Reply) -> bool:
        """Takes the machine's reply to its Prepare, and says whether it may now play."""
        if not self._machines.is_fit(machine):
            return False
        if isinstance(reply, Ready):
            try:
                self._take_speed(machine, reply.speed)
                return True
            except CannotRun as error:
                reply = str(error)
        if isinstance(reply, str):
            self._machines.refuse(machine, reply)
        else:
            self._ask(machine)
        return False

    def _ask(self, machine: Machine) -> None:
        entrants = self._entrants()
        matters = self._reference or any(each.player.terms.time.base for each in entrants)
        at_once = machine.slots if matters and machine.address not in self._speeds else 0
        work = Prepare(_to_build(entrants), at_once, needs_speed=bool(self._reference))
        self._connection.send(machine, work)

    def _take_speed(self, machine: Machine, measured: float | None) -> None:
        if measured:
            self._speeds[machine.address] = measured, machine.name
        if self._reference:
            machine.clock_factor = clock_factor(self._reference, self._speeds[machine.address][0])
        if measured:
            log.info(
                "speed",
                f"Worker {machine.name} {speed_in_words(measured, machine.clock_factor)}",
                worker=machine.name,
            )
            self._warn_if_unequal()

    def _warn_if_unequal(self) -> None:
        speeds = self._speeds.values()
        (least, slowest), (most, fastest) = min(speeds), max(speeds)
        if most > _UNEQUAL * least and not self._reference:
            middle = median(speed for speed, _ in speeds)
            text = "The workers were of unequal speed, so the same clock was worth more on some."
            detail = (
                f"Worker {fastest} is {most / least:.1f} times as fast as {slowest}. To scale the "
                f"clocks, start afresh with reference_speed = {middle:.3g}, or "
                f"--reference-speed {middle:.3g}."
            )
            self._warn(Notice("", text, detail))


def _to_build(entrants: list[Entrant]) -> list[Entrant]:
    return [each for each in entrants if (each.git or each.source) and not each.failure]

"""The speeds of a cluster's workers, and what they mean for the clocks."""

from statistics import median

from arena import log
from arena.model.notice import Notice
from arena.workers.dask.machines import Machine
from arena.workers.speed import clock_factor, speed_in_words

_UNEQUAL = 1.3
"""The ratio of two speeds that gets a warning."""


class Speeds:
    def __init__(self, reference: float | None) -> None:
        self.reference = reference
        self.known: dict[str, tuple[float, str]] = {}
        """Each worker's speed and name, by address, so that one that returns keeps its factor."""

    def take(self, machine: Machine, measured: float | None) -> list[Notice]:
        """Sets the machine's clock factor, and returns any warning. Raises CannotRun."""
        if measured:
            self.known[machine.address] = measured, machine.name
        if self.reference:
            machine.clock_factor = clock_factor(self.reference, self.known[machine.address][0])
        if not measured:
            return []
        said = f"Worker {machine.name} {speed_in_words(measured, machine.clock_factor)}"
        log.info("speed", said, worker=machine.name)
        (least, slowest), (most, fastest) = min(self.known.values()), max(self.known.values())
        if self.reference or most <= _UNEQUAL * least:
            return []
        middle = median(speed for speed, _ in self.known.values())
        text = "The workers were of unequal speed, so the same clock was worth more on some."
        detail = (
            f"Worker {fastest} is {most / least:.1f} times as fast as {slowest}. To scale the "
            f"clocks, start afresh with reference_speed = {middle:.3g}, or "
            f"--reference-speed {middle:.3g}."
        )
        return [Notice("", text, detail)]

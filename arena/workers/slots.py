"""What the coordinator knows of those who play its games, on this machine or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Container, Sequence

from arena.model.job import Job
from arena.model.notice import Notice
from arena.storage.live import LiveGame
from arena.workers.messages import Order, Play, Report

Reports = list[tuple[Order, Report]]


class Slot(ABC):
    """Where one game at a time is played."""

    remote = False
    """Whether it plays the games that have a remote bot, or the others."""
    pairs = 0
    """How many whole pairs it wants at once; 0 for single games."""
    games = 1
    """How many single games it would take at once, to wait less for the coordinator."""

    def __init__(self) -> None:
        self.orders: list[Order] = []
        """What it is doing."""
        self.running: list[str] = []
        """Its launched bots that are alive."""
        self.game: LiveGame | None = None

    @property
    def jobs(self) -> list[Job]:
        return [order.job for order in self.orders if isinstance(order, Play)]

    @property
    def held(self) -> set[str]:
        """The bots that it runs, or is about to."""
        return {*self.running, *(name for job in self.jobs for name in job.names)}

    def can_run(self, name: str) -> bool:
        return True

    def pairs_elsewhere(self) -> Container[str]:
        """Half-played pairs that another machine is to finish."""
        return ()

    @abstractmethod
    def give(self, orders: Sequence[Order]) -> None:
        """Each gets exactly one report."""

    def begin_no_more(self) -> None:  # noqa: B027
        """If it can, it gives back untried the games that it has not begun."""


class Workers(ABC):
    def __init__(self) -> None:
        self.slots: list[Slot] = []
        self.most_at_once: int | None = None
        """Games; None for as many as there are slots."""
        self.notices: list[Notice] = []
        """What a reader of the results should know of the machines, until it is stored."""

    @property
    def idle(self) -> list[Slot]:
        return [slot for slot in self.slots if not slot.orders]

    @property
    def busy(self) -> bool:
        return any(slot.orders for slot in self.slots)

    @abstractmethod
    def reports(self, timeout: float) -> Reports:
        """Those that have come. It may return early without any."""

    @abstractmethod
    def close(self) -> None:
        """Drops any running games, and ends the bots."""

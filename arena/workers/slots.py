"""The coordinator's side of the protocol in messages.py. Subclasses only carry the messages."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from statistics import fmean

from arena.errors import CannotRun
from arena.model.job import Job
from arena.model.notice import Notice
from arena.storage.live import LiveGame
from arena.workers.messages import Batch, Order, Play, Progress, Recall, Report

Reports = list[tuple[Order, Report]]

_MAX_BATCH = 400


class NoWorkers(CannotRun):
    """The cluster is away or unusable, through no fault of the event."""


class NoFitWorker(CannotRun):
    """No worker that is here can run the bots. If they have played, the workers are at fault."""


class Slot(ABC):
    """Where one game at a time is played."""

    remote = False
    """Whether it plays the games that have a remote bot, or the others."""
    batch_seconds = 0.25
    """How long a batch should take. Longer games go out one at a time."""
    whole_pairs = False
    """Whether it must play both games of a pair."""

    def __init__(self) -> None:
        self.orders: list[Order] = []
        """The orders that it has not reported on yet."""
        self.running: list[str] = []
        """Its launched bots that are alive."""
        self.game: LiveGame | None = None
        self.batch_size = 1
        """How many games would fill `batch_seconds`, to judge by its last batch."""
        self._game_seconds: list[float] = []
        self._can_recall = False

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
    def send(self, message: Batch | Recall) -> None: ...

    def give(self, orders: Sequence[Order]) -> None:
        """Each order gets exactly one report."""
        self.orders, self._can_recall = list(orders), len(orders) > 1
        self.send(Batch(list(orders), 2 * self.batch_seconds, self.whole_pairs))

    def recall(self) -> None:
        """Asks for the games that the worker has not begun. They come back untried."""
        if self.orders and self._can_recall:
            self._can_recall = False
            self.send(Recall())

    def take(self, message: Report | Progress) -> Reports:
        """Returns the orders that this message from the worker settles."""
        if isinstance(message, Progress):
            if self.game and self.game["id"] == message.game["id"]:
                self.game["moves"][message.moves_before :] = message.game["moves"]
            elif not message.moves_before:
                self.game = message.game
            return []
        self.running, self.game = message.running, None
        if message.record:
            self._game_seconds.append(message.seconds)
        if message.goes_on:
            return [(self.orders.pop(0), message)]
        if self._game_seconds:
            fitting = int(self.batch_seconds / fmean(self._game_seconds))
            self.batch_size = max(1, min(fitting, 4 * self.batch_size, _MAX_BATCH))
        orders, self.orders, self._game_seconds = self.orders, [], []
        return [(order, Report() if place else message) for place, order in enumerate(orders)]


class Workers(ABC):
    def __init__(self) -> None:
        self.slots: list[Slot] = []
        self.most_at_once: int | None = None
        """The most games to play at once, or None for one in each slot."""
        self.notices: list[Notice] = []
        """Warnings about the machines, which the coordinator has yet to store."""
        self.games_left: int | None = 1
        """How many games the run could still use slots for, if that is known."""

    def slots_needed(self, games_a_slot: int) -> int:
        left = math.inf if self.games_left is None else math.ceil(self.games_left / games_a_slot)
        return int(min(left, self.most_at_once or math.inf, sys.maxsize))

    @property
    def idle(self) -> list[Slot]:
        return [slot for slot in self.slots if not slot.orders]

    @property
    def busy(self) -> bool:
        return any(slot.orders for slot in self.slots)

    @abstractmethod
    def reports(self, timeout: float) -> Reports:
        """Waits for reports. It may return before the timeout without any."""

    @abstractmethod
    def close(self) -> None:
        """Drops any running games, and ends the bots."""

"""How a running event is changed from within its process. Any thread may send a command."""

import math
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from arena.builds.identity import Identity
from arena.config.event import Entrant, Event
from arena.model.versions import Version
from arena.runner.loans import Loans


@dataclass(frozen=True)
class Admit:
    """Let this bot play, once it has started and is known not to have changed."""

    entrant: Entrant
    identity: Identity
    version: Version | None = None
    """In a league. It then takes the place of its entrant's other version."""
    on_refusal: Callable[[str, bytes], None] | None = None
    """Takes why it is left out and what it printed, which the standings then do not show."""


@dataclass(frozen=True)
class Withdraw:
    name: str
    why: str
    """Words that follow its name."""


@dataclass(frozen=True)
class Reconfigure:
    """Take this event's name and anchors, and its address for remote bots if none is open yet."""

    event: Event


@dataclass(frozen=True)
class Stop:
    drop: bool = False
    """Whether the running games are dropped. If not, they finish."""


Change = Admit | Withdraw | Reconfigure


class Commands:
    def __init__(
        self,
        max_time: float | None = None,
        stop: threading.Event | None = None,
        abort: threading.Event | None = None,
        loans: Loans | None = None,
    ) -> None:
        """Setting `stop` sends a Stop. Setting `abort`, like the end of `max_time`, a drop."""
        self.deadline = time.monotonic() + (max_time or math.inf)
        self.stopping = self.dropping = self.out_of_time = False
        self.loans = loans or Loans()
        self._stops = {Stop(): stop, Stop(drop=True): abort}
        self._queue = queue.SimpleQueue[Change | Stop]()
        self._changes: list[Change] = []

    def send(self, command: Change | Stop) -> None:
        self._queue.put(command)

    def poll(self) -> None:
        """Brings `stopping` and `dropping` up to date. Only the run's own thread may call it."""
        if not self.dropping and time.monotonic() > self.deadline:
            self.out_of_time = not self.stopping
            self.send(Stop(drop=True))
        for stop, flag in self._stops.items():
            if flag and flag.is_set():
                self.send(stop)
        while not self._queue.empty():
            if isinstance(command := self._queue.get(), Stop):
                self.stopping = True
                self.dropping |= command.drop
            else:
                self._changes.append(command)

    def take_changes(self) -> list[Change]:
        changes, self._changes = self._changes, []
        return changes

    def check(self) -> None:
        """For waits before the first game. Raises Stopped."""
        self.poll()
        if self.stopping:
            raise Stopped


class Stopped(Exception):
    """The run was stopped before it was ready to play."""

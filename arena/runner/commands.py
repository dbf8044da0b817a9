"""The one queue by which a run is steered. Any thread may send a command."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from arena.config.event import Entrant, Event
from arena.model.facts import Identity
from arena.waiting import Check
from arena.workers.sharing import Share


@dataclass(frozen=True)
class Admit:
    """Let this bot play, once it has started and is known not to have changed."""

    entrant: Entrant
    identity: Identity


@dataclass(frozen=True)
class Withdraw:
    name: str
    why: str
    """Words that follow its name."""


@dataclass(frozen=True)
class Reconfigure:
    """Take this event's name and anchors, and its address for remote bots if none is open yet."""

    event: Event


class Amend:
    """Make the amendments that have been asked for in the store, once no game is being played."""


@dataclass(frozen=True)
class Lend:
    """Leave the first slot's core idle, from the end of its game until `returned` is set."""

    granted: threading.Event = field(default_factory=threading.Event)
    returned: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Stop:
    drop: bool = False
    """Whether the running games are dropped. If not, they finish."""


Change = Admit | Withdraw | Reconfigure
Command = Change | Amend | Lend | Stop


class Commands:
    """Only the thread that runs the event may call any method but `send` and `borrow_core`."""

    def __init__(
        self,
        max_time: float | None = None,
        stop: threading.Event | None = None,
        abort: threading.Event | None = None,
        share: Share | None = None,
    ) -> None:
        """Setting `stop` sends a Stop. Setting `abort`, like the end of `max_time`, drops games."""
        self.share = share
        """The run's part in cores that other runs use too. None if it has them to itself."""
        self.stopping = self.dropping = self.amending = self.out_of_time = False
        self.playing = threading.Event()
        """It is set once the run has passed its checks."""
        self._deadline = time.monotonic() + (max_time or math.inf)
        self.triggers: list[tuple[Callable[[], object], Command]] = [
            (self._has_run_out_of_time, Stop(drop=True)),
            (lambda: stop and stop.is_set(), Stop()),
            (lambda: abort and abort.is_set(), Stop(drop=True)),
        ]
        """For whatever cannot send: each command is sent for as long as its condition holds."""
        self._queue = queue.SimpleQueue[Command]()
        self._changes: list[Change] = []
        self._loans = deque[Lend]()

    def send(self, command: Command) -> None:
        self._queue.put(command)

    def poll(self) -> None:
        """Takes in what has been sent."""
        for condition, trigger in self.triggers:
            if condition():
                self.send(trigger)
        self.amending = False
        while not self._queue.empty():
            if isinstance(command := self._queue.get(), Stop):
                self.stopping = True
                self.dropping |= command.drop
            elif isinstance(command, Amend):
                self.amending = True
            elif isinstance(command, Lend):
                self._loans.append(command)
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

    def reset(self) -> None:
        """Makes it ready for another run. Only loans of the core carry over."""
        self.poll()
        self.stopping = self.dropping = False
        self._changes = []
        self.playing.clear()

    @contextmanager
    def borrow_core(self, check: Check) -> Iterator[None]:
        """For any other thread. Within it, no game is played on the first slot's core."""
        self.send(loan := Lend())
        try:
            while not loan.granted.wait(0.1):
                check()
            yield
        finally:
            loan.returned.set()

    @property
    def is_core_lent(self) -> bool:
        return any(each.granted.is_set() and not each.returned.is_set() for each in self._loans)

    def lend_core(self) -> bool:
        """Call it while the core is idle. Says whether the core is lent.

        After each loan it says no once, so that borrowers cannot keep the run from playing.
        """
        if self._loans and self._loans[0].returned.is_set():
            self._loans.popleft()
            return False
        if self._loans:
            self._loans[0].granted.set()
        return bool(self._loans)

    def _has_run_out_of_time(self) -> bool:
        if is_late := not self.dropping and time.monotonic() > self._deadline:
            self.out_of_time = not self.stopping
        return is_late


class Stopped(Exception):
    """The run was stopped before it was ready to play."""

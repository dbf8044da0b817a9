"""Worker processes on this machine, as slots. One that dies is replaced."""

import selectors
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any, Self

from arena.errors import CannotRun
from arena.text import last_lines
from arena.workers.messages import Batch, Recall, Report, Setup, Started
from arena.workers.slots import Reports, Slot, Workers
from arena.workers.strikes import MAX_STRIKES


class WorkerProcess:
    """A worker process, with a channel for each of its slots and `extra` channels for itself."""

    environment: Mapping[str, str] | None = None
    """The worker and its bots get these variables. None gives them this process's own."""

    def __init__(
        self,
        module: str,
        slots: Sequence["LocalSlot"],
        extra: int,
        selector: selectors.BaseSelector,
    ) -> None:
        self.slots = slots
        self._module = module
        self._count = len(slots) + extra
        self._selector = selector
        self.channels: list[Connection[Any, Any]] = []

    def start(self) -> None:
        pairs = [socket.socketpair() for _ in range(self._count)]
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed in reap
        with ExitStack() as closing:
            theirs = [closing.enter_context(pair[1]).fileno() for pair in pairs]
            # A session of its own keeps the terminal's Ctrl-C from it and from its bots.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", self._module, *map(str, theirs)],
                stdin=subprocess.PIPE,
                stdout=self._errors,
                stderr=self._errors,
                pass_fds=theirs,
                env=self.environment,
                start_new_session=True,
            )
        self.channels = [Connection(ours.detach()) for ours, _ in pairs]
        for channel in self.channels:
            self._selector.register(channel, selectors.EVENT_READ, self)
        for slot, channel in zip(self.slots, self.channels, strict=False):
            slot.channel = channel

    def read(self, channel: "Connection[Any, Any]") -> Reports:
        if channel.closed:  # the process has been replaced since the channel was found readable
            return []
        try:
            return self.take(channel, channel.recv())
        except (EOFError, OSError):
            return self._replace()

    def take(self, channel: "Connection[Any, Any]", message: Any) -> Reports:
        return self.slots[self.channels.index(channel)].take(message)

    def restart(self, last_words: str) -> None:
        self.start()

    def dismiss(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def reap(self) -> str:
        """Waits for a dismissed worker, and says how it ended."""
        if not self.channels:
            return ""
        status = self.wait()
        while self.channels:
            self._selector.unregister(self.channels[-1])
            self.channels.pop().close()
        with self._errors:
            self._errors.seek(0)
            words = last_lines(self._errors.read(), 6)
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"its worker process {how}\n{words}".rstrip()

    def wait(self, seconds: float = 3) -> int:
        try:
            return self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()

    def _replace(self) -> Reports:
        self.dismiss()
        self.wait()
        reports: Reports = []
        for channel in self.channels:  # games that it finished before it died still count
            with suppress(EOFError, OSError):
                while channel.poll():
                    reports += self.take(channel, channel.recv())
        words = self.reap()
        for slot in self.slots:
            reports += slot.take(Report(death=words))
        self.restart(words)
        return reports


class LocalSlot(Slot):
    channel: "Connection[Any, Any]"

    def send(self, message: Batch | Recall) -> None:
        send(self.channel, message)


class LocalProcess(WorkerProcess):
    def __init__(self, slot: LocalSlot, setup: Setup, selector: selectors.BaseSelector) -> None:
        super().__init__("arena.workers.local_process", [slot], 0, selector)
        self._setup = setup
        self._tries = 0
        """How many processes in a row were started without answering their Setup."""

    def start(self) -> None:
        super().start()
        self._tries += 1
        send(self.channels[0], self._setup)

    def take(self, channel: "Connection[Any, Any]", message: Any) -> Reports:
        if isinstance(message, Started):
            self._tries = 0
            return []
        return super().take(channel, message)

    def restart(self, last_words: str) -> None:
        if self._tries >= MAX_STRIKES:
            raise CannotRun(
                f"a worker died at its start {MAX_STRIKES} times; the last time {last_words}"
            )
        self.start()


class LocalWorkers(Workers):
    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._environment = environment
        self.selector = selectors.DefaultSelector()
        self._children: list[WorkerProcess] = []

    def start(self, setups: Sequence[Setup]) -> Self:
        """Starts a worker for each setup."""
        self.most_at_once = len(setups)
        try:
            for setup in setups:
                self.adopt(LocalProcess(LocalSlot(), setup, self.selector))
        except BaseException:
            self.close()
            raise
        return self

    def adopt(self, child: WorkerProcess) -> None:
        child.environment = self._environment
        child.start()
        self._children.append(child)
        # A remote bot has few processes, so the slots for its games choose first.
        self.slots = sorted([*self.slots, *child.slots], key=lambda slot: not slot.remote)

    def remove(self, slot: LocalSlot) -> None:
        """Ends the slot's worker, and its bots with it."""
        (child,) = (each for each in self._children if slot in each.slots)
        self._children.remove(child)
        self.slots.remove(slot)
        child.dismiss()
        child.reap()

    def reports(self, timeout: float) -> Reports:
        ready: list[Any] = [key for key, _ in self.selector.select(timeout)]
        return [report for key in ready for report in key.data.read(key.fileobj)]

    def close(self) -> None:
        for child in self._children:
            child.dismiss()
        for child in self._children:
            child.reap()
        self.selector.close()


def send(channel: "Connection[Any, Any]", message: object) -> None:
    with suppress(OSError):  # a death shows when the channel is read
        channel.send(message)

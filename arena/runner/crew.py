"""The coordinator's hold on its worker processes. A worker that dies is replaced."""

import selectors
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from arena.runner.orders import Order, Report, Setup
from arena.text import last_lines


class Worker:
    def __init__(self, setup: Setup, selector: selectors.BaseSelector) -> None:
        self._setup = setup
        self._selector = selector
        self.order: Order | None = None
        """What it is doing."""
        self.running: list[str] = []
        """Its bots that are alive."""
        self._channel: Connection[Order | Setup, Report]
        self._start()

    def give(self, order: Order) -> None:
        self.order = order
        self._send(order)

    def read(self) -> Report:
        self.order = None
        try:
            report = self._channel.recv()
        except (EOFError, OSError):
            self.dismiss()
            report = Report(death=self.reap())
            self._start()
        self.running = report.running
        return report

    def dismiss(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def reap(self) -> str:
        """Waits for a dismissed worker, and says how it ended."""
        try:
            status = self._process.wait(3)
        except subprocess.TimeoutExpired:
            self._process.kill()
            status = self._process.wait()
        self._selector.unregister(self._channel)
        self._channel.close()
        with self._errors:
            self._errors.seek(0)
            words = last_lines(self._errors.read(), 6)
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"its worker process {how}\n{words}".rstrip()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed in reap
        with theirs:
            # A session of its own keeps the terminal's Ctrl-C from it and from its bots.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "arena.runner.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=self._errors,
                stderr=self._errors,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._channel = Connection(ours.detach())
        self._selector.register(self._channel, selectors.EVENT_READ, self)
        self._send(self._setup)

    def _send(self, message: Order | Setup) -> None:
        with suppress(OSError):  # a death shows in `read`
            self._channel.send(message)


class Crew:
    def __init__(self, wake: int) -> None:
        """`reports` returns early when the descriptor `wake` is readable."""
        self.workers: list[Worker] = []
        self._selector = selectors.DefaultSelector()
        self._selector.register(wake, selectors.EVENT_READ)

    def hire(self, setups: Sequence[Setup]) -> None:
        for setup in setups:
            self.workers.append(Worker(setup, self._selector))

    @property
    def idle(self) -> list[Worker]:
        return [worker for worker in self.workers if worker.order is None]

    @property
    def busy(self) -> bool:
        return any(worker.order for worker in self.workers)

    def reports(self, timeout: float) -> list[tuple[Order | None, Report]]:
        """Each report that has come, with its order. An idle worker's death has none."""
        ready: list[Worker] = [key.data for key, _ in self._selector.select(timeout) if key.data]
        return [(worker.order, worker.read()) for worker in ready]

    def close(self) -> None:
        """Drops any running games. Returns when the workers are gone."""
        for worker in self.workers:
            worker.dismiss()
        for worker in self.workers:
            worker.reap()
        self._selector.close()

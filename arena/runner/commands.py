"""Turns Ctrl-C and SIGTERM into requests that the coordinator takes up between two writes."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


class Requests:
    def __init__(self, wake: int) -> None:
        self.wake = wake
        """Readable after a signal."""
        self.finish = False
        """Start no more games."""
        self.drop = False
        """Do not wait for the running ones either."""

    def handle(self, number: int, _: object) -> None:
        self.drop |= self.finish or number != signal.SIGINT
        self.finish = True

    def drain(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.wake, 1024)


@contextmanager
def stop_requests() -> Iterator[Requests]:
    with ExitStack() as undo:
        reader, writer = os.pipe()
        for descriptor in (reader, writer):
            os.set_blocking(descriptor, False)
            undo.callback(os.close, descriptor)
        requests = Requests(reader)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer, warn_on_full_buffer=False))
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            numbers.append(signal.SIGHUP)
        for number in numbers:
            undo.callback(signal.signal, number, signal.signal(number, requests.handle))
        yield requests

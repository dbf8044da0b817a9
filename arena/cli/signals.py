"""Turns Ctrl-C and SIGTERM into requests that a run takes up between two writes."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TypedDict


class Controls(TypedDict):
    """What a command passes to `run_event` and `run_match`, whatever its flags."""

    stop: threading.Event
    abort: threading.Event
    progress: bool


@contextmanager
def controlled() -> Iterator[Controls]:
    """A first Ctrl-C lets the running games finish. A second, or another signal, drops them."""
    stop, abort = threading.Event(), threading.Event()
    heard: list[int] = []

    def handle(number: int, _: object) -> None:
        heard.append(number)
        if heard.count(signal.SIGINT) > 2:  # the run is in a step that does not look at them
            raise KeyboardInterrupt
        # Each is set by one signal only: a handler that interrupted `set` would wait for its lock.
        if heard == [signal.SIGINT]:
            stop.set()
        elif heard == [number] or heard == [signal.SIGINT, number]:
            abort.set()

    with ExitStack() as undo:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # by nohup
                undo.callback(signal.signal, number, signal.signal(number, handle))
        yield Controls(stop=stop, abort=abort, progress=True)

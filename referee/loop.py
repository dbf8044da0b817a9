"""The event loop of a referee: asyncio's, with a short cut for the commonest round.

Nearly every round of a game waits for one descriptor and calls its reader. Here the selector makes
that call itself and goes on waiting, until there is anything else to do. Callbacks run in the same
order as on asyncio's own loop, on which a referee works too, only more slowly.
"""

import asyncio
import os
import select
import selectors
from collections.abc import Callable
from contextvars import Context
from functools import partial
from time import monotonic
from typing import Any, TypeVarTuple

_LONGEST_WAIT = 3600
_Ts = TypeVarTuple("_Ts")


def new_loop() -> asyncio.AbstractEventLoop:
    return _Loop() if hasattr(select, "epoll") else asyncio.new_event_loop()


class _Selector(selectors.DefaultSelector):
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self._loop = loop
        self._epoll = select.epoll.fromfd(os.dup(self.fileno()))
        self.readers: dict[tuple[int, int], Callable[[], object]] = {}
        """By the descriptor and its events, as epoll reports them."""
        self.scheduled = False
        """The loop has been given a callback or a timer."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        left = _LONGEST_WAIT if timeout is None else timeout
        deadline, self.scheduled = monotonic() + left, False
        while left > 0:
            ready = self._epoll.poll(left, 2)
            if len(ready) != 1 or (reader := self.readers.get(ready[0])) is None:
                break
            try:
                reader()
            except Exception as error:
                self._loop.call_exception_handler({"message": "in a reader", "exception": error})
            if self.scheduled:
                return []
            left = deadline - monotonic()
        return super().select(0)

    def close(self) -> None:
        self._epoll.close()
        super().close()


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._short_cut = _Selector(self)
        super().__init__(self._short_cut)

    def add_reader(self, fd: Any, callback: Callable[[*_Ts], object], *args: *_Ts) -> None:
        super().add_reader(fd, callback, *args)
        self._short_cut.readers[_readable(fd)] = partial(callback, *args) if args else callback

    def remove_reader(self, fd: Any) -> bool:
        self._short_cut.readers.pop(_readable(fd), None)
        return super().remove_reader(fd)

    def call_soon(
        self, callback: Callable[[*_Ts], object], *args: *_Ts, context: Context | None = None
    ) -> asyncio.Handle:
        self._short_cut.scheduled = True
        return super().call_soon(callback, *args, context=context)

    def call_at(
        self,
        when: float,
        callback: Callable[[*_Ts], object],
        *args: *_Ts,
        context: Context | None = None,
    ) -> asyncio.TimerHandle:
        self._short_cut.scheduled = True
        return super().call_at(when, callback, *args, context=context)


def _readable(file: Any) -> tuple[int, int]:
    return file if isinstance(file, int) else file.fileno(), select.EPOLLIN

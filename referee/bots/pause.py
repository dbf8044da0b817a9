"""Keeps a sandboxed bot off the processor while it owes the referee nothing.

The referee sends the signals itself, because the keeper would act on a message only after a clock
had started. `processes/syscalls.py` keeps the bot from undoing them.
"""

import asyncio
import os
import signal
import time

from referee.processes.process import Process
from referee.session import Link
from referee.v1.referee_pb2 import RefereeMessage

SETTLE = 0.1
"""The most seconds that a bot gets, while no clock runs, to finish what it is doing."""
_TIDY = 0.05
"""The most seconds that a bot can save up for tidying after its moves. Each move adds _MOMENT."""
_MOMENT = 0.002
_SHARE = 0.005
"""The largest fraction of a pause for which a bot may run in order to keep its connection."""
_LONGEST_GAP = 4
_LONGEST_STOP = 1


class PausingLink:
    """A link whose bot can be paused, and is woken by whatever is sent to it."""

    def __init__(self, link: Link, process: Process, *, pings: bool) -> None:
        """A bot that `pings` runs for a moment now and then. If it were paused just before the
        answer to a keepalive ping, it would wake to find the ping timed out, and hang up.
        """
        self._link = link
        self._process = process
        self._pings = pings
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        """Is set for as long as the bot is paused."""
        self._closed = False
        self._in_hand = 0.0

    def send(self, message: RefereeMessage) -> int:
        self._wake()  # before sending, which starts the bot's clock
        return self._link.send(message)

    def close(self) -> None:
        self._closed = True
        self._wake()
        self._link.close()

    async def pause(self) -> None:
        """Pauses the bot after its move, but first gives it a moment to cancel any alarm.

        A bot that uses up its time for tidying gets no more in this game, so it gains little.
        """
        began = time.monotonic()
        while time.monotonic() - began < self._in_hand and self._is_busy():
            await asyncio.sleep(0.001)
        left = self._in_hand - (time.monotonic() - began)
        self._in_hand = min(left + _MOMENT, _TIDY) if left > 0 else 0
        await self._stop()

    async def settle(self) -> None:
        """Pauses the bot once it has nothing to do, or has had its time."""
        self._in_hand = _TIDY
        deadline = time.monotonic() + SETTLE
        while not self._timer and time.monotonic() < deadline:
            await asyncio.sleep(_MOMENT)
            if not self._is_busy():
                break
        await self._stop()

    def _is_busy(self) -> bool:
        os.sched_yield()  # on a shared core, this usually lets it finish
        return bool(self._process.thread_states() & {"R", "D"})

    async def _stop(self) -> None:
        """Waits until all threads stop. Each must run to do so, which would delay the opponent."""
        if self._timer or self._closed:
            return
        self._hold(_MOMENT / _SHARE)
        deadline = time.monotonic() + _LONGEST_STOP
        os.sched_yield()
        while self._process.thread_states() & {"R", "S"} and time.monotonic() < deadline:
            await asyncio.sleep(0.001)

    def _wake(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
            self._process.signal_sandbox(signal.SIGCONT)

    def _hold(self, seconds: float) -> None:
        # The signal is repeated, since the kernel drops one that arrives during a thread's exec.
        self._process.signal_sandbox(signal.SIGSTOP)
        if self._pings:
            self._timer = self._loop.call_later(seconds, self._allow_moment)
        else:
            self._timer = self._loop.call_later(seconds, self._hold, seconds)

    def _allow_moment(self) -> None:
        self._timer = self._loop.call_later(_MOMENT, self._end_moment, time.monotonic())
        self._process.signal_sandbox(signal.SIGCONT)

    def _end_moment(self, began: float) -> None:
        """Pauses the bot again. The longer it ran, the longer it waits before it next runs."""
        self._hold(min((time.monotonic() - began) / _SHARE, _LONGEST_GAP))

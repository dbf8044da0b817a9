"""One bot's connection. It checks what a transport delivers, and keeps the first fault."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Protocol

from referee.core.clock import TICK, Stopwatch
from referee.core.protocol import Fault, Stream
from referee.core.reasons import Code, Reason
from referee.v1.referee_pb2 import BotMessage, RefereeMessage


def now() -> int:
    return time.monotonic_ns() // 1000


class Link(Protocol):
    """A transport's sending side. What it receives, it gives to `Session.deliver` or `fail`."""

    def send(self, message: RefereeMessage) -> int:
        """Never blocks. Returns the time, taken after encoding and before writing.

        The caller may change a turn's message, to use it again, once the bot has answered.
        """

    def close(self) -> None:
        """Ends the stream after what was sent."""


class Session:
    def __init__(self) -> None:
        self.stream = Stream()
        self.fault: Fault | None = None
        """The first fault. The stream is of no use after one."""
        self.on_reply: Callable[[str, BotMessage, int], None] | None = None
        self.on_change: Callable[[], None] | None = None
        """Called after a fault, a `hello` or a `ready`."""
        self.on_follow_up: Callable[[int], None] | None = None
        """Called with the time when the transport puts a further question in the open turn."""
        self.pause: Callable[[], Awaitable[None]] | None = None
        """If the bot can be paused: stops it until the next message is sent to it."""

    def connect(self, link: Link) -> None:
        """The transport calls this before it delivers anything."""
        self.link = link

    def deliver(self, message: BotMessage, arrived: int) -> None:
        if self.fault:
            return
        try:
            kind = self.stream.accept(message)
        except Fault as fault:
            self.fail(fault)
            return
        if kind in ("move", "resign"):
            if self.on_reply:
                self.on_reply(kind, message, arrived)
        elif kind and self.on_change:
            self.on_change()

    def note_text(self, direction: str, text: bytes) -> None:
        """Is told the raw text to or from an engine. Only a traced session keeps it."""

    def fail(self, fault: Fault) -> None:
        if self.fault is None:
            self.fault = fault.with_traceback(None)
            if self.on_change:
                self.on_change()

    async def start(self, message: RefereeMessage, seconds: float) -> None:
        """Sends `start`, and waits until the bot is ready or at fault."""
        self.stream.open_game()
        self.link.send(message)
        await self.wait(seconds)

    async def wait(self, seconds: float) -> None:
        """Waits for the awaited message. Check `fault` afterwards."""
        changed, watch = asyncio.Event(), Stopwatch(now())
        self.on_change = changed.set
        try:
            while self.stream.awaited and not self.fault:
                if watch.look(now()) > seconds * 1e6:
                    words = f"did not send {self.stream.awaited} within {seconds:g} seconds"
                    self.fail(Fault(Reason.TIME, words, Code.NO_ANSWER, self.stream.awaited))
                timer = asyncio.get_running_loop().call_later(TICK / 1e6, changed.set)
                await changed.wait()
                changed.clear()
                timer.cancel()
        finally:
            self.on_change = None

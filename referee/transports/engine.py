"""What UCI and GTP share: an engine's lines of text, which stand for the protocol's messages."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from referee.core.protocol import Fault, protocol_error
from referee.core.reasons import Code, Reason
from referee.transports.codec import MAX_MESSAGE
from referee.v1.referee_pb2 import BotMessage, RefereeMessage, Start, Turn


class Engine(ABC):
    """Translates for one process, and does no I/O. Any method may raise a Fault."""

    game: ClassVar[str]
    greeting: ClassVar[bytes]

    def __init__(self) -> None:
        self.unfinished = b""
        self.follow_up = b""
        """A further question that an answer has led to. Whoever sends it also clears it."""

    def encode(self, message: RefereeMessage) -> bytes:
        if message.HasField("turn"):
            return self._turn(message.turn).encode()
        if not message.HasField("start"):
            return b""  # neither protocol has a word for a game's end
        for name, value in message.start.params.items():
            if not f"{name}{value}".isprintable():
                raise refusal(f"cannot be sent the param {name!r}, which is not one plain line")
        return self._start(message.start).encode()

    def feed(self, data: bytes) -> Iterable[BotMessage]:
        *lines, self.unfinished = (self.unfinished + data).split(b"\n")
        for line in lines:
            if (message := self._read(line)) is not None:
                yield message
        if len(self.unfinished) > MAX_MESSAGE:
            raise protocol_error("sent a line of over 1 MiB")

    @abstractmethod
    def _start(self, start: Start) -> str: ...

    @abstractmethod
    def _turn(self, turn: Turn) -> str: ...

    @abstractmethod
    def _read(self, line: bytes) -> BotMessage | None:
        """The message that a line stands for, if any. An empty one counts towards MAX_IGNORED."""


def refusal(words: str) -> Fault:
    """The engine cannot play as the event asks. That is a mistake in the event, and no forfeit."""
    return Fault(Reason.ABSENT, words, Code.REFUSED_SETTING)

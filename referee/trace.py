"""A session that notes every message, for `--trace` and `arena check`.

During a game it only keeps the messages. Turning them into text is left until no clock runs.
"""

from copy import deepcopy
from typing import Any, NamedTuple

from referee.core.protocol import Fault
from referee.session import Link, Session, now
from referee.transports.codec import json_fields
from referee.v1.referee_pb2 import BotMessage, RefereeMessage

MAX_KEPT = 16 << 20
"""The most bytes of a bot's messages that one session keeps between calls of `take_trace`."""

_Kept = BotMessage | RefereeMessage | Fault | tuple[str, bytes]


class Noted(NamedTuple):
    time: int
    """On the monotonic clock, in microseconds."""
    direction: str
    """`to_bot` or `from_bot`."""
    content: dict[str, Any]
    """`message`, as the json transport writes it; an engine's `text`; or `fault`, in words."""


class TracedSession(Session):
    def __init__(self) -> None:
        super().__init__()
        self._kept: list[tuple[int, _Kept]] = []
        self._size = 0

    def connect(self, link: Link) -> None:
        self._traced = _TracedLink(link, self._kept)
        super().connect(self._traced)

    def deliver(self, message: BotMessage, arrived: int) -> None:
        self._size += message.ByteSize() + 100
        if self._size <= MAX_KEPT and not self.fault:
            self._kept.append((arrived, message))
        super().deliver(message, arrived)

    def note_text(self, direction: str, text: bytes) -> None:
        self._size += len(text) + 100
        if text and self._size <= MAX_KEPT:
            self._kept.append((now(), (direction, text)))

    def fail(self, fault: Fault) -> None:
        if not self.fault and not self._traced.closed:
            self._kept.append((now(), fault))
        super().fail(fault)

    def take_trace(self) -> list[Noted]:
        noted = [_noted(*each) for each in self._kept]
        self._kept.clear()
        self._size = 0
        return noted


class _TracedLink:
    def __init__(self, link: Link, kept: list[tuple[int, _Kept]]) -> None:
        self._link = link
        self._kept = kept
        self.closed = False

    def send(self, message: RefereeMessage) -> int:
        place = len(self._kept)  # sending may note a fault, which must come after this message
        sent_at = self._link.send(message)
        self._kept.insert(place, (sent_at, deepcopy(message)))
        return sent_at

    def close(self) -> None:
        self.closed = True
        self._link.close()


def _noted(time: int, what: _Kept) -> Noted:
    if isinstance(what, tuple):
        return Noted(time, what[0], {"text": what[1].decode(errors="replace")})
    if isinstance(what, Fault):
        return Noted(time, "from_bot", {"fault": what.words})
    direction = "from_bot" if isinstance(what, BotMessage) else "to_bot"
    return Noted(time, direction, {"message": json_fields(what)})

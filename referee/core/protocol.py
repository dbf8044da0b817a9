"""The order of messages on one bot's stream, across its games. No I/O.

The referee awaits at most one thing at a time: `hello`, then `ready` after each `start`, and a
reply after each `turn`. Anything else is ignored or is a fault, as `accept` decides.
"""

import math
from dataclasses import dataclass

from referee.core.reasons import Code, Reason
from referee.v1.referee_pb2 import BotMessage, Hello, ScoreScale

MAX_IGNORED = 10_000
"""The most ignored messages in a row. A flood would take processor time from the opponent."""


@dataclass(eq=False)
class Fault(Exception):
    """What a bot did that makes it lose. Programs read the fields, and only people read `words`."""

    reason: Reason
    words: str
    """Follows the bot's name in a sentence, and may quote the bot's command or output."""
    code: Code | None = None
    """None if the reason says all that is known, as it does for a resignation."""
    kind: str = ""
    """The kind of message that came out of turn, or that was awaited and did not come."""
    transport: str = ""
    """The transport that the bot seems to speak, if it was given another."""

    def __post_init__(self) -> None:
        super().__init__(self.reason, self.words)  # pickle makes an exception from its args


def protocol_error(words: str, code: Code = Code.GARBAGE, kind: str = "") -> Fault:
    return Fault(Reason.PROTOCOL_ERROR, words, code, kind)


def version_in(hello: Hello) -> str:
    """The bot's version, cut to the length that is stored."""
    return hello.version[:200]


def score_scale_in(hello: Hello) -> ScoreScale | None:
    """The bot's score scale, or None if it declares no scale that makes sense."""
    scale = hello.score_scale
    reach = scale.win - scale.even if scale.HasField("win") else 1
    sound = math.isfinite(scale.even) and 0 < reach < math.inf
    return scale if hello.HasField("score_scale") and sound else None


class Stream:
    def __init__(self) -> None:
        self.hello = Hello()
        self.awaited: str | None = "hello"
        """`hello`, `ready`, `move`, or None when the bot owes nothing."""
        self._turn_id = 0
        self._ignored = 0

    def open_game(self) -> None:
        self.awaited = "ready"

    def open_turn(self) -> int:
        self.awaited = "move"
        self._turn_id += 1
        return self._turn_id

    def accept(self, message: BotMessage) -> str | None:
        """The message's kind if it was awaited, and None if it is to be ignored. Raises Fault."""
        if self.awaited == "move" and message.move.id == self._turn_id:  # nearly every message
            self.awaited, self._ignored = None, 0
            return "move"
        kind: str | None = message.WhichOneof("kind")
        if kind is None:
            return self._ignore()
        if self.awaited == "hello":
            if kind != "hello":
                raise protocol_error(f"sent {kind} before hello", Code.BEFORE_HELLO, kind)
            self.hello = message.hello
        elif kind in ("move", "resign"):
            turn_id = message.move.id if kind == "move" else message.resign.id
            if turn_id <= 0:
                words = f"sent a {kind} with id {turn_id}; it must be the turn's id"
                raise protocol_error(words, Code.WRONG_ID)
            if turn_id > self._turn_id:
                words = f"sent a {kind} for turn {turn_id}, which it had not been sent"
                raise protocol_error(words, Code.WRONG_ID)
            if turn_id < self._turn_id or self.awaited != "move":
                return self._ignore()
        elif kind != self.awaited:
            raise protocol_error(f"sent {kind} out of turn", Code.OUT_OF_TURN, kind)
        self.awaited = None
        self._ignored = 0
        return kind

    def _ignore(self) -> str | None:
        self._ignored += 1
        if self._ignored > MAX_IGNORED:
            raise protocol_error(f"sent over {MAX_IGNORED:,} stale or unknown messages in a row")
        return None

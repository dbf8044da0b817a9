"""The order of messages on one bot's stream, across its games. No I/O.

The referee awaits at most one thing at a time: `hello`, then `ready` after each `start`, and a
reply after each `turn`. Anything else is ignored or is a fault, as `accept` decides.
"""

import math

from referee.core.reasons import Reason
from referee.v1.referee_pb2 import BotMessage, Hello, ScoreScale

MAX_IGNORED = 10_000
"""Ignored messages in a row. Without a cap, a flood would use up the opponent's processor."""


class Fault(Exception):
    """A bot's fault, for which it forfeits. `words` follow the bot's name in a sentence."""

    def __init__(self, reason: Reason, words: str) -> None:
        super().__init__(reason, words)
        self.reason = reason
        self.words = words


def protocol_error(words: str) -> Fault:
    return Fault(Reason.PROTOCOL_ERROR, words)


def version_in(hello: Hello) -> str:
    """As it is recorded."""
    return hello.version[:200]


def score_scale_in(hello: Hello) -> ScoreScale | None:
    """None if it declares none, or one that makes no sense."""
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
                raise protocol_error(f"sent {kind} before hello")
            self.hello = message.hello
        elif kind in ("move", "resign"):
            turn_id = message.move.id if kind == "move" else message.resign.id
            if turn_id <= 0:
                raise protocol_error(f"sent a {kind} with id {turn_id}; it must be the turn's id")
            if turn_id > self._turn_id:
                raise protocol_error(
                    f"sent a {kind} for turn {turn_id}, which it had not been sent"
                )
            if turn_id < self._turn_id or self.awaited != "move":
                return self._ignore()
        elif kind != self.awaited:
            raise protocol_error(f"sent {kind} out of turn")
        self.awaited = None
        self._ignored = 0
        return kind

    def _ignore(self) -> str | None:
        self._ignored += 1
        if self._ignored > MAX_IGNORED:
            raise protocol_error(f"sent over {MAX_IGNORED:,} stale or unknown messages in a row")
        return None

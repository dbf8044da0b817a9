"""Why a game ended. The values are those of the protocol and of the move log."""

from enum import StrEnum


class Reason(StrEnum):
    RULES = "rules"
    RESIGNATION = "resignation"
    ADJUDICATION = "adjudication"
    TIME = "time"
    ILLEGAL_MOVE = "illegal_move"
    DISCONNECT = "disconnect"
    PROTOCOL_ERROR = "protocol_error"
    ABSENT = "absent"
    """The bot was not there to play. The game scores, and is not rated."""


FORFEITS = (
    Reason.TIME,
    Reason.ILLEGAL_MOVE,
    Reason.DISCONNECT,
    Reason.PROTOCOL_ERROR,
    Reason.ABSENT,
)
"""The endings that are a bot's fault."""

THEN_OUTPUT = ", and left a message unfinished"
"""In a loss on time, what follows this quotes the bot's output."""
_OWN_WORDS = (
    Reason.RULES,
    Reason.ADJUDICATION,
    Reason.RESIGNATION,
    Reason.TIME,
    Reason.ILLEGAL_MOVE,
)
"""The other endings' details may quote a bot's command or its output."""
_PLAINLY: dict[str, str] = {
    Reason.DISCONNECT: "crashed or lost its connection",
    Reason.PROTOCOL_ERROR: "broke the protocol",
}


def public_detail(reason: str, detail: str, loser: str) -> str:
    """An ending in words that the loser's opponent, or anyone else, may read."""
    if reason in _OWN_WORDS:
        return "".join(detail.partition(THEN_OUTPUT)[:2])
    return f"{loser} {_PLAINLY.get(reason, 'did not play')}"

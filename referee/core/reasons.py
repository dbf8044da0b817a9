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

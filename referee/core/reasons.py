"""Why a game ended, and what a bot did wrong. The move log stores these values."""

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


class Code(StrEnum):
    """Which mistake a bot made. One reason for a forfeit covers several of these."""

    NOT_STARTED = "not_started"
    """Its command could not be run."""
    CLOSED = "closed"
    """It exited, or closed its stream."""
    LATE_MOVE = "late_move"
    NO_ANSWER = "no_answer"
    """It did not send the `hello` or `ready` that was awaited."""
    UNFINISHED = "unfinished"
    """It ran out of time with its output stopped in the middle of a message."""
    UNREADABLE_MOVE = "unreadable_move"
    ILLEGAL_MOVE = "illegal_move"
    BEFORE_HELLO = "before_hello"
    OUT_OF_TURN = "out_of_turn"
    WRONG_ID = "wrong_id"
    GARBAGE = "garbage"
    """It sent something that is not a message, or too much."""
    NOT_READING = "not_reading"
    WRONG_GAME = "wrong_game"
    REFUSED_SETTING = "refused_setting"
    OWN_RULES_FAILED = "own_rules_failed"
    """It said that its copy of the rules raised an exception, and the referee's did not."""


_PUBLIC_REASONS = (Reason.RULES, Reason.ADJUDICATION, Reason.RESIGNATION, Reason.ILLEGAL_MOVE)
_PUBLIC_CODES = (Code.LATE_MOVE, Code.NO_ANSWER)
_PLAINLY: dict[str, str] = {
    Reason.TIME: "ran out of time",
    Reason.DISCONNECT: "crashed or lost its connection",
    Reason.PROTOCOL_ERROR: "broke the protocol",
}


def public_detail(reason: str, code: str | None, detail: str, loser: str) -> str:
    """Words an ending so that the loser's opponent, or anyone else, may read it.

    The detail may quote the loser's command or output, so it is shown only if the reason or the
    code rules that out. Games that earlier releases stored have no code.
    """
    if reason in _PUBLIC_REASONS or code in _PUBLIC_CODES:
        return detail
    if code == Code.UNFINISHED:
        return f"{loser} ran out of time, and left a message unfinished"
    return f"{loser} {_PLAINLY.get(reason, 'did not play')}"

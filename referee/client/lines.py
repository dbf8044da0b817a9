"""Finds the moves after which a game's rules failed in a bot's search.

The referee tries those moves on its own rules, so that the bot does not lose for their mistake.
"""

from contextlib import suppress
from functools import cache
from typing import Any

from referee.games import Position, Rules
from referee.games.failures import failing_call, owner_in, try_line

_LINE = "_moves_from_start"
"""The attribute is a text, which costs a position's own `copy` next to nothing."""


def note_moves(position: Position) -> None:
    """Makes a start position and its copies remember their moves. Quarena's own games are left
    alone, since this slows a search."""
    if not type(position).__module__.startswith("referee.games."):
        with suppress(AttributeError):  # it has slots
            setattr(position, _LINE, "")
            _make_noting(type(position))


@cache
def _make_noting(kind: Any) -> None:
    play, copy = kind.play, kind.copy

    def noting_play(position: Position, *words: Any, **named: Any) -> str:
        line = getattr(position, _LINE, None)
        move: str = play(position, *words, **named)
        if line is not None:
            setattr(position, _LINE, f"{line}{move}\n")
        return move

    def noting_copy(position: Position, *words: Any, **named: Any) -> Position:
        twin: Position = copy(position, *words, **named)
        setattr(twin, _LINE, getattr(position, _LINE, None))
        return twin

    kind.play, kind.copy = noting_play, noting_copy


def failing_line(rules: Rules, error: Exception) -> list[str] | None:
    """Legal moves that make the rules fail again. None if the error may be the bot's own."""
    if not (frame := failing_call(error)):
        return None
    if (line := getattr(owner_in(frame), _LINE, None)) is None:
        return None
    moves: list[str] = line.splitlines()
    caller = frame.f_back
    if caller and caller.f_code.co_name == "noting_play":
        moves += map(str, caller.f_locals["words"][:1])
    try:
        try_line(rules, moves)
    except Exception:
        return moves
    return None

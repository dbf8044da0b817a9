"""Tells a mistake in a game's rules from anyone else's, and names the method that made it."""

import traceback
from collections.abc import Sequence
from contextlib import suppress
from types import FrameType

from referee.games.interface import CHANCE, SEATS, IllegalMove, MoveError, Position, Rules, tidy


class BrokenRules(Exception):
    """The rules did something that their interface does not allow. The message names the method."""


def failing_call(error: BaseException) -> FrameType | None:
    """The outermost call of a method of a game that the error came through, if there is one."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return next(filter(owner_in, frames), None)


def owner_in(frame: FrameType) -> Position | Rules | None:
    """The position or the rules whose own method this is, whatever it calls `self`."""
    code = frame.f_code
    owner = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
    if not isinstance(owner, Position | Rules):
        return None
    classes = {each.__qualname__ for each in type(owner).__mro__}
    is_method = code.co_varnames[0] == "self" or code.co_qualname.rpartition(".")[0] in classes
    return owner if is_method else None


def failure_in_words(error: BaseException) -> str:
    """Empty unless the error is a mistake of the rules."""
    if isinstance(error, BrokenRules):
        return str(error)
    if not (frame := failing_call(error)):
        return ""
    last = traceback.extract_tb(error.__traceback__)[-1]
    method, file = name_of(owner_in(frame), frame.f_code.co_name), last.filename
    where = f"{file.rpartition('/')[2]}, line {last.lineno}"
    return f"{method} raised {type(error).__name__} at {where}: {str(error)[:300]}"


def name_of(owner: object, method: str) -> str:
    return f"{type(owner).__name__}.{method}"


def checked_moves(rules: Rules, position: Position) -> list[str]:
    """The legal moves, after asking the position for all that a bot may. Raises BrokenRules, or
    whatever the rules do."""
    legal, mover = position.legal_moves(), position.to_move
    position.copy().board()
    for seat in range(len(SEATS)) if rules.hides_information else ():
        position.view(seat)
    if position.outcome:
        if position.outcome.winner not in (0, 1, None):
            words = f"made {position.outcome.winner!r} the winner, which is neither 0, 1 nor None"
            raise BrokenRules(f"{name_of(position, 'play')} {words}{_ONLY_TWO}")
    elif mover == CHANCE and not rules.has_chance:
        words = f"is CHANCE, but {name_of(rules, 'has_chance')} is not set"
        raise BrokenRules(f"{name_of(position, 'to_move')} {words}")
    elif mover not in (0, 1, CHANCE):
        words = f"is {mover!r}, which is a third seat{_ONLY_TWO}"
        raise BrokenRules(f"{name_of(position, 'to_move')} {words}")
    elif not legal:
        words = "gave no move, but the game has no outcome"
        raise BrokenRules(f"{name_of(position, 'legal_moves')} {words}")
    elif mover == CHANCE:
        _check_odds(position, legal)
    return legal


_ONLY_TWO = "; a game for three or more players cannot be played here"


def _check_odds(position: Position, legal: list[str]) -> None:
    odds, method = position.odds(), name_of(position, "odds")
    if odds.keys() != {*legal}:
        raise BrokenRules(f"{method} is for {sorted(odds)[:9]}, but {sorted(legal)[:9]} are legal")
    for move, probability in odds.items():
        if not probability > 0:
            raise BrokenRules(f"{method} gives {move} {probability!r}, which is not above 0")
    if not abs((total := sum(odds.values())) - 1) < 1e-6:
        raise BrokenRules(f"{method} adds up to {total:g}, and not to 1")


def play_legal(position: Position, move: str) -> str:
    """Plays one of the legal moves. Raises BrokenRules, or whatever the rules do."""
    try:
        return position.play(move)
    except MoveError as error:
        words = f"refused {move!r}, which legal_moves gave: {error}"
        raise BrokenRules(f"{name_of(position, 'play')} {words}") from None


def try_move(rules: Rules, position: Position, text: str) -> None:
    """Tries a bot's move on a copy. Raises MoveError for one that is not legal, even if the rules
    fail on it. Otherwise a bot could void any game with a move that their author never thought of.
    """
    try:
        position.copy().play(text)
    except MoveError:
        raise
    except Exception:
        spellings = {text, tidy(text)}
        with suppress(Exception):
            spellings.add(rules.read_move(text))
        if spellings.isdisjoint(position.legal_moves()):
            raise IllegalMove("it is not among the legal moves") from None
        raise


def try_line(rules: Rules, moves: Sequence[str]) -> None:
    """Plays the moves on copies, as a search would, for as long as they are legal. Raises
    BrokenRules, or whatever the rules do."""
    position = rules.start()
    for move in moves:
        if position.outcome or move not in position.legal_moves():
            break
        play_legal(position := position.copy(), move)
    checked_moves(rules, position)

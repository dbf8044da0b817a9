"""Referees a transcript."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from arena.errors import BadInput
from arena.transcripts import parse as transcript
from arena.transcripts.parse import Written
from referee.games import CHANCE, MoveError, Outcome, Position, Rules, load_rules
from referee.games.interface import SEATS
from referee.games.registry import registered_names


@dataclass(frozen=True)
class Replay:
    moves: list[str]
    position: Position
    outcome: Outcome | None
    warnings: list[str]
    error: str | None
    """Why the replay stopped early."""

    def document(self) -> dict[str, Any]:
        reached = position_document(self.moves, self.position, self.outcome)
        return reached | {"warnings": self.warnings, "error": self.error}


def position_document(
    moves: list[str], position: Position, outcome: Outcome | None
) -> dict[str, Any]:
    """`outcome` is the position's own, or else a resignation."""
    is_chance = not outcome and position.to_move == CHANCE
    return {
        "moves": moves,
        "board": position.board(),
        "result": outcome and outcome.result,
        "detail": outcome and outcome.detail,
        "to_move": None if outcome or is_chance else position.to_move,
        "legal": [] if outcome else position.legal_moves(),
    } | ({"odds": position.odds()} if is_chance else {})


def replay(written: list[Written], rules: Rules) -> Replay:
    position = rules.start()
    moves: list[str] = []
    warnings: list[str] = []
    outcome = None
    # A transcript with no marks at all has left them out, and is not wrong about them.
    marked = any(move.marks for move in written)
    in_pairs = Counter(move.number for move in written)[1] > 1
    for index, move in enumerate(written):
        seat = position.to_move
        in_pairs &= seat == index % 2  # not so in a game where a turn is several moves
        entry = f"{move.number}. " if move.number else ""
        where = f"move {index + 1} ({entry}{move.text[:40]}, line {move.line})"
        try:
            if outcome:
                raise MoveError(f"the game is over: {outcome.detail}")
            if in_pairs and seat and move.number != written[index - 1].number:
                raise MoveError("second is to move, so the entry before is not a pair of moves")
            if move.resigns and seat == CHANCE:
                raise MoveError("chance is to move, and cannot resign")
            if move.resigns:
                outcome = Outcome(1 - seat, f"{SEATS[seat]} resigned")
                continue
            moves.append(position.play(move.text))
        except MoveError as error:
            return Replay(moves, position, outcome, warnings, f"{where}: {error}")
        outcome = position.outcome
        if marked and position.marks() not in (None, move.marks):
            warnings.append(
                f"{where} is marked {move.marks or 'with no fill'}, "
                f"but it makes {position.marks() or 'no fill'}"
            )
    return Replay(moves, position, outcome, warnings, None)


def guess_game(text: str) -> str:
    """The one installed game whose notation fits the transcript best."""
    fits = {}
    for name in registered_names():
        rules = load_rules(name)
        try:
            written = transcript.parse(text, rules)
        except BadInput:
            written = []
        fits[name] = sum(len(move.text) for move in written if transcript.is_move(move.text, rules))
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise BadInput(f"cannot tell which game this is; give --game {' or '.join(best)}")
    return best[0]

"""Puts a bot in a position of its own game again, with the clock off."""

from dataclasses import replace

from arena.config.event import Entrant
from arena.errors import BadInput
from arena.model.record import LoggedGame
from arena.tools.analyse import Subject
from referee.core.clock import MAX_SECONDS, TimeControl


def seat_of(game: LoggedGame, name: str, move: int | None) -> int:
    """The bot's seat. If it played itself, this is the seat of `move`, or else the loser's."""
    if game["first"] != game["second"]:
        return int(name == game["second"])
    loser = int(game["last_try"]["seat"] == 1 if "last_try" in game else game["result"] == "first")
    return Subject.of(game).movers.get(move or 0, loser)


def turn_to_repeat(subject: Subject, seat: int, move: int | None) -> int:
    """The number of the move: `move`, or else that of the seat's last turn."""
    turns = [number for number, mover in subject.movers.items() if mover == seat]
    if move is None and turns:
        return turns[-1]
    if move is None or move not in turns:
        raise BadInput(f"that bot had no turn {f'at move {move}' if move else 'in this game'}")
    return move


def for_debugging(entrant: Entrant, game: LoggedGame, seat: int) -> Entrant:
    """The entrant with the params that it had in this game, and without its limits."""
    # Nothing may stand between the bot and a debugger: no clock, deadline or limit. But a bot
    # that is sandboxed or was handed in is someone else's program, and keeps its guards.
    player = entrant.player
    terms = replace(player.terms, time=TimeControl.parse("none"), watchdog=MAX_SECONDS)
    program = replace(player.program, startup_timeout=MAX_SECONDS, ponder=True)
    if not (entrant.source or program.sandbox):
        program = replace(program, memory_mb=0, max_processes=0)
    params = {**player.params, **game.get("params", [{}, {}])[seat]}
    return replace(entrant, player=replace(player, program=program, terms=terms, params=params))

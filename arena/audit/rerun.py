"""Puts a bot in a position of a played game again, with the clock off."""

from collections.abc import Callable
from dataclasses import replace

from arena.errors import BadInput, CannotRun
from arena.event.model import Entrant
from arena.model.record import Game, rules_of
from arena.runner.preflight import complaint
from referee.bots.launch import Launcher
from referee.bots.pool import NoShow
from referee.core.clock import MAX_SECONDS, TimeControl
from referee.host import Fixture, Host
from referee.sparring import Sparring


def turn_to_repeat(game: Game, seat: int, move: int | None) -> int:
    """How many moves precede the turn: move number `move`, or else the seat's last turn."""
    position = rules_of(game).start()
    turns = []
    for index, entry in enumerate(game["moves"]):
        if entry["seat"] == seat:
            turns.append(index)
        position.play(entry["text"])
    if position.outcome is None and position.to_move == seat:
        turns.append(len(game["moves"]))
    if move is None and turns:
        return turns[-1]
    if move is None or move - 1 not in turns:
        raise BadInput(f"that bot had no turn {f'at move {move}' if move else 'in this game'}")
    return move - 1


async def rerun(
    game: Game, entrant: Entrant, seat: int, before: int, on_start: Callable[[int], None]
) -> str:
    """Says what the bot answered. `on_start` gets its process id before it is sent anything."""
    rules = rules_of(game)
    # Nothing may stand between the bot and a debugger: no clock, deadline, limit or sandbox.
    # But what was handed in is someone else's program, and keeps its guards.
    terms = replace(entrant.player.terms, time=TimeControl.parse("none"), watchdog=MAX_SECONDS)
    program = replace(entrant.player.program, startup_timeout=MAX_SECONDS, ponder=True)
    if not entrant.source:
        program = replace(program, memory_mb=0, max_processes=0, sandbox=None)
    player = replace(entrant.player, program=program, terms=terms)
    moves = [move["text"] for move in game["moves"][:before]]
    fixture = Fixture(game["game"], rules, game["id"], game["seed"], moves)
    host = Host(Launcher(show_output=True))
    try:
        (bot,) = await host.greet([player], [fixture.game])
        on_start(bot.process.pid)
        opponent = (game["second"], game["first"])[seat]
        bout = await Sparring.begin(host, fixture, player, seat, opponent)
        await bout.let_bot_move()
        forfeit = await bout.forfeit_words()
        bout.finish()
        return f"{forfeit or f'{player.name} played {bout.state.moves[-1].text}, which is legal'}."
    except NoShow as no_show:
        raise CannotRun(complaint(entrant, no_show.reasons[player.name], b"")) from None
    finally:
        await host.close()

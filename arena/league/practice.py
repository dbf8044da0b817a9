"""Plays the practice matches. Each is an event of its own, so no rating of the ladder moves."""

from dataclasses import replace

from arena import log
from arena.config.event import Entrant
from arena.errors import ArenaError
from arena.league.context import League
from arena.league.lookup import bot_named
from arena.league.register import Practice, Register
from arena.model.versions import Version
from arena.results import open_results
from arena.runner.commands import Commands
from arena.runner.run import run


def play_next(league: League, register: Register) -> bool:
    """Says whether there was one. It borrows a rated core, so no page or build is on its clocks."""
    match = next(iter(register.practice_queue()), None)
    if match is None:
        return False
    name = Version(match.entrant, match.version).name
    try:
        with league.commands.borrow_core(league.check):
            _play(league, register, match, name)
        league.check()
        standings = open_results(league.settings.folder.practice(match.number)).standings()
    except ArenaError as error:
        league.check()
        # Its words may hold the opponent's output, so they are not for the entrant.
        log.warning(
            "practice_failed",
            f"practice match {match.number} was not played: {error}",
            entrant=match.entrant,
        )
        register.end_practice(match.number, "failed", "One of the bots could not be started.")
        return True
    own = next(row for row in standings if row.name == name)
    words = f"{own.wins} won, {own.draws} drawn, {own.losses} lost"
    register.end_practice(match.number, "played", words)
    return True


def _play(league: League, register: Register, match: Practice, name: str) -> None:
    settings = league.settings
    event = settings.event(
        [_bot(league, register, each) for each in (name, match.opponent)],
        name=f"Practice match {match.number}, unrated",
        pairs=1,
        on_broken="stop",
        seed=settings.ladder.seed - match.number,
    )
    out, core = settings.folder.practice(match.number), league.cores.rated[:1]
    with log.shown_by(None):
        run(replace(event, cores=core), out, None, Commands(abort=league.ended))


def _bot(league: League, register: Register, name: str) -> Entrant:
    if bot := bot_named(league.settings, register, name):
        return bot
    raise ArenaError(f"{name} is no longer a house bot")

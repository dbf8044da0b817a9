"""Builds each entrant of an event, and checks it in that event's game, under its guards."""

import asyncio
from collections.abc import Iterator

from arena import log
from arena.builds.build import check_out, hidden_in
from arena.builds.other_bots import OtherBots
from arena.config.arguments import default_out
from arena.config.event import Entrant, Event
from arena.errors import CannotRun
from arena.tools import advice
from arena.tools.check import BuildFailure, Checker, Finding
from arena.workers.machine import check_guards


def check_entrants(event: Event) -> Iterator[tuple[Entrant, list[Finding]]]:
    """Remote bots are left out. Raises CannotRun if this machine lacks a guard."""
    check_guards(event.entrants)
    hidden = hidden_in(event, default_out(event.path))
    others = OtherBots(event.entrants, event.path.parent)
    for entrant in event.entrants:
        if entrant.player.remote:
            continue
        entrant, findings = built(entrant, [*hidden, *others.hidden_from(entrant)])
        if not any(each.problem for each in findings):
            checker = Checker(entrant.player, findings.append)
            with log.announced(f"Checking {entrant.name}"):
                asyncio.run(checker.run({event.game: [event.rules]}))
        yield entrant, findings


def built(entrant: Entrant, hidden: list[str]) -> tuple[Entrant, list[Finding]]:
    """The built bot, and a finding about its build if it has a source or a commit."""
    try:
        entrant = check_out(entrant, None, hidden=hidden).blind_to(hidden)
    except CannotRun as error:
        problem, _, output = str(error).partition("\n")
        return entrant, [BuildFailure("build", problem, output=output, advice=advice.BUILD)]
    if not (entrant.build and entrant.failure):
        return entrant, [Finding("build")] if entrant.build else []
    output = entrant.build.log[-2000:].decode(errors="replace")
    help_ = advice.BUILD if entrant.git else advice.SEALED_BUILD if output else advice.SOURCE
    problem = f"{entrant.name} {entrant.failure}"
    return entrant, [BuildFailure("build", problem, output=output, advice=help_)]

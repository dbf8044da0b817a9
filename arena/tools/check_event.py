"""Builds each entrant of an event, and checks it in that event's game, under its guards."""

import asyncio
from collections.abc import Iterator

from arena import log
from arena.builds.build import check_out, hidden_in
from arena.builds.other_bots import OtherBots
from arena.builds.requirements import unmet_requirements
from arena.config.arguments import default_out
from arena.config.event import Build, Entrant, Event
from arena.errors import CannotRun
from arena.tools import advice
from arena.tools.causes import cause_of_failed_build, requires
from arena.tools.check import BuildFailure, Checker, Finding
from arena.workers.machine import check_guards

_SEARCHED = 16_000
"""How much of the start of a build's log is searched for its first error, in bytes."""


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
    return entrant, findings_of_build(entrant)


def findings_of_build(entrant: Entrant) -> list[Finding]:
    """Only the last can be a failure."""
    if entrant.build is None:
        return []
    if not entrant.failure:
        return _findings_of_requirements(entrant, entrant.build)
    output = entrant.build.log[-2000:].decode(errors="replace")
    help_ = advice.BUILD if entrant.git else advice.SEALED_BUILD if output else advice.SOURCE
    problem = f"{entrant.name} {entrant.failure}"
    failure = BuildFailure("build", problem, output=output, advice=help_)
    cause = cause_of_failed_build(entrant.build.log[:_SEARCHED].decode(errors="replace") + output)
    return [failure.because(cause, entrant.python)]


def _findings_of_requirements(entrant: Entrant, made: Build) -> list[Finding]:
    if (python := entrant.python) is None:
        return [Finding("build")]
    missing, other_versions = unmet_requirements(made.home, python)
    if not missing:
        return [Finding("build"), *(Finding(f"requirements: {each}") for each in other_versions)]
    cause = requires(missing)
    return [BuildFailure("requirements", f"{entrant.name} {cause.words}").because(cause, python)]

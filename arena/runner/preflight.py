"""Starts every bot once before any game, so that a broken one never gives a result."""

import os
import shlex
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from arena import log
from arena.config.event import Build, Entrant
from arena.errors import CannotRun
from arena.runner.commands import Commands
from arena.runner.failures import stop_for
from arena.runner.lineup import Lineup
from arena.storage.bot_logs import BUILD
from arena.storage.live import INTERVAL
from arena.text import counted, last_lines, printable
from arena.workers.messages import Greet, output_of
from arena.workers.slots import Workers
from arena.workers.strikes import Strikes
from referee.bots.pool import MAX_RUNNING, Log
from referee.core.params import Declared

_NOT_FOUND = 127
"""The status with which a shell says that it has no such program."""


@dataclass
class Preflight:
    versions: dict[str, str] = field(default_factory=dict)
    declared: dict[str, dict[str, Declared]] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)
    """Why each of these bots did not start."""
    logs: list[Log] = field(default_factory=list)
    trace: str = ""

    def complaints(self, entrants: Iterable[Entrant]) -> str:
        started = [each for each in self.logs if each.game_id != BUILD]
        return "\n".join(
            complaint(each, self.broken[each.name], output_of(each.name, started))
            for each in entrants
        )

    def refusal(self, entrants: list[Entrant]) -> CannotRun:
        return CannotRun(
            f"{counted(len(entrants), 'bot')} cannot play:\n{self.complaints(entrants)}"
        )


def complaint(entrant: Entrant, why: str, output: bytes) -> str:
    program = entrant.player.program
    if entrant.build and entrant.failure:
        return _build_complaint(entrant, entrant.build)
    lines = [
        f"{printable(entrant.name)} {why}",
        f"    command: {shlex.join(entrant.command)}",
        f"    in {program.cwd}, over {program.transport}",
    ]
    if not shutil.which(word := program.command[0]) and os.path.isfile(Path(program.cwd, word)):
        lines.append("    hint: make it executable" if "/" in word else f"    hint: write ./{word}")
    if b'"hello"' in output and program.transport == "grpc":
        lines.append('    hint: it speaks JSON, so give it transport = "json"')
    return "\n".join(filter(None, [*lines, last_lines(output)]))


def _build_complaint(entrant: Entrant, made: Build) -> str:
    lines = [printable(f"{entrant.name} {made.failure}")]
    if entrant.git:
        lines.append(f"    commit: {entrant.git.commit}")
    if entrant.source and entrant.source.path:
        lines.append(printable(f"    source: {entrant.source.path}"))
    if entrant.source and made.status == _NOT_FOUND:
        lines.append("    hint: a build sees only the system's programs, and those in sandbox_read")
    return "\n".join(filter(None, [*lines, last_lines(made.log, 40)]))


def build_logs(entrants: Iterable[Entrant]) -> list[Log]:
    logs = []
    for name, made in ((each.name, each.build) for each in entrants if each.build):
        outcome = f"arena: {name} {made.failure or 'is built'}\n"
        logs.append(Log(name, BUILD, made.log + outcome.encode(errors="replace")))
    return logs


def try_bots(
    workers: Workers, lineup: Lineup, needed: Iterable[str], commands: Commands
) -> Preflight:
    """Starts each launched bot once, as far as `hello`. Raises Stopped."""
    failures = {name: lineup.entrants[name].failure for name in needed}
    found, deaths = Preflight(logs=build_logs(lineup.entrants.values())), Strikes()
    found.broken = {name: why for name, why in failures.items() if why}
    players = lineup.players(name for name, why in failures.items() if not why)
    waiting = [player for player in players if not player.remote]
    names, speak_at = [player.name for player in waiting], time.monotonic() + 1.5
    while waiting or workers.busy:
        for slot in workers.idle:
            if batch := [player for player in waiting if slot.can_run(player.name)][:MAX_RUNNING]:
                slot.give([Greet(batch, [lineup.expected[each.name] for each in batch])])
                waiting = [player for player in waiting if player not in batch]
        reports = workers.reports(INTERVAL)
        commands.check()
        for order, report in reports:
            assert isinstance(order, Greet)
            for name, change in report.changed.items():
                raise stop_for(name, change)
            found.versions |= report.versions
            found.declared |= report.declared
            found.broken |= report.no_shows
            found.logs += report.logs
            found.trace += report.trace
            answered = report.versions | report.no_shows
            waiting += [player for player in order.players if player.name not in answered]
            for player in order.players if report.death else ():
                if deaths.strike(player.name):
                    raise CannotRun(f"the bots could not be started, because {report.death}")
        left = [name for name in names if name not in found.versions and name not in found.broken]
        if left and workers.slots and time.monotonic() > speak_at:
            speak_at = time.monotonic() + 5
            more = f" and {len(left) - 3:,} more" if len(left) > 3 else ""
            some = (
                "at least one of " if len(left) > 1 else ""
            )  # a batch is reported only as a whole
            listed = ", ".join(left[:3])
            log.info(
                "waiting", f"Starting each bot once. Waiting for hello from {some}{listed}{more}..."
            )
    return found

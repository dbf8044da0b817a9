"""Starts every bot once before any game, so that a broken one never gives a result."""

import os
import shlex
import shutil
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from arena.errors import CannotRun, Interrupted
from arena.event.model import Entrant, Event
from arena.model.record import Result
from arena.runner.commands import Requests
from arena.text import counted, last_lines, printable
from arena.workers.messages import Greet
from arena.workers.slots import Workers
from referee.bots.pool import MAX_RUNNING, Log, Player
from referee.core.reasons import Reason

MAX_VOIDS = 3


@dataclass
class Preflight:
    versions: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)
    logs: list[Log] = field(default_factory=list)
    trace: str = ""

    def excuse(self, results: Iterable[Result]) -> dict[str, str]:
        """Takes out the broken bots that an earlier run withdrew, so that they stay withdrawn."""
        absent = (
            {game.loser for game in results if game.reason == Reason.ABSENT} if self.broken else ()
        )
        return self.withdraw([name for name in self.broken if name in absent])

    def withdraw(self, names: list[str]) -> dict[str, str]:
        """Takes these out of the broken bots, and says why each loses its games."""
        words = "was withdrawn, and when the event resumed it"
        return {name: f"{words} {self.broken.pop(name)}" for name in names}

    def refusal(self, event: Event) -> CannotRun:
        complaints = "\n".join(self.complaints(event))
        return CannotRun(f"{counted(len(self.broken), 'bot')} cannot play:\n{complaints}")

    def complaints(self, event: Event) -> list[str]:
        complaints = []
        for entrant in event.entrants:
            if (why := self.broken.get(entrant.name)) is not None:
                output = b"".join(log.output for log in self.logs if log.bot == entrant.name)
                complaints.append(complaint(entrant, why, output))
        return complaints


def complaint(entrant: Entrant, why: str, output: bytes) -> str:
    program = entrant.player.program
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


def try_bots(
    workers: Workers, players: list[Player], requests: Requests, deadline: float
) -> Preflight:
    """Starts each launched bot once, as far as `hello`."""
    preflight, deaths = Preflight(), Counter[str]()
    waiting = [player for player in players if not player.remote]
    while waiting or workers.busy:
        for worker in workers.idle:
            if batch := [player for player in waiting if worker.can_run(player.name)][:MAX_RUNNING]:
                worker.give([Greet(batch)])
                waiting = [player for player in waiting if player not in batch]
        reports = workers.reports(1)
        if requests.finish:
            raise Interrupted("Interrupted before any game.")
        if time.monotonic() > deadline:
            raise CannotRun("the time ran out before the bots had started")
        for order, report in reports:
            assert isinstance(order, Greet)
            preflight.versions |= report.versions
            preflight.broken |= report.no_shows
            preflight.logs += report.logs
            preflight.trace += report.trace
            answered = report.versions | report.no_shows
            waiting += [player for player in order.players if player.name not in answered]
            if report.death:
                deaths.update(player.name for player in order.players)
                if max(deaths.values()) >= MAX_VOIDS:
                    raise CannotRun(f"the bots could not be started, because {report.death}")
    return preflight

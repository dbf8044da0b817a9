"""What is settled before any game: that this is the stored event, and that its bots start."""

import os
import shlex
import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.errors import BadInput, CannotRun, Interrupted
from arena.event import identity
from arena.event.identity import Identity
from arena.event.model import Entrant, Event
from arena.record import Result
from arena.runner.crew import Crew
from arena.runner.orders import Greet
from arena.runner.signals import Requests
from arena.storage.store import Store
from arena.text import last_lines, printable
from referee.host import MAX_RUNNING, Log, Player

MAX_VOIDS = 3


@dataclass
class RollCall:
    versions: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)
    logs: list[Log] = field(default_factory=list)
    trace: str = ""

    def excuse(self, results: Iterable[Result]) -> dict[str, str]:
        """Takes out the broken bots that an earlier run withdrew, so that they stay withdrawn."""
        absent = {game.loser for game in results if game.reason == "absent"} if self.broken else ()
        return {
            name: f"was withdrawn, and when the event resumed it {self.broken.pop(name)}"
            for name in list(self.broken)
            if name in absent
        }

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


def players_of(event: Event, out: Path) -> dict[str, Player]:
    """The players, each sandbox blind to the results and to the other bots' settings."""
    players = {}
    for entrant in event.entrants:
        player, program = entrant.player, entrant.player.program
        if program.sandbox:
            if Path(program.cwd).resolve().is_relative_to(out.resolve()):
                raise BadInput(f"{entrant.name} is sandboxed, so its cwd cannot be within --out")
            sandbox = replace(program.sandbox, hidden=(str(out.absolute()), str(event.path)))
            player = replace(player, program=replace(program, sandbox=sandbox))
        players[entrant.name] = player
    return players


def call_roll(crew: Crew, names: list[str], requests: Requests) -> RollCall:
    """Starts each bot once, as far as `hello`."""
    roll, waiting, deaths = RollCall(), list(names), Counter[str]()
    while waiting or crew.busy:
        for worker in crew.idle:
            if waiting:
                worker.give(Greet(waiting[:MAX_RUNNING]))
                del waiting[:MAX_RUNNING]
        reports = crew.reports(1)
        if requests.finish:
            raise Interrupted("Interrupted before any game.")
        for order, report in reports:
            roll.versions |= report.versions
            roll.broken |= report.no_shows
            roll.logs += report.logs
            roll.trace += report.trace
            if report.death and isinstance(order, Greet):
                waiting += order.names
                deaths.update(order.names)
                if max(deaths.values()) >= MAX_VOIDS:
                    raise CannotRun(f"the bots could not be started, because {report.death}")
    return roll


def veterans_of(store: Store | None) -> dict[str, Identity]:
    """The bots that have played."""
    if store is None:
        return {}
    played = {name for game in store.results() for name in (game.first, game.second)}
    return {name: bot for name, bot in store.fact("bots", {}).items() if name in played}


class Continuity:
    """Compares an event with the one in the store. Only what stored games rest on is compared."""

    def __init__(self, event: Event, store: Store | None, veterans: dict[str, Identity]) -> None:
        """Raises BadInput if they differ."""
        self._event = event
        self._veterans = veterans
        self.bots = {
            each.name: identity.bot_identity(each, event.path.parent) for each in event.entrants
        }
        if store and veterans:
            self._folder = store.path.parent
            settings = identity.differences(store.fact("event"), identity.event_identity(event))
            self._refuse([*settings, *self._changed_bots()])

    def facts(self, roll: RollCall) -> dict[str, object]:
        """What to store of the event. Raises BadInput if a bot has announced another version."""
        self._refuse(
            [
                f"bot {name}: its version was {was!r} and is now {roll.versions[name]!r}"
                for name, bot in self._veterans.items()
                if (was := bot["version"]) != roll.versions.get(name, was)
            ]
        )
        bots = {
            name: bot | {"version": roll.versions.get(name, "")}
            for name, bot in self.bots.items()
            if name not in roll.broken
        }
        return {"event": identity.event_identity(self._event), "bots": bots | self._veterans}

    def changed_since_start(self) -> list[str]:
        return [
            f"bot {entrant.name}: {change} during the run, so its games may be by two versions"
            for entrant in self._event.entrants
            for change in identity.changed_files(
                self.bots[entrant.name],
                identity.bot_identity(entrant, self._event.path.parent),
                entrant,
            )
        ]

    def _changed_bots(self) -> list[str]:
        entrants = {entrant.name: entrant for entrant in self._event.entrants}
        changes = []
        for name, was in self._veterans.items():
            if name not in entrants:
                changes.append(f"bot {name} has played, and is no longer in the event file")
                continue
            found = list(identity.differences(was, self.bots[name]))
            if was["command"] == self.bots[name]["command"]:
                found += identity.changed_files(was, self.bots[name], entrants[name])
            changes += [f"bot {name}: {change}" for change in found]
        return changes

    def _refuse(self, changes: list[str]) -> None:
        if changes:
            raise BadInput(
                f"{self._folder} holds games of a different event:\n"
                + "".join(f"    {change}\n" for change in changes)
                + "Undo that to resume, or start afresh with another --out."
            )

"""Lets bots into and out of a running ladder, as its event file changes.

Nothing that is wrong with the file or with a newcomer stops the ladder.
"""

import shlex
import time
from collections.abc import Callable

from arena.errors import ArenaError, BadInput
from arena.event import identity
from arena.event.builds import check_out
from arena.event.identity import Identity
from arena.event.load import load_event
from arena.event.model import Entrant, Event
from arena.runner.preflight import complaint
from arena.runner.recorder import Recorder
from arena.runner.remote_bots import RemoteBots
from arena.runner.resume import Resumption, anchors_of, bot_changes, version_changes
from arena.runner.roster import Roster
from arena.text import stamp_of
from arena.workers import machine
from arena.workers.messages import Greet, Report

_LOOK_EVERY = 0.4
"""Seconds. The file is read once it has stayed the same for two looks, and so is fully written."""


class Reloader:
    def __init__(
        self,
        event: Event,
        roster: Roster,
        resumption: Resumption,
        recorder: Recorder,
        remote_bots: RemoteBots | None,
        note: Callable[[str], None],
    ) -> None:
        """On a cluster there is no reception, and bots can only leave."""
        self._remote_bots = remote_bots
        self._path = event.path
        self._roster = roster
        self._resumption = resumption
        self._recorder = recorder
        self._note = note
        self._read = self._seen = event.stamp
        self._next_look = 0.0
        self._knocking: list[tuple[Entrant, Identity]] = []
        self._greeted: dict[str, tuple[Entrant, Identity]] = {}

    def look(self) -> None:
        """Call it often."""
        if self._greeted or time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _LOOK_EVERY
        before, self._seen = self._seen, stamp_of(self._path)
        if before == self._seen != self._read:
            self._read = self._seen
            try:
                self._follow(load_event(self._path))
            except BadInput as error:
                self._warn(f"the ladder goes on as it was, because of the event file:\n{error}")

    def greeting(self) -> Greet | None:
        """The order that tries the next bot that wants to come in."""
        if not self._knocking:
            return None
        entrant, now = self._knocking.pop(0)
        self._greeted[entrant.name] = entrant, now
        return Greet([self._roster.player_of(entrant)])

    def answer(self, order: Greet, report: Report) -> None:
        name = order.players[0].name
        entrant, now = self._greeted.pop(name)
        if why := report.no_shows.get(name, report.death and f"was not tried: {report.death}"):
            output = b"".join(log.output for log in report.logs if log.bot == name)
            self._warn(
                f"{complaint(entrant, why, output)}\nIt stays out until the file is saved again."
            )
            return
        self._admit(entrant, now, report.versions[name])

    def _admit(self, entrant: Entrant, now: Identity, version: str | None) -> None:
        """A remote bot's version is not known until it plays."""
        name, store = entrant.name, self._recorder.store
        bots = store.fact("bots")
        if self._is_known(name) and (changes := version_changes(bots[name], version)):
            self._keep_out(name, changes)
            return
        if not self._is_known(name):
            store.set_facts({"bots": bots | {name: now | {"version": version or ""}}})
        self._recorder.tally.names[name] = None
        self._resumption.watch(entrant, now)
        self._roster.admit(entrant)
        self._recorder.log.info("joined", bot=name)
        self._note(f"{name} has joined the ladder.")

    def _follow(self, event: Event) -> None:
        store = self._recorder.store
        stored, present = store.fact("event"), identity.event_identity(event)
        if changes := list(identity.differences(stored, present)):
            raise BadInput("\n".join(f"{self._path}: {change}" for change in changes))
        anchors = anchors_of(event, stored, self._recorder.tally.names)
        store.set_facts({"event": stored | {"name": event.name, "anchors": anchors}})
        for name in self._roster.playing:
            if name not in event.names:
                self._roster.withdrawn[name] = "was taken out of the event file"
                self._recorder.log.info("left", bot=name)
                self._note(f"{name} has left the ladder. Its games are kept.")
        if self._remote_bots is None:
            if waiting := [name for name in event.names if name not in self._roster.playing]:
                self._warn(f"on a cluster, bots join when the ladder resumes: {', '.join(waiting)}")
            return
        self._knocking.clear()
        bots = store.fact("bots")
        for entrant in event.entrants:
            try:
                self._consider(
                    event, entrant, bots[entrant.name] if self._is_known(entrant.name) else {}
                )
            except (ArenaError, OSError) as error:
                self._warn(f"the table of {entrant.name} is passed over: {error}")
        self._remote_bots.invite()

    def _consider(self, event: Event, entrant: Entrant, was: Identity) -> None:
        name, roster, folder = entrant.name, self._roster, self._path.parent
        playing = name in roster.entrants and name not in roster.withdrawn
        machine.check_guards([entrant])
        entrant = check_out(entrant, was, (lambda _: None) if playing else self._note)
        roster.player_of(entrant)
        now = identity.bot_identity(entrant, folder)
        changes = bot_changes(was, now, entrant) if was else []
        if not changes:
            if playing:
                roster.admit(entrant)
            elif self._remote_bots and entrant.player.remote:
                self._remote_bots.expect(event, [name])
                self._admit(entrant, now, None)
            else:
                self._knocking.append((entrant, now))
        elif playing and not self._resumption.changed_files(name):
            self._warn(f"{name} plays on as it was: {'; '.join(changes)}. {_hint(name)}")
        else:
            self._keep_out(name, changes)

    def _is_known(self, name: str) -> bool:
        """Games, stored or still out, may rest on what is recorded of it."""
        return name in self._roster.entrants or name in self._resumption.veterans

    def _keep_out(self, name: str, changes: list[str]) -> None:
        self._roster.withdrawn[name] = "has changed"
        self._warn(f"{name} sits out: {'; '.join(changes)}. {_hint(name)}")

    def _warn(self, words: str) -> None:
        self._recorder.log.warning("edit_refused", detail=words)
        self._note(f"Warning: {words}")


def _hint(name: str) -> str:
    flag = f"--update {shlex.quote(name)}"
    return f"To take the new version, give it another name, or stop and resume with {flag}."

"""Carries out the commands that change who plays. No bot's trouble stops the event."""

import shlex
from collections.abc import Iterable
from dataclasses import replace

from arena import log
from arena.builds.expected import expected_of
from arena.builds.identity import Identity, with_version
from arena.config.event import Event
from arena.errors import ArenaError
from arena.model.versions import Version
from arena.runner.commands import Admit, Change, Reconfigure, Withdraw
from arena.runner.failures import stop_for
from arena.runner.lineup import Lineup
from arena.runner.preflight import build_logs, complaint
from arena.runner.recorder import Recorder
from arena.runner.remote_bots import RemoteBots
from arena.runner.resume import anchors_of, bot_changes, columns_of, version_changes
from arena.workers.messages import Greet, Report, output_of


class Membership:
    def __init__(
        self, event: Event, lineup: Lineup, recorder: Recorder, remote_bots: RemoteBots
    ) -> None:
        self._event = event
        self._lineup = lineup
        self._recorder = recorder
        self._store = recorder.store
        self._remote_bots = remote_bots
        self._applicants: dict[str, Admit] = {}
        """Launched bots that have yet to show that they start."""
        self._greeted: dict[str, Admit] = {}

    def apply(self, changes: Iterable[Change]) -> None:
        for change in changes:
            if isinstance(change, Reconfigure):
                self._reconfigure(change.event)
            elif isinstance(change, Withdraw):
                self._withdraw(change.name, change.why)
            else:
                self._consider(change)
            self._remote_bots.invite()

    def next_greeting(self) -> Greet | None:
        for name, applicant in self._applicants.items():
            if name not in self._greeted:
                self._greeted[name] = applicant
                entrant, lineup = applicant.entrant, self._lineup
                expected = expected_of(entrant, applicant.identity, lineup.folder)
                return Greet([lineup.blinded(entrant).player], [expected])
        return None

    def take_greeting(self, order: Greet, report: Report) -> None:
        name = order.players[0].name
        if (applicant := self._greeted.pop(name)) is not self._applicants.get(name):
            return  # a later command has overtaken it
        del self._applicants[name]
        if change := report.changed.get(name):
            if change.is_the_cache:
                raise stop_for(name, change)
            self._leave_out(applicant, change.words, b"")
        elif why := report.no_shows.get(name, report.death and f"was not tried: {report.death}"):
            self._leave_out(applicant, why, output_of(name, report.logs))
        else:
            self._admit(applicant, report.versions[name])

    def _leave_out(self, applicant: Admit, why: str, output: bytes) -> None:
        entrant = applicant.entrant
        if applicant.on_refusal:
            self._warn(complaint(entrant, why, output))
            applicant.on_refusal(why, output)
            return
        until = "its source or the event file" if entrant.source else "the file"
        self._warn(f"{complaint(entrant, why, output)}\nIt stays out until {until} is saved again.")
        self._store.set_facts({"broken": self._store.fact("broken", {}) | {entrant.name: why}})

    def _reconfigure(self, event: Event) -> None:
        self._lineup.hide(event.inputs)
        self._store.set_facts({"columns": self._store.fact("columns", {}) | columns_of(event)})
        self._event, stored = event, self._store.fact("event")
        anchors = anchors_of(event, stored, self._store.names())
        self._store.set_facts({"event": stored | {"name": event.name, "anchors": anchors}})

    def _withdraw(self, name: str, why: str) -> None:
        self._applicants.pop(name, None)
        self._clear_broken(name)
        if name in self._lineup.playing:
            self._lineup.withdrawn[name] = why
            said = f"{name} has left the {self._event.format}: it {why}. Its games are kept."
            log.info("left", said, bot=name)

    def _consider(self, applicant: Admit) -> None:
        entrant, lineup = applicant.entrant, self._lineup
        name, was = entrant.name, self._recorded(entrant.name)
        self._applicants.pop(name, None)
        changes = bot_changes(was, applicant.identity, entrant, lineup.folder) if was else []
        try:
            lineup.check(entrant)
            if changes:
                self._keep_out(applicant, changes)
            elif name in lineup.playing:
                if not entrant.failure:
                    # Its processes go on in the copy of the build that they run from.
                    if (running := lineup.entrants[name]).build and running.build.copy:
                        entrant = replace(entrant, player=running.player, build=running.build)
                    lineup.admit(entrant, applicant.identity)
                    lineup.hold_to({name: was} if was else {})
                    self._end_applications(applicant.version)
            elif entrant.player.remote:
                self._remote_bots.expect(self._event, [name])
                self._admit(applicant, None)
            else:
                self._recorder.add([], build_logs([entrant]), "")
                if entrant.failure:
                    self._leave_out(applicant, entrant.failure, b"")
                else:
                    self._end_applications(applicant.version)
                    self._applicants[name] = applicant
        except (ArenaError, OSError) as error:
            self._warn(f"the table of {name} is passed over: {error}")

    def _admit(self, applicant: Admit, version: str | None) -> None:
        """A remote bot's version is not known until it plays."""
        entrant, name = applicant.entrant, applicant.entrant.name
        facts, own = dict[str, object](), applicant.version
        if own and own.entrant in self._recorder.amendments.disqualified:
            return  # the ruling did not cover this version, whose games would count
        if (was := self._recorded(name)) is None:
            was = with_version(applicant.identity, version or "")
            facts["bots"] = self._store.fact("bots") | {name: was}
        elif changes := version_changes(was, version):
            self._keep_out(applicant, changes)
            return
        if own:
            facts["versions"] = self._store.fact("versions") | {own.entrant: own.number}
            facts["columns"] = self._store.fact("columns", {}) | {name: entrant.columns}
        if facts:
            self._store.set_facts(facts)
        for other in _siblings(own, self._lineup.playing):
            self._withdraw(other, f"gave way to {name}")
        self._clear_broken(name)
        self._lineup.admit(entrant, applicant.identity)
        self._lineup.hold_to({name: was})
        log.info("joined", f"{name} has joined the {self._event.format}.", bot=name)
        if entrant.notice:
            self._recorder.warn(entrant.notice)

    def _end_applications(self, version: Version | None) -> None:
        """Of an entrant's other versions, since the last one that it asked for is to play."""
        for name in _siblings(version, self._applicants):
            del self._applicants[name]

    def _recorded(self, name: str) -> Identity | None:
        """The identity under which it has played, or may be playing now."""
        recorded: Identity | None = self._store.fact("bots").get(name)
        return recorded

    def _clear_broken(self, name: str) -> None:
        if (broken := self._store.fact("broken", {})).pop(name, None):
            self._store.set_facts({"broken": broken})

    def _keep_out(self, applicant: Admit, changes: list[str]) -> None:
        name = applicant.entrant.name
        if applicant.version:
            why = f"is not the bot that played its games: {'; '.join(changes)}"
            self._leave_out(applicant, why, b"")
            return
        fate = "plays on as it was" if name in self._lineup.playing else "sits out"
        self._warn(
            f"{name} {fate}: {'; '.join(changes)}. To take the new version, give it another name, "
            f"or stop and resume with --update {shlex.quote(name)}."
        )

    def _warn(self, words: str) -> None:
        log.warning("edit_refused", words, detail=words)


def _siblings(version: Version | None, bots: Iterable[str]) -> list[str]:
    """The other versions of its entrant."""
    others = filter(None, map(Version.named, bots))
    return [o.name for o in others if version and o != version and o.entrant == version.entrant]

"""Carries out the commands that change who plays. No bot's trouble stops the event."""

from collections.abc import Iterable
from dataclasses import replace

from arena import log
from arena.builds.expected import expected_of
from arena.config.event import Event
from arena.errors import ArenaError, in_words
from arena.runner.commands import Admit, Change, Reconfigure, Withdraw
from arena.runner.failures import stop_for
from arena.runner.field import Field
from arena.runner.lineup import Lineup
from arena.runner.preflight import build_logs
from arena.runner.recorder import Recorder
from arena.runner.remote_bots import RemoteBots
from arena.runner.resume import anchors_of, bot_changes, columns_of, version_changes
from arena.workers.messages import Greet, Report, output_of


class Membership:
    def __init__(
        self,
        event: Event,
        lineup: Lineup,
        recorder: Recorder,
        remote_bots: RemoteBots,
        field: Field,
    ) -> None:
        self._event = event
        self._field = field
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
        self._field.refused(applicant.entrant, why, output, self._store)

    def _reconfigure(self, event: Event) -> None:
        self._event, store = event, self._store
        self._lineup.hide(event.inputs)
        store.columns |= columns_of(event)
        anchors = anchors_of(event, store.event, store.names())
        store.event |= {"name": event.name, "anchors": anchors}

    def _withdraw(self, name: str, why: str) -> None:
        self._applicants.pop(name, None)
        self._clear_broken(name)
        if name in self._lineup.playing:
            self._lineup.withdrawn[name] = why
            said = f"{name} has left the {self._event.format}: it {why}. Its games are kept."
            log.info("left", said, bot=name)

    def _consider(self, applicant: Admit) -> None:
        entrant, lineup = applicant.entrant, self._lineup
        name, was = entrant.name, self._store.bots.get(entrant.name)
        self._applicants.pop(name, None)
        changes = bot_changes(was, applicant.identity, entrant, lineup.folder) if was else []
        try:
            lineup.check(entrant)
            if changes:
                self._field.has_changed(entrant, changes, self._store)
            elif name in lineup.playing:
                if not entrant.failure:
                    # Its processes go on in the copy of the build that they run from.
                    if (running := lineup.entrants[name]).build and running.build.copy:
                        entrant = replace(entrant, player=running.player, build=running.build)
                    lineup.admit(entrant, applicant.identity)
                    lineup.hold_to({name: was} if was else {})
                    self._end_applications(name)
            elif entrant.player.remote:
                self._remote_bots.expect(self._event, [name])
                self._admit(applicant, None)
            else:
                self._recorder.add([], build_logs([entrant]), "")
                if entrant.failure:
                    self._leave_out(applicant, entrant.failure, b"")
                else:
                    self._end_applications(name)
                    self._applicants[name] = applicant
        except (ArenaError, OSError) as error:
            self._field.not_built(entrant, in_words(error))

    def _admit(self, applicant: Admit, version: str | None) -> None:
        """A remote bot's version is not known until it plays."""
        entrant, name, store = applicant.entrant, applicant.entrant.name, self._store
        if not self._field.may_join(name, store):
            return
        was = store.bots.get(name) or applicant.identity | {"version": version or ""}
        if changes := version_changes(was, version):
            self._field.has_changed(entrant, changes, store)
            return
        with store.changing():
            store.bots |= {name: was}
            self._field.joined(entrant, store)
        for other in self._field.replaces(name, self._lineup.playing):
            self._withdraw(other, f"gave way to {name}")
        self._clear_broken(name)
        self._lineup.admit(entrant, applicant.identity)
        self._lineup.hold_to({name: was})
        log.info("joined", f"{name} has joined the {self._event.format}.", bot=name)
        if entrant.notice:
            self._recorder.warn(entrant.notice)

    def _end_applications(self, name: str) -> None:
        """Of the bots that this one replaces, since the last that was asked for is to play."""
        for other in self._field.replaces(name, self._applicants):
            del self._applicants[other]

    def _clear_broken(self, name: str) -> None:
        if (broken := self._store.broken).pop(name, None):
            self._store.broken = broken

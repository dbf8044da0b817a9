"""Keeps the ladder's bots level with the versions that the entrants have chosen."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from arena import log
from arena.builds.build import build
from arena.builds.identity import bot_identity
from arena.config.event import Entrant, Event
from arena.errors import ArenaError, CannotRun
from arena.league.context import RETRY_PAUSE, League, failed_again, lost_build, trouble_in_words
from arena.league.register import Register, Submission
from arena.model.versions import Version
from arena.runner.commands import Admit, Commands, Stopped
from arena.runner.lineup import Lineup
from arena.storage.store import Store, reading, stored_amendments
from arena.text import last_lines, printable_lines

_TRY_AGAIN = 300
"""Seconds until a chosen version that is not playing is offered again."""


@contextmanager
def registering(
    league: League, event: Event, lineup: Lineup, store: Store, commands: Commands
) -> Iterator[None]:
    lineup.enough_games = league.settings.league.games_per_version
    registrar = _Registrar(league, lineup, commands)
    thread = log.thread(league.keep_doing, registrar.step, registrar.ended)
    try:
        yield
    finally:
        registrar.ended.set()
        thread.join()


class _Registrar:
    """It only reads the lineup, which the coordinator's thread owns."""

    def __init__(self, league: League, lineup: Lineup, commands: Commands) -> None:
        self.ended = threading.Event()
        self._league = league
        self._lineup = lineup
        self._send = commands.send
        self._offered: dict[str, tuple[int, float]] = {}
        """For each entrant, the last version that was offered, and when it may be again."""
        self._joined: set[str] = set()
        """The bots that have been seen playing since they were last offered."""

    def step(self, register: Register) -> None:
        out = stored_amendments(self._league.settings.folder.path).disqualified
        due = []
        for submission in register.chosen():
            entrant, name = submission.entrant, submission.version.name
            number, again_at = self._offered.get(entrant, (0, 0.0))
            if entrant in out or name in out:
                self._offered.pop(entrant, None)
            elif number != submission.number:
                due.append(submission)
            elif self._is_playing(name):
                self._joined.add(name)
                if submission.problem:
                    register.set_problem(submission.version, "")
            elif time.monotonic() > again_at:
                due.append(submission)
            elif name in self._joined and not submission.problem:
                why = self._lineup.withdrawn.get(name, "could not be started")
                register.set_problem(submission.version, printable_lines(f"{name} {why}"))
        if due:
            with self._league.core_for_a_build(self._check):
                for submission in due:
                    self._offer(register, submission)

    def _offer(self, register: Register, submission: Submission) -> None:
        """Its build is in the cache, unless that has been emptied."""
        league, settings, version = self._league, self._league.settings, submission.version
        columns = register.member(version.entrant).columns
        entrant = replace(settings.entrant(version.name, submission.upload), columns=columns)
        self._joined.discard(version.name)
        try:
            entrant = build(entrant, self._check, settings.hidden)
            if entrant.failure:
                raise CannotRun(failed_again(entrant))
            identity = bot_identity(entrant, settings.folder.path)
        except (ArenaError, OSError) as error:
            self._offered[version.entrant] = version.number, time.monotonic() + RETRY_PAUSE
            league.hold(register, version, trouble_in_words(error))
            return
        self._offered[version.entrant] = version.number, time.monotonic() + _TRY_AGAIN
        if submission.is_held:
            register.set_problem(version, "")
        self._send(Admit(entrant, identity, version, partial(self._refused, version, entrant)))

    def _refused(self, version: Version, entrant: Entrant, why: str, output: bytes) -> None:
        """The version that last played, if there is one, is the entrant's choice again."""
        folder = self._league.settings.folder
        if lost := lost_build(entrant):
            self._offered[version.entrant] = version.number, time.monotonic() + RETRY_PAUSE
            with Register.of(folder) as register:
                self._league.hold(register, version, lost)
            return
        with reading(folder.path) as store:
            playing = store.fact("versions").get(version.entrant)
        words = printable_lines(f"{version.name} {why}\n{last_lines(output)}".rstrip())
        with Register.of(folder) as register, register.changing():
            register.set_problem(version, words)
            if playing and register.member(version.entrant).chosen == version.number:
                register.choose(Version(version.entrant, playing))

    def _is_playing(self, name: str) -> bool:
        return name in self._lineup.entrants and name not in self._lineup.withdrawn

    def _check(self) -> None:
        if self.ended.is_set():
            raise Stopped

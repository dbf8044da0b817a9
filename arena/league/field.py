"""The field of a league's ladder: the version that each entrant has chosen."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from arena import log
from arena.config.event import Entrant
from arena.league.context import League, failed_again, lost_build
from arena.league.register import Register, Submission
from arena.model.versions import Version
from arena.runner.field import RETRY_PAUSE, Field, Wanted
from arena.runner.preflight import complaint
from arena.storage.store import Store, stored_amendments
from arena.text import last_lines, printable_lines
from arena.waiting import Check

_TRY_AGAIN = 300
"""Seconds until a chosen version that is not playing is offered again."""


class ChosenVersions(Field):
    shares_log_limit = False

    def __init__(self, league: League) -> None:
        self._league, self._folder = league, league.settings.folder
        self.enough_games = league.settings.league.games_per_version
        self.hidden = league.settings.hidden
        self._offers = Counter[str]()
        self._offer_again_at: dict[str, float] = {}
        self._joined: set[str] = set()
        """The bots that have been seen playing since they were last offered."""

    def look(self) -> Mapping[str, Wanted]:
        amendments, wanted, joining = stored_amendments(self._folder.path), {}, []
        with Register.of(self._folder) as register:
            columns = {member.name: member.columns for member in register.members()}
            for each in register.chosen():
                if amendments.counts(each.entrant, name := each.version.name):
                    self._review(each, register)
                    entrant = self._league.settings.entrant(name, each.upload)
                    entrant = replace(entrant, columns=columns.get(each.entrant, {}))
                    wanted[name] = Wanted(entrant, self._offers[name])
                    if not (each.problem or self.lineup.is_playing(name)):
                        joining.append(name)
            if register.joining != joining:
                register.joining = joining
        for name in self._offer_again_at.keys() - wanted.keys():
            del self._offer_again_at[name]
        return wanted

    def _review(self, submission: Submission, register: Register) -> None:
        """Keeps its entrant told whether it is playing, and has it tried again if it is not."""
        name = submission.version.name
        if self.lineup.is_playing(name):
            self._joined.add(name)
            self._offer_again_at[name] = time.monotonic() + _TRY_AGAIN
            if submission.problem:
                register.set_problem(submission.version, "")
        elif time.monotonic() > self._offer_again_at.get(name, 0):
            self._offers[name] += 1
            self._offer_again_at[name] = time.monotonic() + _TRY_AGAIN
            self._joined.discard(name)
        elif name in self._joined and not submission.problem:
            why = self.lineup.withdrawn.get(name, "could not be started")
            register.set_problem(submission.version, printable_lines(f"{name} {why}"))

    def building(self, check: Check) -> AbstractContextManager[None]:
        return self._league.core_for_a_build(check)

    def not_built(self, entrant: Entrant, why: str) -> None:
        self._offer_again_at[entrant.name] = time.monotonic() + RETRY_PAUSE
        with Register.of(self._folder) as register:
            self._league.hold(register, _version(entrant.name), why)

    def may_join(self, name: str, store: Store) -> bool:
        """A ruling that was made during its build does not cover it, so its games would count."""
        return _version(name).entrant not in store.amendments().disqualified

    def replaces(self, name: str, others: Iterable[str]) -> list[str]:
        own, versions = _version(name), filter(None, map(Version.named, others))
        return [each.name for each in versions if each != own and each.entrant == own.entrant]

    def joined(self, entrant: Entrant, store: Store) -> None:
        version = _version(entrant.name)
        store.versions = {**(store.versions or {}), version.entrant: version.number}
        store.columns |= {entrant.name: entrant.columns}
        with Register.of(self._folder) as register, register.changing():
            register.joining = [name for name in register.joining if name != entrant.name]

    def refused(self, entrant: Entrant, why: str, output: bytes, store: Store) -> None:
        """The version that last played, if there is one, is the entrant's choice again."""
        if our_fault := failed_again(entrant) if entrant.failure else lost_build(entrant):
            self.not_built(entrant, our_fault)
            return
        version = _version(entrant.name)
        said = complaint(entrant, why, output)
        log.warning("version_refused", said, entrant=version.entrant, bot=version.name)
        playing = (store.versions or {}).get(version.entrant)
        words = printable_lines(f"{version.name} {why}\n{last_lines(output)}".rstrip())
        with Register.of(self._folder) as register, register.changing():
            register.set_problem(version, words)
            if playing and register.member(version.entrant).chosen == version.number:
                register.choose(Version(version.entrant, playing))

    def has_changed(self, entrant: Entrant, changes: Sequence[str], store: Store) -> None:
        why = f"is not the bot that played its games: {'; '.join(changes)}"
        self.refused(entrant, why, b"", store)


def _version(name: str) -> Version:
    version = Version.named(name)
    assert version
    return version

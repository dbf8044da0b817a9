"""The deadline: the entries are frozen, and an event of its own is played among them."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from arena.event.model import Event
from arena.league.register import Register, Submission
from arena.league.settings import Settings
from arena.league.terms import is_closed
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.standings.model import Standings
from arena.standings.of_event import stored_standings
from arena.storage.store import reading

_GAMES_TO_QUALIFY = 20
_MAX_WAIT = 600
"""Seconds that the ladder goes on for the last versions, once all are built."""


class Finalist(NamedTuple):
    name: str
    """In the final: the entrant's name when the entries froze."""
    entrant: str
    number: int


def finalists(register: Register) -> list[Finalist] | None:
    """Best first. None until the entries are frozen, and empty if there were fewer than two."""
    stored = register.fact("finalists")
    return None if stored is None else [Finalist(*each) for each in stored]


class Deadline:
    """Tells when the ladder has done its part."""

    def __init__(self, settings: Settings, register: Register) -> None:
        self._settings = settings
        self._register = register
        self._built_at: float | None = None

    def field(self, standings: Callable[[], Standings]) -> list[Finalist] | None:
        """None while the ladder must go on. What came before the deadline still joins it."""
        register = self._register
        if not is_closed(register) or register.queue():
            self._built_at = None
            return None
        made, self._built_at = standings(), self._built_at or time.monotonic()
        amendments = Amendments(made.amendments)
        rows = {amendments.first_name(row.name): row for row in made.rows}
        entries = [e for e in register.chosen() if amendments.counts(e.entrant, e.version.name)]
        top = self._settings.final.top or len(entries)
        enough = min(_GAMES_TO_QUALIFY, self._settings.league.games_per_version)
        needed = enough if len(entries) > top else 0

        def is_ready(entry: Submission) -> bool:
            row = rows.get(entry.version.name)
            return bool(entry.problem or (row and row.games >= needed))

        if not all(map(is_ready, entries)) and time.monotonic() < self._built_at + _MAX_WAIT:
            return None
        places = {name: place for place, name in enumerate(rows)}
        entries.sort(key=lambda each: places.get(each.version.name, len(places)))
        return [Finalist(amendments.present_name(e.entrant), *e.version) for e in entries[:top]]

    def freeze_if_due(self) -> None:
        """For when the ladder has stopped, since a game that was still out may change a place."""
        with reading(self._settings.folder.path) as store:
            made = stored_standings(store)
        with self._register.changing():  # an upload may just be being stored
            if (field := self.field(lambda: made)) is not None:
                self._register.set_fact("finalists", field if len(field) > 1 else [])


def final_event(settings: Settings, register: Register) -> Event:
    entrants = []
    for name, entrant, number in finalists(register) or ():
        submission = register.submission(Version(entrant, number))
        assert submission
        columns = register.member(entrant).columns
        entrants.append(replace(settings.entrant(name, submission.upload), columns=columns))
    keys = settings.final.model_dump(exclude={"top"}, exclude_none=True)
    name = f"{settings.ladder.name[:90]}: final"
    return settings.event(entrants, name=name, seed=settings.ladder.seed + 1, **keys)

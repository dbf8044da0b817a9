"""The deadline: the entries are frozen, and an event of its own is played among them."""

import time
from collections.abc import Callable
from dataclasses import replace

from arena import log
from arena.config.event import Event
from arena.league.entry_rules import is_closed, terms_of
from arena.league.folder import LeagueFolder
from arena.league.register import Finalist, Register, Submission
from arena.league.settings import Settings
from arena.league.try_out import try_out
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.runner.commands import Commands
from arena.standings.levels import LevelTable
from arena.standings.model import Standings
from arena.standings.of_event import stored_schedule, stored_standings
from arena.storage.store import has_event, reading, stored_amendments

_GAMES_TO_QUALIFY = 20
_MAX_WAIT = 600
"""Seconds that the ladder goes on for the last versions, once all are built and no test of a level
is making progress."""


class Deadline:
    """Tells when the ladder has done its part."""

    def __init__(self, settings: Settings, register: Register) -> None:
        self._settings = settings
        self._register = register
        self._built_at: float | None = None
        self._next_look = 0.0
        self._level_pairs = 0

    def is_due(self) -> bool:
        """Call it often. It looks only now and then, since the standings may be slow to make."""
        if (started := time.monotonic()) < self._next_look:
            return False
        if is_due := self._field(self._standings) is not None:
            said = "The deadline has passed. The ladder ends with the running games."
            log.info("deadline", said)
        self._next_look = started + max(1, 10 * (time.monotonic() - started))
        return is_due

    def _standings(self) -> Standings:
        with reading(self._settings.folder.path) as store:
            return stored_standings(store)

    def _field(self, standings: Callable[[], Standings]) -> list[Finalist] | None:
        """None while the ladder must go on. What came before the deadline still joins it."""
        register = self._register
        if not self._has_every_entry():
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
            return bool((entry.problem and not entry.is_held) or (row and row.games >= needed))

        if any(each.is_held and not is_ready(each) for each in entries):
            self._built_at = None  # its place depends on games that the league owes it
            return None
        if (pairs := sum(each.pairs for each in made.levels)) != self._level_pairs:
            self._level_pairs, self._built_at = pairs, time.monotonic()
        sound = {each.version.name for each in entries if not each.problem}
        tested = map(amendments.first_name, LevelTable(made).being_tested)
        is_done = all(map(is_ready, entries)) and sound.isdisjoint(tested)
        if not is_done and time.monotonic() < self._built_at + _MAX_WAIT:
            return None
        places = {name: place for place, name in enumerate(rows)}
        entries.sort(key=lambda each: places.get(each.version.name, len(places)))
        return [Finalist(amendments.present_name(e.entrant), *e.version) for e in entries[:top]]

    def _has_every_entry(self) -> bool:
        """Whether all that came in time is stored, and judged if it could still play."""
        register = self._register
        if not is_closed(register) or register.received_by != terms_of(register).deadline:
            return False
        out = stored_amendments(self._settings.folder.path).disqualified
        chosen = {member.name: member.chosen or 0 for member in register.members()}
        return all(
            each.is_held and (each.entrant in out or each.number < chosen[each.entrant])
            for each in register.queue()
        )

    def freeze_if_due(self) -> None:
        """For when the ladder has stopped, since a game that was still out may change a place."""
        made = self._standings()
        with self._register.changing():  # an upload may just be being stored
            if (field := self._field(lambda: made)) is not None:
                self._register.finalists = field if len(field) > 1 else []
                self._register.rulings_taken = len(made.amendments)
                self._register.joining = []
                for each in self._register.chosen():
                    if each.is_held:  # from here on, the final waits for its build
                        self._register.set_problem(each.version, "")


def is_decided(folder: LeagueFolder, register: Register) -> bool:
    """Whether the final is finished, or the entries froze with too few for one."""
    if not (register.finalists and has_event(folder.final)):
        return register.finalists == []
    with reading(folder.final) as store:
        return stored_schedule(store).done and not store.open


def final_event(settings: Settings, register: Register, commands: Commands) -> Event:
    """It does not begin without a finalist, unless that one did not start on the ladder either."""
    entrants, doubtful = [], set()
    for name, entrant, number in register.finalists or ():
        submission = register.submission(Version(entrant, number))
        assert submission
        if submission.problem:
            doubtful.add(name)
        columns = register.member(entrant).columns
        entrants.append(replace(settings.entrant(name, submission.upload), columns=columns))
    keys = settings.final.model_dump(exclude={"top"}, exclude_none=True)
    keys["on_broken"] = "stop"
    if doubtful:
        lineup, found = try_out(settings, entrants, commands)
        out = stored_amendments(settings.folder.final).disqualified
        broken = found.broken.keys() - out.keys()
        if broken and all(n in doubtful and not lineup.entrants[n].failure for n in broken):
            keys["on_broken"] = "skip"
    name = f"{settings.ladder.name[:90]}: final"
    return settings.event(entrants, name=name, seed=settings.ladder.seed + 1, **keys)

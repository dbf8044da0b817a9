"""Whether an event is the one in the store, and so may resume."""

import shlex
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arena.builds import identity
from arena.config.event import Entrant, Event
from arena.errors import BadInput
from arena.formats.plan import Plan
from arena.formats.schedule import Schedule
from arena.model.amendment import Amendments
from arena.model.facts import EventFacts, GameFileFacts, Identity
from arena.model.record import GAME_COPY, Result
from arena.openings.books import Book
from arena.runner.lineup import Lineup
from arena.storage.lost_games import refuse_if_lost
from arena.storage.store import Store


class CannotResume(BadInput):
    """The event is not the one that played the stored games."""

    conflicts: Sequence[str] = ()
    """How the event itself differs."""
    changed: Sequence[tuple[str, list[str]]] = ()
    """Each bot that differs, and how."""


def event_facts(event: Event) -> EventFacts:
    book = event.openings if isinstance(event.openings, Book) else None
    file = event.rules.file
    of_file: GameFileFacts = {"game_file": file.digest, "game_source": file.source} if file else {}
    return {
        "name": event.name,
        "path": str(event.path),
        "flags": event.flags,
        "game": event.game,
        "options": event.rules.options,
        "opening_moves": None if book else event.opening_moves,
        "openings": book and book.description,
        "adjudicate": event.adjudication,
        "ponder": event.ponder,
        "skip_openings": event.skip_openings,
        "reference_speed": event.reference_speed,
        "anchors": event.anchors,
        "top": event.qualifier.top if event.qualifier else None,
        "qualified": event.qualified,
        "skipped": [],
        **of_file,
        **event.plan.facts(),
    }


def columns_of(event: Event) -> dict[str, Mapping[str, str]]:
    return {each.name: each.columns for each in event.entrants if each.columns}


def bot_changes(was: Identity, now: Identity, entrant: Entrant, folder: Path) -> list[str]:
    # A source's command and transport are among its contents, and are unknown if it failed.
    if was["source"] != now["source"]:
        return [
            "its source has changed"
            if now["source"]
            else f"it {entrant.failure or 'has no source now'}"
        ]
    if entrant.failure:
        return []
    changes = list(identity.differences(was, now))
    if was["command"] == now["command"]:
        changes += identity.changed_files(was, now, entrant, folder)
    return changes


def version_changes(was: Identity, version: str | None) -> list[str]:
    if version in (None, was["version"]):
        return []
    return [f"its version was {was['version']!r} and is now {version!r}"]


def anchors_of(event: Event, stored: EventFacts | None, rated: Container[str]) -> dict[str, float]:
    """A bot that has left keeps its anchor, or every other rating would jump."""
    kept = stored["anchors"].items() if stored else ()
    return {n: elo for n, elo in kept if n in rated and n not in event.names} | event.anchors


class Past:
    """What earlier runs left in the store. Only what the stored games rest on is compared."""

    def __init__(self, store: Store | None, out: Path) -> None:
        """Raises BadInput if games are missing, since a run would write over their only copy."""
        self.store = store
        self._out = out
        self.bots: dict[str, Identity] = store.bots if store else {}
        self.broken: dict[str, str] = store.broken if store else {}
        self.columns: dict[str, Mapping[str, str]] = store.columns if store else {}
        played = store.players() if store else ()
        self.veterans = {name: bot for name, bot in self.bots.items() if name in played}
        """The bots that have played."""
        self.event = store.event if store and self.veterans else None
        self.skipped = self.event["skipped"] if self.event else ()
        self.amendments = store.amendments() if store else Amendments()
        if store:
            refuse_if_lost(store)

    def with_tuned(self, event: Event) -> Event:
        """A tuning goes on with the ranges that it began with."""
        tuned = Plan.stored(self.event).tuned if self.event else ()
        return replace(event, tuned=tuned) if tuned else event

    def plan(self, event: Event) -> Plan:
        """A disqualified bot keeps its line in the draw, though the event file may lack it."""
        plan = event.plan
        field, challengers = [*plan.field], [*plan.challengers]
        for place, name in enumerate(earlier.field if (earlier := self._earlier_plan()) else ()):
            if name in self.amendments.disqualified and name not in field:
                field.insert(place, name)
                if earlier and name in earlier.challengers:
                    challengers.append(name)
        return self._amended(replace(plan, field=field, challengers=challengers))

    def _earlier_plan(self) -> Plan | None:
        return Plan.stored(self.event) if self.event else None

    def _amended(self, plan: Plan) -> Plan:
        return plan.amended(self.store) if self.store else plan

    def results(self) -> Iterator[Result]:
        return self.store.results() if self.store else iter(())

    def changes(self, lineup: Lineup, versions: Mapping[str, str]) -> dict[str, list[str]]:
        """How each veteran differs from the bot that played its games, if it does."""
        found = {
            name: bot_changes(was, lineup.identities[name], lineup.entrants[name], lineup.folder)
            + version_changes(was, versions.get(name))
            for name, was in self.veterans.items()
            if name in lineup.entrants
        }
        return {name: changes for name, changes in found.items() if changes}

    def conflicts(self, event: Event, schedule: Schedule) -> list[str]:
        """How the event itself differs."""
        if not self.event:
            return []
        facts = event_facts(event)
        stored = {
            key: was
            for key, was in self.event.items()
            if key not in GameFileFacts.__optional_keys__
        }
        found = list(identity.differences(stored, facts))
        if self.event["game"] == event.game and self.event.get("game_file") != facts.get(
            "game_file"
        ):
            found.append(
                f"the game file has changed; the games were played by {self._out / GAME_COPY}"
            )
        secret = self.store.chance_seed if self.store else ""
        if secret and event.chance_seed not in ("", secret):
            found.append("chance_seed is not the one that the stored games drew from")
        found = found or list(schedule.conflicts(self._amended(Plan.stored(self.event))))
        listed = {*event.names, *self.amendments.disqualified}
        may_leave = schedule.endless or schedule.lets_bots_leave
        gone = [] if may_leave else [n for n in self.veterans if n not in listed]
        return found + [f"bot {n} has played, and is no longer in the event file" for n in gone]

    def refuse(
        self,
        schedule: Schedule,
        conflicts: list[str],
        changes: Mapping[str, list[str]],
        excused: Collection[str],
    ) -> None:
        """Raises CannotResume for any conflict, and for a change in any bot that is not excused."""
        changed = [name for name in changes if name not in excused]
        lines = conflicts + [f"bot {name}: {words}" for name in changed for words in changes[name]]
        if not lines:
            return
        advice = "Undo that to resume, or start afresh with another --out."
        if not (conflicts or schedule.why_fixed):
            flags = shlex.join(word for name in changed for word in ("--update", name))
            advice += f"\nTo play a changed bot's games again, add: {flags}"
        refusal = CannotResume(
            f"{self._out} holds games of a different event:\n"
            + "".join(f"    {line}\n" for line in lines)
            + advice
        )
        refusal.conflicts, refusal.changed = conflicts, [(name, changes[name]) for name in changed]
        raise refusal

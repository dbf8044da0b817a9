"""Whether an event is the one in the store, and so may resume."""

import shlex
from collections.abc import Collection, Container, Iterator

from arena.errors import BadInput
from arena.event import identity
from arena.event.identity import Identity
from arena.event.model import Entrant, Event
from arena.runner.preflight import Preflight
from arena.schedules import IN_ROUNDS
from arena.schedules.meetings import Draw, meetings_of
from arena.storage.store import Store


def veterans_of(store: Store | None) -> dict[str, Identity]:
    """The bots that have played."""
    if store is None:
        return {}
    played = store.players()
    return {name: bot for name, bot in store.fact("bots", {}).items() if name in played}


def bot_changes(was: Identity, now: Identity, entrant: Entrant) -> list[str]:
    changes = list(identity.differences(was, now))
    if was["command"] == now["command"]:
        changes += identity.changed_files(was, now, entrant)
    return changes


def version_changes(was: Identity, version: str | None) -> list[str]:
    if version in (None, was["version"]):
        return []
    return [f"its version was {was['version']!r} and is now {version!r}"]


def anchors_of(event: Event, stored: Identity, rated: Container[str]) -> dict[str, float]:
    """A bot that has left a ladder keeps its anchor, or every other rating would jump."""
    kept = stored.get("anchors", {}).items()
    return {n: elo for n, elo in kept if n in rated and n not in event.names} | event.anchors


class Resumption:
    """Compares an event with the one in the store. Only what stored games rest on is compared."""

    def __init__(
        self,
        event: Event,
        store: Store | None,
        veterans: dict[str, Identity],
        updated: Collection[str],
    ) -> None:
        """Raises BadInput if they differ, in anything but the `updated` bots."""
        self._event = event
        self.veterans = veterans
        self._updated = updated
        self._stored: Identity = {}
        self._recorded: dict[str, Identity] = store.fact("bots", {}) if store else {}
        self._bots = {
            each.name: (each, identity.bot_identity(each, event.path.parent))
            for each in event.entrants
        }
        if store and veterans:
            self._folder, self._stored = store.path.parent, store.fact("event")
            settings = list(identity.differences(self._stored, identity.event_identity(event)))
            if not settings and event.format in IN_ROUNDS:
                settings += self._changed_draw(store)
            self._refuse(settings, {name: self._changes(name) for name in veterans})

    def facts(self, playing: Event, preflight: Preflight) -> dict[str, object]:
        """What to store of the event. Raises BadInput if a bot has announced another version."""
        veterans = self.veterans.items()
        self._refuse(
            [], {n: version_changes(bot, preflight.versions.get(n)) for n, bot in veterans}
        )
        versions = {
            name: bot["version"] for name, bot in self._recorded.items()
        } | preflight.versions
        bots = {
            name: self._bots[name][1] | {"version": versions.get(name, "")}
            for name in playing.names
        }
        event = identity.event_identity(playing)
        event["anchors"] = anchors_of(self._event, self._stored, self.veterans)
        if playing.format in IN_ROUNDS:
            event["skipped"] = [*self._stored.get("skipped", ()), *preflight.broken]
        kept = {name: bot for name, bot in veterans if name not in self._updated}
        return {"event": event, "bots": bots | kept}

    def has_changed(self, name: str, preflight: Preflight) -> bool:
        """Says whether a veteran differs from the bot that played its games."""
        version = preflight.versions.get(name)
        return bool(self._changes(name) or version_changes(self.veterans[name], version))

    def identity_of(self, name: str) -> Identity:
        """As the bot began this run."""
        return self._bots[name][1]

    def watch(self, entrant: Entrant, now: Identity) -> None:
        """For a bot that joins during the run."""
        self._bots[entrant.name] = entrant, now

    def changed_files(self, name: str) -> list[str]:
        """Since the bot began this run."""
        entrant, was = self._bots[name]
        now = identity.bot_identity(entrant, self._event.path.parent)
        return list(identity.changed_files(was, now, entrant))

    def changed_since_start(self) -> list[str]:
        return [
            f"bot {name}: {change} during the run, so its games may be by two versions"
            for name in self._bots
            for change in self.changed_files(name)
        ]

    def _changes(self, name: str) -> list[str]:
        if name not in self._bots:
            return []
        entrant, now = self._bots[name]
        return bot_changes(self.veterans[name], now, entrant)

    def _changed_draw(self, store: Store) -> Iterator[str]:
        format = IN_ROUNDS[self._event.format]
        was, now = Draw.stored(self._stored), format.draw(self._event)
        why = "and the pairings so far rest on"
        if was.pairs != now.pairs:
            yield f"pairs was {was.pairs} and is now {now.pairs}, {why} it"
        if changed := sorted({*was.field} ^ {*now.field}):
            yield f"{', '.join(changed)} joined or left, {why} the field"
        elif was.field != now.field:
            yield f"the bots are in another order, {why} their seeds"
        elif now.rounds < was.rounds:
            meetings = meetings_of(format.rounds(was, store))
            if (last := max(each.round for each in meetings if each.played)) > now.rounds:
                yield f"rounds is now {now.rounds}, but round {last} has games"

    def _refuse(self, settings: list[str], bots: dict[str, list[str]]) -> None:
        event = self._event
        gone = [] if event.endless else [name for name in bots if name not in self._bots]
        settings += [f"bot {name} has played, and is no longer in the event file" for name in gone]
        changed = [name for name in bots if bots[name] and name not in self._updated]
        changes = settings + [f"bot {name}: {words}" for name in changed for words in bots[name]]
        if not changes:
            return
        advice = "Undo that to resume, or start afresh with another --out."
        if not (settings or event.match or event.format in IN_ROUNDS):
            flags = shlex.join(word for name in changed for word in ("--update", name))
            advice += f"\nTo play a changed bot's games again, add: {flags}"
        raise BadInput(
            f"{self._folder} holds games of a different event:\n"
            + "".join(f"    {change}\n" for change in changes)
            + advice
        )

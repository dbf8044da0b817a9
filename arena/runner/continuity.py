"""Whether an event is the one in the store, and so may resume."""

from arena.errors import BadInput
from arena.event import identity
from arena.event.identity import Identity
from arena.event.model import Event
from arena.runner.roll_call import RollCall
from arena.storage.store import Store


def veterans_of(store: Store | None) -> dict[str, Identity]:
    """The bots that have played."""
    if store is None:
        return {}
    played = store.players()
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

"""The house bots of league.toml. One that changes goes on as a new version, such as `greedy v2`."""

from collections.abc import Iterable
from dataclasses import replace

from arena import log
from arena.config.event import Event
from arena.league.settings import Settings, renamed
from arena.model.versions import Version, owner_of
from arena.storage import store as stores
from arena.storage.folder import locked


def present_ladder(settings: Settings) -> Event:
    """Records the house bots and their levels, and returns the ladder with their present versions.

    An anchor stays with the version that first played under it, or every rating would jump. A
    level stays with its version too, or an earlier pass would count for the new level.
    """
    path, listed = settings.folder.path, settings.ladder
    with locked(path), stores.writing(path) as store, store.changing():
        played, numbers, house = store.players(), store.versions or {}, dict(store.house)
        for owner in listed.names:
            name, level = present_version(owner, numbers.get(owner)), settings.levels.get(owner)
            if name in played and house.get(name, level) != level:
                name = _next_version(store, name, ["its level is another"])
            house[name] = level
        if store.house != house:
            store.house, store.open = house, bool(store.event)
        numbers = store.versions or {}
        stored = store.event["anchors"] if store.event else {}
        held = {owner_of(name): name for name in stored if name in played}
        entrants, anchors = [], {}
        for each in listed.entrants:
            name = present_version(each.name, numbers.get(each.name))
            if each.anchor is not None:
                anchors[held.get(each.name, name)] = each.anchor
            entrants.append(replace(renamed(each, name), anchor=anchors.get(name)))
        if store.event:
            kept = {name: elo for name, elo in stored.items() if owner_of(name) not in listed.names}
            store.event |= {"anchors": kept | anchors}
    return replace(listed, entrants=tuple(entrants))


def present_version(house_bot: str, number: int | None) -> str:
    """A house bot's first version goes by its plain name."""
    return Version(house_bot, number).name if number else house_bot


def begin_new_versions(settings: Settings, changed: Iterable[tuple[str, list[str]]]) -> None:
    """`changed` has the name of each version that is no longer the same bot, and how it differs."""
    path = settings.folder.path
    with locked(path), stores.writing(path) as store:
        for name, changes in changed:
            _next_version(store, name, changes)


def _next_version(store: stores.Store, name: str, changes: list[str]) -> str:
    numbers = store.versions or {}
    new = Version(owner := owner_of(name), numbers.get(owner, 1) + 1)
    store.versions = numbers | {owner: new.number}
    said = f"{name} has changed, so it plays on as {new.name}: {'; '.join(changes)}."
    log.info("house_bot_changed", said, bot=new.name)
    return new.name

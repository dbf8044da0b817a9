"""Stores for events that no bot has played."""

from collections.abc import Sequence

from arena.builds.identity import bot_settings
from arena.config.arguments import event_from_keys
from arena.runner.resume import event_facts
from arena.storage.store import Store


def describe(store: Store, names: Sequence[str], **keys: object) -> None:
    """`keys` are those of an event file."""
    bots = [{"name": name, "command": "sample:random"} for name in names]
    event = event_from_keys({"game": "quadrex", "bots": bots, **keys})
    store.event = event_facts(event)
    store.bots = {each.name: bot_settings(each) for each in event.entrants}

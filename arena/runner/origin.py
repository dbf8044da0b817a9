"""Records when an event began, and who began it."""

from arena.builds.git import Git
from arena.config.event import Event
from arena.model.record import timestamp
from arena.storage.store import Origin, Store


def note_origin(store: Store, event: Event) -> None:
    """Call it before the event's facts are stored. Only a test of commits names its author, by
    the name that git publishes with their commits too."""
    if store.origin is None:
        source = next((each.git for each in event.entrants if each.git and event.is_test), None)
        author = Git("", lambda: None).user_name(source.repo) if source else ""
        store.origin = store.began() if store.event else Origin(timestamp(), author)

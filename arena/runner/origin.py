"""Records when an event began, and who began it."""

from arena.builds.git import Git
from arena.config.event import Event
from arena.model.record import timestamp
from arena.storage.store import Origin, Store


def note_origin(store: Store, event: Event) -> None:
    """Call it before the event's facts are stored. Only a test of commits names its author, by
    the name that git publishes with their commits too."""
    if store.origin:
        return
    origin, source = Origin(timestamp(), ""), event.entrants[0].git if event.is_test else None
    if store.event:
        origin = store.began()
    elif source and source.commit:
        git = Git("", lambda: None)
        origin = Origin(
            origin.time, git.user_name(source.repo), git.subject(source.repo, source.commit)
        )
    store.origin = origin

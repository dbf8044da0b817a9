"""`--update NAME`: a resubmitted bot's games become history, and so are due again.

A bot may have changed though nothing recorded of it has. So the store notes that the flag has
been acted on, and the same command, run again, resumes the new version's games. The note goes
when a run without the flag ends.
"""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager

from arena import log
from arena.config.event import Event
from arena.errors import BadInput
from arena.storage.folder import set_aside
from arena.storage.store import Store
from arena.text import counted
from referee.games.interface import suggest


def check_updates(event: Event, names: Sequence[str]) -> None:
    if names and (why := event.kind.why_fixed):
        raise BadInput(f"--update cannot be used here: {why}. Start afresh with another --out.")
    for name in names:
        if name not in event.names:
            raise BadInput(
                f"--update: there is no bot {name!r}; {suggest(name, event.names)[:300]}"
            )


@contextmanager
def replacing_games(
    store: Store, updated: Sequence[str], changed: Container[str]
) -> Iterator[None]:
    """Makes history of the `updated` bots' games, in one step with what is stored within it."""
    updating, played = store.updating, store.players()
    replaced = []
    for name in updated:
        if name not in played:
            log.info("not_updated", f"{name} has no games to replace.", bot=name)
        elif name in updating and name not in changed:
            log.info(
                "not_updated",
                f"{name} shows no change since the last --update, so its games stand. To replace "
                "them all the same, let a run without --update end, and then give it again.",
                bot=name,
            )
        else:
            replaced.append(name)
    number = store.history_count() + 1
    if replaced:
        theirs = (each for each in store.results() if {each.first, each.second} & {*replaced})
        set_aside(store.path.parent, theirs, number)
    with store.changing():
        games = store.supersede(replaced) if replaced else 0
        # A notice goes with the games that it is about.
        store.notices = [each for each in store.notices if each.bot in {"", *played} - {*replaced}]
        store.updating = sorted({*updating, *updated})
        yield
    if replaced:
        store.make_whole()
        said = f"Update {number} of {', '.join(replaced)}: {counted(games, 'game')} became history."
        log.info("updated", said)

"""Follows the file, roster and sources of an endless event, and turns each save into commands.

It has a thread of its own, so that no game waits for a build or for files to be read.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from arena import log
from arena.builds.build import check_out, hidden_in
from arena.builds.identity import Identity, bot_identity, differences
from arena.config.event import Entrant, Event
from arena.config.load import load_event
from arena.errors import ArenaError, BadInput
from arena.runner.commands import Admit, Commands, Reconfigure, Stopped, Withdraw
from arena.runner.lineup import Lineup
from arena.runner.qualifying import with_field
from arena.runner.resume import event_facts
from arena.storage.store import Store, reading
from arena.text import stamp_of
from arena.workers.machine import check_guards

_LOOK_EVERY = 0.4
"""Seconds. The file is read once it has stayed the same for two looks, and so is fully written."""


@contextmanager
def reloading(event: Event, lineup: Lineup, store: Store, commands: Commands) -> Iterator[None]:
    if not event.stamp:  # it did not come from a file
        yield
        return
    log.info(
        "following", f"Ctrl-C ends the {event.format}. To add or take out bots, edit {event.path}."
    )
    reloader = _Reloader(event, lineup, store, commands)
    thread = log.thread(reloader.watch)
    try:
        yield
    finally:
        reloader.ended.set()
        thread.join()


class _Reloader:
    """It only reads the lineup, which the coordinator's thread owns."""

    def __init__(self, event: Event, lineup: Lineup, store: Store, commands: Commands) -> None:
        self.ended = threading.Event()
        self._event = event
        self._lineup = lineup
        self._recorded: dict[str, Identity] = store.fact("bots")
        self._listed = [*event.names, *store.fact("broken")]
        self._offered: dict[str, object] = {}
        self._out = store.path.parent
        self._send = commands.send

    def watch(self) -> None:
        path, inputs = self._event.path, self._event.inputs
        read = seen = self._event.stamp
        with suppress(Stopped):
            while not self.ended.wait(_LOOK_EVERY):
                before, seen = seen, stamp_of(path, *inputs)
                if before == seen != read:
                    read = seen
                    try:
                        with reading(self._out) as store:
                            event = with_field(load_event(path), store)
                        read, inputs = event.stamp, event.inputs
                        # A new upload may still be growing, and was not watched until now.
                        if read == seen:
                            self._follow(event)
                        else:
                            read = ()
                    except BadInput as error:
                        words = f"the {self._event.format} goes on as it was"
                        log.warning("edit_refused", f"{words}, because of the event file:\n{error}")

    def _follow(self, event: Event) -> None:
        if changes := list(differences(event_facts(self._event), event_facts(event))):
            raise BadInput("\n".join(f"{event.path}: {change}" for change in changes))
        self._send(Reconfigure(replace(event, trace=self._event.trace)))
        for name in self._listed:
            if name not in event.names:
                self._offered.pop(name, None)
                self._send(Withdraw(name, "was taken out of the event file"))
        self._listed = event.names
        if self._event.cluster is None:
            for entrant in event.entrants:
                try:
                    if self._is_news(entrant):
                        self._offer(entrant, hidden_in(event, self._out))
                except (ArenaError, OSError) as error:
                    log.warning(
                        "edit_refused",
                        f"the table of {entrant.name} is passed over: {error}",
                        bot=entrant.name,
                    )
        elif waiting := [name for name in event.names if not self._is_playing(name)]:
            log.warning(
                "edit_refused", f"on a cluster, bots join on resuming: {', '.join(waiting)}"
            )

    def _is_news(self, entrant: Entrant) -> bool:
        """One upload does not have every other source read, and each failed build tried, again."""
        if entrant.source is None:
            return True
        state = entrant, stamp_of(self._event.path, Path(entrant.source.path))
        was, self._offered[entrant.name] = self._offered.get(entrant.name), state
        return was != state

    def _offer(self, entrant: Entrant, hidden: list[str]) -> None:
        name, lineup = entrant.name, self._lineup
        if (playing := self._is_playing(name)) and lineup.changed_files(name):
            self._send(Withdraw(name, "has changed"))
        check_guards([entrant])
        recorded = lineup.identities.get(name) if name in lineup.entrants else None
        recorded = recorded or self._recorded.get(name)
        with log.shown_by(None) if playing else nullcontext():
            entrant = check_out(entrant, recorded, self._check, hidden)
        self._send(Admit(entrant, bot_identity(entrant, lineup.folder, self._check)))

    def _is_playing(self, name: str) -> bool:
        return name in self._lineup.entrants and name not in self._lineup.withdrawn

    def _check(self) -> None:
        if self.ended.is_set():
            raise Stopped

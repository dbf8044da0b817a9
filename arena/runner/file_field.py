"""The field of an endless event follows its file, its roster and its sources as they are saved."""

import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from arena import log
from arena.builds.build import hidden_in
from arena.builds.identity import differences
from arena.config.event import Entrant, Event
from arena.config.load import load_event
from arena.errors import BadInput
from arena.runner.commands import Commands, Reconfigure, Withdraw
from arena.runner.field import Field, Wanted
from arena.runner.lineup import Lineup
from arena.runner.preflight import complaint
from arena.runner.qualifying import with_field
from arena.runner.resume import event_facts
from arena.storage.store import Store, reading
from arena.text import stamp_of

_SETTLED = 0.4
"""Files are read once they have stayed the same for this many seconds, and so are fully written."""


class FileField(Field):
    sits_out = "sits out until the event file is saved again"

    def begin(self, event: Event, lineup: Lineup, store: Store, commands: Commands) -> None:
        super().begin(event, lineup, store, commands)
        self._event, self._inputs, self._out = event, event.inputs, store.path.parent
        self._send = commands.send
        self._listed = [*event.names, *store.broken]
        self._read = self._seen = event.stamp
        self._seen_at = 0.0
        said = f"Ctrl-C ends the {event.format}. To add or take out bots, edit {event.path}."
        log.info("following", said)

    def look(self) -> Mapping[str, Wanted] | None:
        if (stamp := stamp_of(self._event.path, *self._inputs)) != self._seen:
            self._seen, self._seen_at = stamp, time.monotonic()
        if stamp == self._read or time.monotonic() < self._seen_at + _SETTLED:
            return None
        self._read = stamp
        try:
            with reading(self._out) as store:
                event = with_field(load_event(self._event.path), store)
            self._inputs = event.inputs
            if event.stamp == stamp:
                return self._follow(event)
            self._read = ()  # a new upload may still be growing, and was not watched until now
        except BadInput as error:
            words = f"the {self._event.format} goes on as it was, because of the event file"
            log.warning("edit_refused", f"{words}:\n{error}")
        return None

    def _follow(self, event: Event) -> dict[str, Wanted]:
        if changes := list(differences(event_facts(self._event), event_facts(event))):
            raise BadInput("\n".join(f"{event.path}: {change}" for change in changes))
        self._send(Reconfigure(replace(event, trace=self._event.trace)))
        for name in self._listed:
            if name not in event.names:
                self._send(Withdraw(name, "was taken out of the event file"))
        self._listed, self.hidden = event.names, hidden_in(event, self._out)
        if self._event.cluster is None:
            return {each.name: Wanted(each, _revision(each, event)) for each in event.entrants}
        if waiting := ", ".join(n for n in event.names if not self.lineup.is_playing(n)):
            log.warning("edit_refused", f"on a cluster, bots join on resuming: {waiting}")
        return {}

    def refused(self, entrant: Entrant, why: str, output: bytes, store: Store) -> None:
        until = "its source or the event file" if entrant.source else "the file"
        said = f"{complaint(entrant, why, output)}\nIt stays out until {until} is saved again."
        log.warning("edit_refused", said, bot=entrant.name, detail=said)
        store.broken |= {entrant.name: why}

    def has_changed(self, entrant: Entrant, changes: Sequence[str], store: Store) -> None:
        name = entrant.name
        fate = "plays on as it was" if self.lineup.is_playing(name) else "sits out"
        said = (
            f"{name} {fate}: {'; '.join(changes)}. To take the new version, give it another name, "
            f"or stop and resume with --update {shlex.quote(name)}."
        )
        log.warning("edit_refused", said, bot=name, detail=said)


def _revision(entrant: Entrant, event: Event) -> object:
    """One upload must not have every other source read, and each failed build tried, again."""
    if entrant.source is None:
        return event.stamp
    return entrant, stamp_of(event.path, Path(entrant.source.path))

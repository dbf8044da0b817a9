"""What a report wrote: its files, and which events they show."""

import hashlib
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from arena.errors import BadInput
from arena.storage.replace import replacing
from arena.storage.store import Store
from arena.web.pages import PATH

FILE_NAME = ".quarena-site"
_OWN = re.compile(rf"(events/[a-z0-9-]+/)?({PATH.pattern}|static/[a-z-]+(\.[a-z]+)+)")
_EVENT = re.compile(r"^#event:([0-9a-f,]+):(\S*)$", re.M)


class WrittenEvent(NamedTuple):
    """An event on a site. Two are the same event if they have a mark in common."""

    name: str
    marks: frozenset[str]

    @classmethod
    def of(cls, store: Store) -> Self:
        """One mark is of the folder. The other is of the first game, and survives a move."""
        event = store.event
        signs: list[object] = [(store.path.resolve(), event["name"], event["seed"])]
        for record in islice(store.records(), 1):
            signs.append((record.result.id, record.header["started_at"], event["game"]))
        marks = (hashlib.sha256(ascii(sign).encode()).hexdigest()[:16] for sign in signs)
        return cls(event["name"], frozenset(marks))


def distinct_events(stores: Sequence[Store]) -> list[WrittenEvent]:
    """Raises BadInput if two of the stores hold the same event."""
    events = {store: WrittenEvent.of(store) for store in stores}
    for one, other in combinations(stores, 2):
        if events[one].marks & events[other].marks:
            raise BadInput(
                f"{one.path.parent} and {other.path.parent} hold the same event; give it once"
            )
    return list(events.values())


@dataclass(frozen=True)
class WrittenFiles:
    """The list that a report keeps in its folder."""

    out: Path
    files: Collection[str]
    """A report never replaces or removes a file that is not among these."""
    events: Sequence[WrittenEvent]

    @classmethod
    def read(cls, out: Path) -> Self:
        text = ""
        with suppress(FileNotFoundError):
            text = (out / FILE_NAME).read_text("utf-8", "replace")
        events = [
            WrittenEvent(unquote(name), frozenset(marks.split(",")))
            for marks, name in _EVENT.findall(text)
        ]
        return cls(out, set(filter(_OWN.fullmatch, text.split())), events)

    def write(self) -> None:
        with replacing(self.out / FILE_NAME) as file:
            file.writelines(f"{path}\n" for path in sorted(self.files))
            for name, marks in self.events:
                file.write(f"#event:{','.join(sorted(marks))}:{quote(name, errors='replace')}\n")

    def others(self, stores: Iterable[Store]) -> list[str]:
        """The names of the events that the site shows, apart from those in `stores`."""
        if not any((self.out / path).exists() for path in self.files):
            return []
        marks = {mark for store in stores for mark in WrittenEvent.of(store).marks}
        events = self.events or [WrittenEvent("an earlier release", frozenset())]
        return [each.name for each in events if not each.marks & marks]

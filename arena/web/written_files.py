"""What a report wrote: its files, and which events they show."""

import hashlib
import html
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

MANIFEST = ".quarena-site"
_OWN = re.compile(rf"(events/[a-z0-9-]+/)?({PATH.pattern}|static/[a-z-]+\.[a-z]+)")
_EVENT = re.compile(r"^#event:([0-9a-f,]+):(\S*)$", re.M)
_TITLE = re.compile("<title>Standings · (.*)</title>")
_START = re.compile(r"(\S{10}) (\S{5}) UTC · [a-z0-9-]+</")


class WrittenEvent(NamedTuple):
    """An event on a site. Two are the same event if they have a mark in common."""

    name: str
    marks: frozenset[str]

    @classmethod
    def of(cls, store: Store) -> Self:
        """Its first game outlasts a move or a new name, and its folder outlasts its games."""
        event = store.fact("event")
        signs: list[object] = [(store.path.resolve(), event["name"], event.get("seed"))]
        for record in islice(store.records(), 1):
            signs.append((record.result.id, record.header["started_at"], event["game"]))
        marks = (hashlib.sha256(ascii(sign).encode()).hexdigest()[:16] for sign in signs)
        return cls(event["name"], frozenset(marks))


def distinct_events(stores: Sequence[Store]) -> list[WrittenEvent]:
    """Refuses an event that would count twice."""
    events = {store: WrittenEvent.of(store) for store in stores}
    for one, other in combinations(stores, 2):
        if events[one].marks & events[other].marks:
            raise BadInput(
                f"{one.path.parent} and {other.path.parent} hold the same event; give it once"
            )
    return list(events.values())


@dataclass(frozen=True)
class Manifest:
    out: Path
    files: Collection[str]
    """No other file is ever replaced or removed."""
    events: Sequence[WrittenEvent]

    @classmethod
    def read(cls, out: Path) -> Self:
        text = ""
        with suppress(FileNotFoundError):
            text = (out / MANIFEST).read_text("utf-8", "replace")
        events = [
            WrittenEvent(unquote(name), frozenset(marks.split(",")))
            for marks, name in _EVENT.findall(text)
        ]
        return cls(out, set(filter(_OWN.fullmatch, text.split())), events)

    def write(self) -> None:
        with replacing(self.out / MANIFEST) as file:
            file.writelines(f"{path}\n" for path in sorted(self.files))
            for name, marks in self.events:
                file.write(f"#event:{','.join(sorted(marks))}:{quote(name, errors='replace')}\n")

    def others(self, stores: Iterable[Store]) -> list[str]:
        """The names of the events that the site shows, and that are none of these."""
        if self.events:
            marks = {mark for store in stores for mark in WrittenEvent.of(store).marks}
            present = any((self.out / path).exists() for path in self.files)
            return [each.name for each in self.events if present and not each.marks & marks]
        # The first release listed only files, so its pages must tell.
        if not (title := _TITLE.search(self._text("index.html"))):
            return []
        name = html.unescape(title[1])
        return [] if any(self._shows(store, name) for store in stores) else [name]

    def _shows(self, store: Store, name: str) -> bool:
        """Events with one seed share their games' ids, but not the times at which those began."""
        replays = [path for path in self.files if path.startswith("games/")]
        for path in replays:
            if (number := store.number_of(Path(path).stem)) is not None:
                start = _START.search(self._text(path))
                began = store.find(str(number)).header["started_at"]
                if start and began.startswith("T".join(start.groups())):
                    return True
        return not replays and bool(store.fact("event")["name"] == name)

    def _text(self, path: str) -> str:
        with suppress(FileNotFoundError):
            if path in self.files:
                return (self.out / path).read_text("utf-8", "replace")
        return ""

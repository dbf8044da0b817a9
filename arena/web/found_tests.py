"""Finds the events in some folders, and keeps a line of the list of tests for each."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from arena import log
from arena.config.event import COMPARISON, MATCH
from arena.errors import ArenaError, in_words
from arena.formats import kind_of
from arena.formats.plan import Plan
from arena.standings.listed import Figures, ListedTest, in_order, kind_in_words
from arena.standings.model import FORMAT_VERSION
from arena.storage.folder import STANDINGS, is_locked
from arena.storage.store import NAME, Store, has_event, reading
from arena.text import stamp_of
from arena.web.names import Names

_DEPTH = 3
"""How many levels of folders are searched."""


def event_folders_in(folder: Path, depth: int = _DEPTH) -> Iterator[Path]:
    """The folder itself if it has a store, and otherwise those below it that have one."""
    if os.path.isfile(folder / NAME):
        yield folder
    elif depth:
        with suppress(OSError):
            below = [e.name for e in os.scandir(folder) if e.is_dir() and e.name[0] != "."]
            for name in sorted(below):
                yield from event_folders_in(folder / name, depth - 1)


def is_list(folders: Sequence[Path]) -> bool:
    """Whether they make a list of tests, and not one event or a season. Raises BadInput."""
    if any(each.is_dir() and not os.path.isfile(each / NAME) for each in folders):
        return True
    return len(folders) > 1 and all(map(_is_test, folders))


def _is_test(folder: Path) -> bool:
    with reading(folder) as store:
        kind = kind_of(plan := Plan.of_store(store))
    return kind.is_test(plan) or kind.plays_itself


def address_of(store: Store) -> str:
    """It rests only on what no later run changes, and not on the event's folder or name."""
    mark = ascii((store.began().time, store.event["seed"], store.event["game"]))
    return f"events/{hashlib.sha256(mark.encode()).hexdigest()[:12]}/"


def listed(store: Store, standings: Mapping[str, Any]) -> ListedTest:
    event, bots, origin = store.event, store.bots, store.began()
    names, sprt = Names(event), event["sprt"]
    is_unnamed = event["name"] in (MATCH, COMPARISON)
    return ListedTest(
        address_of(store),
        " against ".join(map(names.label, event["field"])) if is_unnamed else event["name"],
        origin.author,
        origin.time,
        kind_in_words(event["format"], event["match"], len(event["field"])),
        {names.label(name): commit for name, bot in bots.items() if (commit := bot["commit"])},
        (sprt["elo0"], sprt["elo1"]) if sprt else None,
        standings["state"],
        Figures.of(standings),
        subject=origin.subject,
    )


class FoundTests:
    def __init__(
        self, folders: Sequence[Path], standings_of: Callable[[Path], Mapping[str, Any]]
    ) -> None:
        """`standings_of` works out an event's standings, where their file cannot be relied on."""
        self._folders = folders
        self._standings_of = standings_of
        self._known: dict[Path, tuple[object, ListedTest | None]] = {}
        self.tests: list[ListedTest] = []
        self.folders: dict[str, Path] = {}
        """By address. Of two copies of one event, the one with more games is shown."""
        self.catch_up()

    def catch_up(self) -> None:
        found = [each for folder in self._folders for each in event_folders_in(folder)]
        self._known = {folder: self._look_at(folder) for folder in found}
        tests = [(test, folder) for folder, (_, test) in self._known.items() if test]
        tests.sort(key=lambda each: each[0].figures.games)
        self.folders = {test.address: folder for test, folder in tests}
        self.tests = in_order([*{test.address: test for test, _ in tests}.values()])

    def _look_at(self, folder: Path) -> tuple[object, ListedTest | None]:
        """Reads the event only if it has changed. One that cannot be read is left out."""
        earlier, test = self._known.get(folder, (None, None))
        stamp: object = None
        try:
            stamp = stamp_of(folder / NAME, folder / f"{NAME}-wal"), is_locked(folder)
            if stamp == earlier:
                return stamp, test
            if not has_event(folder):
                return stamp, None
            with reading(folder) as store:
                return stamp, listed(store, _written(store) or self._standings_of(folder))
        except (ArenaError, OSError) as error:
            log.warning("left_out", f"{folder} is left out of the list: {in_words(error)}")
            return stamp, None


def _written(store: Store) -> Mapping[str, Any] | None:
    """The standings that the last run wrote, if they are level with the store."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        written: dict[str, Any] = json.loads(store.path.with_name(STANDINGS).read_bytes())
        is_level = not store.open and written["games"] == store.games
        if is_level and written["format_version"] == FORMAT_VERSION and Figures.of(written):
            return written
    return None

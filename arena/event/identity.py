"""What must stay the same for an event to resume: its settings, and each bot that has played."""

import glob
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from arena.event.books import Book
from arena.event.model import Entrant, Event
from arena.event.schema import SAMPLES
from arena.storage.folder import OWN_NAMES
from arena.storage.store import NAME
from arena.waiting import Check


class Hashes(TypedDict):
    command: dict[str, str]
    """Of the program, and of the files that its arguments name."""
    files: dict[str, str]


class Identity(TypedDict):
    """A bot, as the store records it."""

    command: list[str]
    cwd: str
    resolved_command: list[str]
    ref: str | None
    commit: str | None
    build: list[str] | None
    source: str | None
    """The hash of its source's contents."""
    source_path: str | None
    transport: str
    time: str
    margin_ms: int
    nodes: int
    watchdog: float
    memory_mb: int
    max_processes: int
    params: dict[str, str]
    env: dict[str, str]
    files: Hashes
    version: str
    """From its `hello`."""


_MAY_CHANGE = {
    *("name", "pairs", "path", "flags", "anchors", "field", "rounds", "skipped", "max_faults"),
    *("top", "qualified", "tuned"),
    *("challengers", "match", "resolved_command", "files", "version", "ref", "source_path"),
}
"""Recorded, and not simply compared. Paths are among them, so that a folder can be moved."""
ONCE_IMPLIED = {"adjudicate": None, "reference_speed": None, "skip_openings": 0}
"""What an event from before these keys was played with."""


def event_settings(event: Event) -> dict[str, object]:
    """What the store records of an event, beside its schedule's plan."""
    book = event.openings if isinstance(event.openings, Book) else None
    return {
        "name": event.name,
        "path": str(event.path),
        "flags": event.flags,
        "game": event.game,
        "options": event.rules.options,
        "opening_moves": None if book else event.opening_moves,
        "openings": book and book.description,
        "adjudicate": event.adjudication,
        "ponder": event.ponder,
        "skip_openings": event.skip_openings,
        "reference_speed": event.reference_speed,
        "tune": [",".join(filter(None, (n, kind, *numbers))) for n, numbers, kind in event.tune],
        "anchors": event.anchors,
        "top": event.qualifier and event.qualifier.top,
        "qualified": event.qualified,
    }


def bot_identity(entrant: Entrant, folder: Path, check: Check = lambda: None) -> Identity:
    """Reads its files. Its `version` is not known yet."""
    results = _Results(entrant, folder)
    named = {n: path for n, path in _named_files(entrant).items() if not results.is_arenas(path)}
    patterns = [pattern for pattern in entrant.files if not pattern.startswith("!")]
    names = (name for pattern in patterns for name in matching_files(folder, pattern))
    listed = {name: folder / name for name in names if not results.holds(folder / name)}
    files = Hashes(command=_hashes(named, check), files=_hashes(listed, check))
    return bot_settings(entrant) | {"files": files}


def bot_settings(entrant: Entrant) -> Identity:
    """Its identity without any hash of a file."""
    program, terms, git = entrant.player.program, entrant.player.terms, entrant.git
    executable, command = _executable(entrant), program.command
    return {
        "command": list(entrant.command),
        "cwd": entrant.cwd,
        "resolved_command": [executable, *command[1:]] if executable else list(command),
        "ref": git.ref if git else None,
        "commit": git.commit if git else None,
        "build": list(git.build) if git else None,
        "source": entrant.source.version if entrant.source else None,
        "source_path": entrant.source.path if entrant.source else None,
        "transport": program.transport,
        "time": terms.time.text,
        "margin_ms": terms.margin_ms,
        "nodes": terms.nodes,
        "watchdog": terms.watchdog,
        "memory_mb": program.memory_mb,
        "max_processes": program.max_processes,
        "params": dict(entrant.player.params),
        # Values may be secrets, and a folder of results gets published.
        "env": {
            name: hashlib.sha256(text.encode()).hexdigest() for name, text in program.env.items()
        },
        "files": {"command": {}, "files": {}},
        "version": "",
    }


def differences(stored: Mapping[str, Any], present: Mapping[str, Any]) -> Iterator[str]:
    """Other keys that a later release adds are not in `stored`, and so are no difference."""
    for key, was in stored.items():
        now = present.get(key)
        if key in _MAY_CHANGE or was == now:
            continue
        if key == "env":
            yield f"env differs in {', '.join(_changed_keys(was, now or {}))}"
        else:
            yield f"{key} was {json.dumps(was)} and is now {json.dumps(now)}"


def changed_files(
    stored: Identity, present: Identity, entrant: Entrant, folder: Path
) -> Iterator[str]:
    was, now, results = stored["files"], present["files"], _Results(entrant, folder)
    # An argument that named no file at first is something that the bot writes.
    now_named = {name: digest for name, digest in now["command"].items() if name in was["command"]}
    named, listed = (
        _changed_keys(was["command"], now_named),
        _changed_keys(was["files"], now["files"]),
    )
    # Files may have been recorded before their folder held results.
    changed = [n for n in named if not results.is_arenas(Path(entrant.player.program.cwd, n))]
    changed += [name for name in listed if not results.holds(folder / name)]
    ignored = [pattern[1:] for pattern in entrant.files if pattern.startswith("!")]
    for name in dict.fromkeys(changed):
        if not any(fnmatch(os.path.normpath(name), os.path.normpath(each)) for each in ignored):
            yield f"the file {name} has changed"


def matching_files(folder: Path, pattern: str) -> Iterator[str]:
    """The files that a glob names, and those in the folders that it names."""
    for name in glob.iglob(os.path.expanduser(pattern), root_dir=folder, recursive=True):
        inside = glob.iglob(f"{glob.escape(name)}/**", root_dir=folder, recursive=True)
        for each in inside if os.path.isdir(folder / name) else [name]:
            if os.path.isfile(folder / each) and "__pycache__" not in each:
                yield os.path.normpath(each)


class _Results:
    """Finds the files in any event's folder of results, which are no part of a bot's version.

    They change with every game, and a run must never open its store's files.
    """

    def __init__(self, entrant: Entrant, folder: Path) -> None:
        self._homes = [folder.resolve(), Path(folder, entrant.player.program.cwd).resolve()]
        self._has_store = cache(lambda place: os.path.exists(place / NAME))

    def is_arenas(self, path: Path) -> bool:
        return any(top in OWN_NAMES for _, top in self._around(path))

    def holds(self, path: Path) -> bool:
        """Where the results lie among the bots' own files, only what the arena wrote counts."""
        return any(
            top in OWN_NAMES or not any(home.is_relative_to(out) for home in self._homes)
            for out, top in self._around(path)
        )

    def _around(self, path: Path) -> Iterator[tuple[Path, str]]:
        real = Path(os.path.realpath(path))
        for out in filter(self._has_store, real.parents):
            yield out, real.relative_to(out).parts[0]


def _executable(entrant: Entrant) -> str | None:
    program = entrant.player.program
    return (
        None
        if entrant.player.remote
        else shutil.which(program.command[0], path=program.env.get("PATH"))
    )


def _named_files(entrant: Entrant) -> dict[str, Path]:
    # A sample or a remote bot is known by the version in its hello, a git bot by its commit, and
    # a source by its contents.
    if entrant.player.remote or entrant.command[0] in SAMPLES or entrant.git or entrant.source:
        return {}
    words = [part for word in entrant.command[1:] for part in (word, word.partition("=")[2])]
    named = {word: Path(entrant.player.program.cwd, word) for word in words}
    executable = _executable(entrant)
    return named | ({entrant.command[0]: Path(executable)} if executable else {})


def _hashes(files: Mapping[str, Path], check: Check) -> dict[str, str]:
    hashes = {}
    for name, path in sorted(files.items()):
        if os.path.isfile(path) and os.access(path, os.R_OK):
            digest = hashlib.sha256()
            with open(path, "rb") as file:
                while block := file.read(1 << 20):
                    check()
                    digest.update(block)
            hashes[name] = digest.hexdigest()
    return hashes


def _changed_keys(was: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted(key for key in was.keys() | now.keys() if was.get(key) != now.get(key))

"""What must stay the same for an event to resume: its settings, and each bot that has played."""

import glob
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from arena.event.model import Entrant, Event
from arena.event.openings import Book
from arena.event.schema import SAMPLES
from arena.schedules import IN_ROUNDS

Identity = dict[str, Any]

_MAY_CHANGE = {
    *("name", "pairs", "path", "flags", "anchors", "field", "rounds", "skipped", "max_faults"),
    *("resolved_command", "files", "version", "ref"),
}
"""Recorded, and not simply compared. Paths are among them, so that a folder can be moved."""


def event_identity(event: Event) -> Identity:
    match = event.match
    book = event.openings if isinstance(event.openings, Book) else None
    in_rounds = IN_ROUNDS.get(event.format)
    return {
        "name": event.name,
        "path": str(event.path),
        "flags": event.flags,
        "pairs": event.pairs,
        "game": event.game,
        "options": event.rules.options,
        "format": event.format,
        "seed": event.seed,
        "sprt": {"new": match.new, **asdict(match.sprt)} if match and match.sprt else None,
        "max_faults": match.max_faults if match else None,
        "opening_moves": None if book else event.opening_moves,
        "openings": book and f"a book with the hash {book.digest()[:16]}",
        "anchors": event.anchors,
        **(in_rounds.draw(event)._asdict() if in_rounds else {}),
    }


def bot_identity(entrant: Entrant, folder: Path) -> Identity:
    program, terms = entrant.player.program, entrant.player.terms
    first = program.command[:1]  # none, for a remote bot
    executable = shutil.which(first[0], path=program.env.get("PATH")) if first else None
    return {
        "command": list(entrant.command),
        "cwd": entrant.cwd,
        "resolved_command": [*([executable] if executable else first), *program.command[1:]],
        "ref": entrant.git and entrant.git.ref,
        "commit": entrant.git and entrant.git.commit,
        "build": entrant.git and list(entrant.git.build),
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
        "files": {
            "command": _hashes(_named_files(entrant, executable)),
            "files": _hashes(_listed_files(entrant, folder)),
        },
    }


def differences(stored: Identity, present: Identity) -> Iterator[str]:
    """Keys that a later release adds are not in `stored`, and so are no difference."""
    for key, was in stored.items():
        now = present.get(key)
        if key in _MAY_CHANGE or was == now:
            continue
        if key == "env":
            yield f"env differs in {', '.join(_changed_keys(was, now or {}))}"
        else:
            yield f"{key} was {json.dumps(was)} and is now {json.dumps(now)}"


def changed_files(stored: Identity, present: Identity, entrant: Entrant) -> Iterator[str]:
    was, now = stored["files"], present["files"]
    # An argument that named no file at first is something that the bot writes.
    now_named = {name: digest for name, digest in now["command"].items() if name in was["command"]}
    changed = _changed_keys(was["command"], now_named) + _changed_keys(was["files"], now["files"])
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


def _named_files(entrant: Entrant, executable: str | None) -> dict[str, Path]:
    # A sample or a remote bot is known by the version in its hello, and a git bot by its commit.
    if entrant.player.remote or entrant.command[0] in SAMPLES or entrant.git:
        return {}
    words = [part for word in entrant.command[1:] for part in (word, word.partition("=")[2])]
    named = {word: Path(entrant.player.program.cwd, word) for word in words}
    return named | ({entrant.command[0]: Path(executable)} if executable else {})


def _listed_files(entrant: Entrant, folder: Path) -> dict[str, Path]:
    patterns = [pattern for pattern in entrant.files if not pattern.startswith("!")]
    return {name: folder / name for pattern in patterns for name in matching_files(folder, pattern)}


def _hashes(files: Mapping[str, Path]) -> dict[str, str]:
    hashes = {}
    for name, path in sorted(files.items()):
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def _changed_keys(was: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted(key for key in was.keys() | now.keys() if was.get(key) != now.get(key))

"""What must stay the same for an event to resume: its settings, and each bot that has played."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from arena.builds.hashes import changed_keys, file_hash, hash_of
from arena.builds.program_files import ResultFolders, executable_of, is_ignored, program_files
from arena.config.event import Entrant
from arena.model.facts import Hashes, Identity
from arena.waiting import Check

_MAY_CHANGE = {
    *("name", "pairs", "path", "flags", "anchors", "field", "rounds", "skipped", "max_faults"),
    *("top", "qualified", "tuned", "max_slowdown", "commits"),
    *("challengers", "match", "resolved_command", "files", "version", "ref", "source_path"),
}
"""Recorded, and not simply compared. Paths are among them, so that a folder can be moved."""


def bot_identity(entrant: Entrant, folder: Path, check: Check = lambda: None) -> Identity:
    """Reads its files. Its `version` is not known yet."""
    named, listed = program_files(entrant, folder)
    files = Hashes(command=_hashes(named, check), files=_hashes(listed, check))
    return bot_settings(entrant) | {"files": files}


def program_hash(identity: Identity) -> str:
    """One hash of all that decides how a bot plays, but for its clock. It holds no path of a file,
    so a program that is moved keeps its hash. A source is built anew on each machine, and is known
    by its contents."""
    files = identity["files"]
    named = {} if identity["source"] else files["command"]
    words = [
        named.get(word) or named.get(word.partition("=")[2]) or word for word in identity["command"]
    ]
    contents = sorted({*named.values(), *files["files"].values()})
    keys = ("commit", "build", "build_variables", "source", "env", "params", "version")
    packages = identity.get("python_packages", [])
    return hash_of([words, contents, [identity.get(key) for key in keys], *packages])


def bot_settings(entrant: Entrant) -> Identity:
    """Its identity without any hash of a file."""
    program, terms, git = entrant.player.program, entrant.player.terms, entrant.git
    executable, command = executable_of(entrant), program.command
    identity: Identity = {
        "command": list(entrant.command),
        "cwd": entrant.cwd,
        "resolved_command": [executable, *command[1:]] if executable else list(command),
        "ref": git.ref if git else None,
        "commit": git.commit if git else None,
        "build": list(git.build) if git else None,
        "build_variables": dict(entrant.build.variables) if git and entrant.build else None,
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
    if terms.depth:
        identity["depth"] = terms.depth
    if entrant.python and entrant.python.pins:
        identity["python_packages"] = list(entrant.python.pins)
    return identity


def differences(stored: Mapping[str, Any], present: Mapping[str, Any]) -> Iterator[str]:
    for key, was in {"depth": None, **stored}.items():  # which is absent without a limit
        now = present.get(key)
        if key in _MAY_CHANGE or was == now:
            continue
        if key == "env":
            yield f"env differs in {', '.join(changed_keys(was or {}, now or {}))}"
        elif key == "build_variables":
            if was is not None and now is not None:
                yield f"its build's environment differs in {', '.join(changed_keys(was, now))}"
        else:
            yield f"{key} was {json.dumps(was)} and is now {json.dumps(now)}"


def changed_files(
    stored: Identity, present: Identity, entrant: Entrant, folder: Path
) -> Iterator[str]:
    was, now, results = stored["files"], present["files"], ResultFolders(entrant, folder)
    # An argument that named no file at first is something that the bot writes.
    now_named = {name: digest for name, digest in now["command"].items() if name in was["command"]}
    # Another build of a source is the same bot, and on a cluster only the workers build a commit.
    is_comparable = not entrant.source and (entrant.build or not entrant.git)
    named = changed_keys(was["command"], now_named) if is_comparable else []
    listed = changed_keys(was["files"], now["files"])
    # Files may have been recorded before their folder held results.
    changed = [n for n in named if not results.is_arenas(Path(entrant.player.program.cwd, n))]
    changed += [name for name in listed if not results.holds(folder / name)]
    for name in dict.fromkeys(changed):
        if not is_ignored(name, entrant):
            yield f"the file {name} has changed"


def _hashes(files: Mapping[str, Path], check: Check) -> dict[str, str]:
    hashes = {name: file_hash(path, check) for name, path in sorted(files.items())}
    return {name: digest for name, digest in hashes.items() if digest}

"""The files that make up a bot's program."""

import os
import shutil
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import NamedTuple

from arena.builds.scripts import code_of
from arena.config.event import Entrant
from arena.config.files import matching_files
from arena.config.samples import SAMPLES
from arena.storage.folder import OWN_NAMES
from arena.storage.store import NAME


class ProgramFiles(NamedTuple):
    """Each path is under the name by which the store records its hash."""

    command: dict[str, Path]
    """The program, the files that its arguments and params name, and the code that they lead to."""
    files: dict[str, Path]
    """The files that the bot's `files` globs match."""


def program_files(entrant: Entrant, folder: Path) -> ProgramFiles:
    """`folder` is the event file's."""
    results = ResultFolders(entrant, folder)
    named = {n: path for n, path in _named_files(entrant).items() if not results.is_arenas(path)}
    patterns = [pattern for pattern in entrant.files if not pattern.startswith("!")]
    names = (name for pattern in patterns for name in matching_files(folder, pattern))
    listed = {name: folder / name for name in names if not results.holds(folder / name)}
    return ProgramFiles(
        *({n: p for n, p in each.items() if not is_ignored(n, entrant)} for each in (named, listed))
    )


def is_ignored(name: str, entrant: Entrant) -> bool:
    ignored = ["*.log", *(pattern[1:] for pattern in entrant.files if pattern.startswith("!"))]
    return any(fnmatch(os.path.normpath(name), os.path.normpath(each)) for each in ignored)


class ResultFolders:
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


def executable_of(entrant: Entrant) -> str | None:
    program = entrant.player.program
    return (
        None
        if entrant.player.remote
        else shutil.which(program.command[0], path=program.env.get("PATH"))
    )


def _named_files(entrant: Entrant) -> dict[str, Path]:
    # A sample or a remote bot is known by the version in its hello, and a sandboxed source by the
    # seal of its build.
    is_built_apart = (entrant.git or entrant.source) and not (entrant.build and entrant.build.copy)
    if entrant.player.remote or entrant.command[0] in SAMPLES or is_built_apart:
        return {}
    cwd, first = Path(entrant.player.program.cwd), entrant.command[0]
    words = [part for word in entrant.command[1:] for part in (word, word.partition("=")[2])]
    words += [text for name, text in entrant.player.params.items() if "log" not in name.lower()]
    named = {word: cwd / word for word in words}
    if program := cwd / first if entrant.build else executable_of(entrant):
        named[first] = Path(program)
    named = {name: path for name, path in named.items() if os.path.isfile(path)}
    paths = (Path(os.path.normpath(path)) for path in named.values())
    code = code_of(entrant.command, paths, cwd, {**os.environ, **entrant.player.program.env})
    named |= {os.path.relpath(p, cwd) if p.is_relative_to(cwd) else str(p): p for p in code}
    if entrant.build:  # it may be built on a machine with another interpreter
        return {n: path for n, path in named.items() if path.is_relative_to(entrant.build.home)}
    return named

"""Keeps a sandboxed bot from reading the files of other bots that lie within what it may read."""

import os
import re
import sys
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from arena.builds.program_files import program_files
from arena.config.event import Entrant
from arena.config.samples import SAMPLES


class _Paths(NamedTuple):
    cwd: Path
    given: set[Path]
    """Those that the event file gives the bot: its cwd, its command's files and its `files`."""
    followed: set[Path]
    """Those that its own code mentions. They never give it the right to another bot's."""


class OtherBots:
    def __init__(self, entrants: Collection[Entrant], folder: Path) -> None:
        """`folder` is the event file's. Builds are in the cache, which no sandbox shows."""
        bots = [each for each in entrants if _runs_in_place(each)]
        is_needed = any(each.player.program.sandbox for each in entrants)
        self._paths = {each.name: _paths_of(each, folder) for each in bots if is_needed}
        self._given = {path for each in self._paths.values() for path in each.given}
        self._followed = {path for each in self._paths.values() for path in each.followed}

    def hidden_from(self, entrant: Entrant) -> list[str]:
        """For each file of another bot, the largest folder around it that holds nothing of this
        bot's, or else the file itself."""
        program = entrant.player.program
        if not program.sandbox or entrant.command[0] in SAMPLES:
            return []
        own = self._paths.get(entrant.name) or _Paths(Path(program.cwd), set(), set())
        readable = {Path(os.path.realpath(each)) for each in program.sandbox.readable}
        # A folder that sandbox_read names is shared whole, unless bots run within it.
        shared = {each for each in readable if not self._holds_a_bot(each)}
        shared.add(Path(sys.prefix).resolve())
        given, hidden = own.given | readable | shared, set[str]()
        for theirs, ours in ((self._given, given), (self._followed, given | own.followed)):
            needed = ours.union(*(path.parents for path in ours))
            for path in theirs - needed:
                steps = [*reversed(path.parents), path]
                if shared.isdisjoint(steps) and not {own.cwd, *readable}.isdisjoint(steps):
                    hidden.add(str(next(step for step in steps if step not in needed)))
        return sorted(hidden)

    def _holds_a_bot(self, folder: Path) -> bool:
        return any(each.cwd.is_relative_to(folder) for each in self._paths.values())


def _runs_in_place(entrant: Entrant) -> bool:
    is_elsewhere = entrant.player.remote or entrant.git or entrant.source
    return not is_elsewhere and entrant.command[0] not in SAMPLES


def _paths_of(entrant: Entrant, folder: Path) -> _Paths:
    named, listed = program_files(entrant, folder)
    cwd = Path(entrant.player.program.cwd).resolve()
    words = {*entrant.command, *re.split(r"[\s=]", " ".join(entrant.command))}
    paths = _Paths(cwd, {cwd, *(path.resolve() for path in listed.values())}, set())
    if "/" not in entrant.command[0]:  # a program on the PATH is everyone's
        named.pop(entrant.command[0], None)
    for name, path in named.items():
        module = name.removesuffix(".py").removesuffix("/__main__").replace("/", ".")
        is_given = not words.isdisjoint((name, module))
        (paths.given if is_given else paths.followed).add(path.resolve())
    return paths

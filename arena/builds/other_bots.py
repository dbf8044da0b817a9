"""Keeps a sandboxed bot from reading the files of other bots that lie within what it may read."""

import os
import sys
from collections.abc import Collection
from pathlib import Path

from arena.builds.program_files import program_files
from arena.config.event import Entrant
from arena.config.schema import SAMPLES


class OtherBots:
    def __init__(self, entrants: Collection[Entrant], folder: Path) -> None:
        """`folder` is the event file's. Builds are in the cache, which no sandbox shows."""
        bots = [each for each in entrants if _runs_in_place(each)]
        is_needed = any(each.player.program.sandbox for each in entrants)
        self._paths = {each.name: _paths_of(each, folder) for each in bots if is_needed}

    def hidden_from(self, entrant: Entrant) -> list[str]:
        """For each file of another bot, the largest folder around it that holds nothing of this
        bot's, or else the file itself."""
        program = entrant.player.program
        if not program.sandbox or entrant.command[0] in SAMPLES:
            return []
        readable = {Path(os.path.realpath(each)) for each in program.sandbox.readable}
        own = {*self._paths.get(entrant.name, ()), *readable, Path(sys.prefix).resolve()}
        needed = own.union(*(path.parents for path in own))
        shown, hidden = {Path(program.cwd).resolve(), *readable}, set[str]()
        for path in {path for paths in self._paths.values() for path in paths} - needed:
            steps = [*reversed(path.parents), path]
            # A folder that sandbox_read names is shared whole, unless bots run within it.
            is_shared = any(step in readable and not self._holds_a_bot(step) for step in steps)
            if not (is_shared or shown.isdisjoint(steps) or path.is_relative_to(sys.prefix)):
                hidden.add(str(next(step for step in steps if step not in needed)))
        return sorted(hidden)

    def _holds_a_bot(self, folder: Path) -> bool:
        """Whether it holds the folder in which some bot runs."""
        return any(paths[0].is_relative_to(folder) for paths in self._paths.values())


def _runs_in_place(entrant: Entrant) -> bool:
    is_elsewhere = entrant.player.remote or entrant.git or entrant.source
    return not is_elsewhere and entrant.command[0] not in SAMPLES


def _paths_of(entrant: Entrant, folder: Path) -> list[Path]:
    """Its cwd comes first. A program on the PATH is everyone's."""
    named, listed = program_files(entrant, folder)
    if "/" not in entrant.command[0]:
        named.pop(entrant.command[0], None)
    paths = [Path(entrant.player.program.cwd), *named.values(), *listed.values()]
    return [path.resolve() for path in paths]

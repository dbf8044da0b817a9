"""A bot as a cluster's worker runs it: the same files, commit or source, by its own paths."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from arena.builds.build import build
from arena.builds.cache import sources_folder
from arena.builds.expected import expected_of
from arena.builds.identity import bot_identity, changed_files
from arena.builds.packed import packed_path
from arena.config.event import Build, Entrant
from arena.config.samples import SAMPLES
from arena.errors import CannotRun
from arena.model.expected import Expected
from arena.model.facts import Identity
from arena.text import last_lines
from arena.waiting import Check
from arena.workers.machine import check_guards
from referee.bots.launch import Program


class BotHere(NamedTuple):
    program: Program
    expected: Expected
    """This names no version, since each machine's build may give its own."""
    build: Build | None
    """A working copy is deleted once nothing refers to its Build."""


def built_here(entrant: Entrant, check: Check = lambda: None) -> Entrant:
    """Builds a commit, the champion, or the source that was sent. Raises CannotRun."""
    if source := entrant.source:
        assert source.version
        sent = replace(source, path=str(packed_path(source.version)), packed=True)
        entrant = replace(entrant, source=sent)
    built = build(entrant.blind_to([str(sources_folder())]), check)
    if built.build and built.failure:
        known = ", which the coordinator has built," if built.source else ""
        words = f"bot {built.name}{known} {built.failure}"
        raise CannotRun(f"{words}\n{last_lines(built.build.log, 40)}".rstrip())
    return built


def bot_here(entrant: Entrant, identity: Identity, folder: Path) -> BotHere:
    """Raises CannotRun."""
    check_guards([entrant])
    unbuilt, entrant = entrant, built_here(entrant)
    program = entrant.player.program
    if entrant.command[0] in SAMPLES and not entrant.is_champion:
        cwd = program.cwd if os.path.isdir(program.cwd) else "/usr"
        program = replace(program, command=(sys.executable, *program.command[1:]), cwd=cwd)
    elif not os.path.isdir(program.cwd):
        raise CannotRun(f"bot {entrant.name}: the folder {program.cwd} is not there")
    here = bot_identity(entrant, folder)
    # Compare both ways, since a file that the coordinator lacks may differ from worker to worker.
    if changes := [
        *changed_files(identity, here, unbuilt, folder),
        *changed_files(here, identity, unbuilt, folder),
    ]:
        words = "is different there, or is on only one of it and the coordinator"
        said = "; ".join(list(dict.fromkeys(changes))[:5]).replace("has changed", words)
        raise CannotRun(f"bot {entrant.name}: {said}")
    return BotHere(program, expected_of(entrant, here, folder), entrant.build)

"""A bot as a cluster's worker runs it: the same files or commit, by this machine's paths."""

import os
import sys
from dataclasses import replace
from pathlib import Path

from arena.event.builds import build
from arena.event.identity import Identity, bot_identity, changed_files
from arena.event.model import Entrant
from arena.event.schema import SAMPLES
from arena.workers.dask.batch import Unfit
from arena.workers.machine import check_guards
from referee.bots.launch import Program


def program_here(entrant: Entrant, identity: Identity, folder: Path) -> Program:
    """Raises Unfit or CannotRun."""
    check_guards([entrant])
    entrant = build(entrant, lambda _: None)
    program = entrant.player.program
    if entrant.command[0] in SAMPLES:
        cwd = program.cwd if os.path.isdir(program.cwd) else "/usr"
        program = replace(program, command=(sys.executable, *program.command[1:]), cwd=cwd)
    elif not os.path.isdir(program.cwd):
        raise Unfit(f"bot {entrant.name}: the folder {program.cwd} is not there")
    here = bot_identity(entrant, folder)
    # Both ways, since a file that the coordinator lacks may differ from worker to worker.
    if changes := [
        *changed_files(identity, here, entrant, folder),
        *changed_files(here, identity, entrant, folder),
    ]:
        words = "is different there, or is on only one of it and the coordinator"
        said = "; ".join(list(dict.fromkeys(changes))[:5]).replace("has changed", words)
        raise Unfit(f"bot {entrant.name}: {said}")
    return program

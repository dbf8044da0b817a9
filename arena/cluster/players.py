"""A bot as a cluster's worker runs it: the same files or commit, by this machine's paths."""

import os
import sys
from dataclasses import replace
from pathlib import Path

from arena.checkouts import build
from arena.cluster.batch import Unfit
from arena.event.identity import Identity, bot_identity, changed_files
from arena.event.model import Entrant
from arena.event.schema import SAMPLES
from arena.runner.machine import check_guards
from referee.pool import Player


def player_here(entrant: Entrant, identity: Identity, folder: Path) -> Player:
    """Raises Unfit or CannotRun."""
    check_guards([entrant])
    entrant = build(entrant, lambda _: None)
    program = entrant.player.program
    if entrant.command[0] in SAMPLES:
        cwd = program.cwd if os.path.isdir(program.cwd) else "/usr"
        program = replace(program, command=(sys.executable, *program.command[1:]), cwd=cwd)
    elif not os.path.isdir(program.cwd):
        raise Unfit(f"bot {entrant.name}: the folder {program.cwd} is not there")
    if changes := list(changed_files(identity, bot_identity(entrant, folder), entrant)):
        said = "; ".join(changes[:5]).replace("has changed", "is different or missing there")
        raise Unfit(f"bot {entrant.name}: {said}")
    return replace(entrant.player, program=program)

"""Finds sandboxed bots that can read another bot's files."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from arena.event.model import Entrant
from arena.event.schema import SAMPLES
from arena.model.notice import Notice

_SHOWN = 3


def exposure(entrants: Iterable[Entrant]) -> Notice | None:
    """Sources are hidden from every sandbox, and a sample bot has no secret and seeks none."""
    bots = [e for e in entrants if not e.player.remote and e.command[0] not in SAMPLES]
    readers: dict[Path, list[Entrant]] = defaultdict(list)
    for bot in bots:
        program = bot.player.program
        for path in (program.cwd, *program.sandbox.readable) if program.sandbox else ():
            readers[Path(os.path.realpath(path))].append(bot)
    found = []
    for owner in (bot for bot in bots if not bot.source):
        home = Path(os.path.realpath(owner.player.program.cwd))
        others = (bot for place in (home, *home.parents) for bot in readers.get(place, ()))
        if reader := next((e for e in others if not e.failure and _differ(e, owner)), None):
            found.append(f"{reader.name} can read {owner.name}'s folder, {home}")
    if not found:
        return None
    cases = "; ".join(found[:_SHOWN]) + "; and more" * (len(found) > _SHOWN)
    advice = (
        "Give each bot a source, or a cwd of its own that no other's cwd or sandbox_read holds."
    )
    return Notice("", "Sandboxed bots could read other bots' files.", f"{cases}. {advice}")


def _differ(one: Entrant, other: Entrant) -> bool:
    """One program may be entered twice, with other settings."""
    ours, theirs = one.player.program, other.player.program
    return (ours.command, ours.cwd) != (theirs.command, theirs.cwd)

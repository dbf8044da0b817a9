"""Games that the move log has and the store lacks, as after a careless copy of a live event.

A game is logged only once it is stored, so the log is never ahead unless data was lost.
"""

import json
import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from arena.errors import BadInput
from arena.storage.folder import GAMES
from arena.storage.store import Store
from arena.text import counted


def lost_lines(store: Store) -> Iterator[bytes]:
    """Call it only while holding the folder's lock."""
    if (path := store.path.with_name(GAMES)).exists():
        with open(path, "rb") as file:
            for line in islice(filter(bytes.strip, file), store.count_after(0), None):
                try:
                    game_id = str(json.loads(line)["id"])
                except (ValueError, KeyError, TypeError):  # cut short by a kill, or no game at all
                    continue
                if game_id not in store:
                    yield line


def refuse_if_lost(store: Store) -> None:
    """Writing the move log again would destroy their only copy."""
    if lost := sum(1 for _ in lost_lines(store)):
        out = store.path.parent
        raise BadInput(
            f"{out / GAMES} has {counted(lost, 'game')} that the store has lost.\n"
            f"{how_to_restore(out)}\nTo give them up, delete {GAMES}."
        )


def how_to_restore(folder: Path) -> str:
    command = shlex.join(["arena", "verify", str(folder), "--restore"])
    return f"To put the logged games back into the store: {command}"

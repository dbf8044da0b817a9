"""What the move log and standings.json show and the store lacks, as an older store does.

Both files are written only from the store, so they are never ahead of it unless data was lost.
Writing them again would then destroy the only record of those games and rulings.
"""

import json
import shlex
from collections.abc import Iterator
from functools import cache
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from arena.errors import BadInput
from arena.storage.folder import GAMES, STANDINGS
from arena.storage.store import NAME, Store
from arena.text import counted


class Loss(NamedTuple):
    lines: set[int]
    """The places, among the log's lines, of the games that the store lacks."""
    conflicts: list[str]
    """Why those games cannot simply be appended to the store."""


def find_loss(store: Store) -> Loss:
    """No run may be writing to the folder."""
    lost, strayed, playings = set(), False, cache(store.playings)
    for at, (line, header) in enumerate(
        zip(_lines(store), chain(store.headers(), repeat("")), strict=False)
    ):
        if header and line.startswith(header[:-1].encode()):
            continue
        game = _played(line)
        if header and game != _played(header):
            strayed = True
        if game and game not in playings():
            lost.add(at)
    conflicts = list(_lost_rulings(store))
    if lost and strayed:
        conflicts.append(
            f"{GAMES} has {counted(len(lost), 'game')} that the store lacks, "
            "and does not begin with the store's games"
        )
    return Loss(lost, conflicts)


def lost_lines(store: Store) -> Iterator[bytes]:
    """The games that continue the store. Raises BadInput if the files do anything else."""
    loss = find_loss(store)
    _refuse_conflicts(store, loss)
    return (line for at, line in enumerate(_lines(store)) if at in loss.lines)


def refuse_if_lost(store: Store) -> None:
    """Comes before anything that writes the derived files again. Raises BadInput."""
    loss, out = find_loss(store), store.path.parent
    _refuse_conflicts(store, loss)
    if loss.lines:
        raise BadInput(
            f"{out / GAMES} has {counted(len(loss.lines), 'game')} that the store has lost.\n"
            f"{how_to_recover(out, loss)}\nTo give them up, delete {GAMES}."
        )


def how_to_recover(folder: Path, loss: Loss) -> str:
    if loss.conflicts:
        return (
            f"Put back the {NAME} that these files were written from. To go on from this store "
            f"instead, and give up what it lacks, move {GAMES} and {STANDINGS} out of the folder."
        )
    command = shlex.join(["arena", "verify", str(folder), "--restore"])
    return f"To put the logged games back into the store: {command}"


def _refuse_conflicts(store: Store, loss: Loss) -> None:
    if loss.conflicts:
        raise BadInput(
            f"{store.path} is older than the files beside it, or is another event's, "
            "so nothing was changed:\n"
            + "".join(f"    {words}\n" for words in loss.conflicts)
            + how_to_recover(store.path.parent, loss)
        )


def _lost_rulings(store: Store) -> Iterator[str]:
    """An amendment or an update is known by its number and its time."""
    amendments = {(each.number, each.time) for each in store.amendments().made}
    updates = {(each["number"], each["time"]) for each in store.updates}
    for noun, stored in (("amendment", amendments), ("update", updates)):
        if lost := _published(store.path.with_name(STANDINGS), f"{noun}s") - stored:
            yield f"{STANDINGS} lists {counted(len(lost), noun)} that the store lacks"


def _published(path: Path, key: str) -> set[tuple[int, str]]:
    try:
        data = path.read_bytes()
        listed = json.loads(data)[key] if f'"{key}"'.encode() in data else ()
        return {(each["number"], each["time"]) for each in listed}
    except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
        return set()


def _lines(store: Store) -> Iterator[bytes]:
    if (path := store.path.with_name(GAMES)).exists():
        with open(path, "rb") as file:
            yield from filter(bytes.strip, file)


def _played(text: str | bytes) -> tuple[str, str] | None:
    """A game that is played again keeps its id, so it is known by that and by when it began."""
    try:
        game = json.loads(text)
        return str(game["id"]), str(game["started_at"])
    except (ValueError, KeyError, TypeError, RecursionError):  # cut short by a kill, or no game
        return None

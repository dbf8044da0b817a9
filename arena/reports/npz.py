"""Training data as NumPy archives, in shards of which only one is in memory at a time."""

import glob
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from arena.errors import BadInput
from arena.model.record import rules_of
from arena.reports.training_rows import Columns, chosen_moves, rows_of
from arena.storage.replace import drafting
from arena.storage.store import Store
from arena.text import counted
from referee.core.reasons import FORFEITS
from referee.games import Encoding, RulesError

FORMAT_VERSION = 1


@dataclass
class Exported:
    paths: list[Path] = field(default_factory=list)
    positions: int = 0
    games: int = 0
    forfeits: int = 0
    """Games left out, since their results say nothing about their positions."""
    faulty_policies: int = 0

    def in_words(self) -> str:
        first, last = self.paths[0], self.paths[-1]
        where = first if first == last else f"{len(self.paths):,} shards, {first} to {last}"
        positions, games = counted(self.positions, "position"), counted(self.games, "game")
        lines = [f"Wrote {positions} of {games} to {where}."]
        if self.forfeits:
            lines.append(f"Left out {counted(self.forfeits, 'game')} that ended in a forfeit.")
        if self.faulty_policies:
            moves = counted(self.faulty_policies, "move")
            lines.append(
                f"Warning: the referee left bad entries out of the policy of {moves}. "
                "See policy_error in the move log."
            )
        return "\n".join(lines)


def write_shards(store: Store, out: Path, shard_bytes: int) -> Exported:
    """An earlier export to `out` is replaced as a whole, and only once every shard is written."""
    event, exported = store.event, Exported()
    try:
        encoding = rules_of(event).encoding()
    except RulesError as error:
        raise BadInput(f"cannot export {event['game']} as npz: {error}") from None
    facts = {"format_version": FORMAT_VERSION, "game": event["game"], "options": event["options"]}
    with ExitStack() as drafts:
        for games in _in_shards(_games(store, encoding, exported), shard_bytes):
            number = len(exported.paths)
            path = _shard_path(out, number)
            if path.exists() and not (_is_shard(path, number) if number else path.is_file()):
                raise BadInput(f"{path} exists, and is no shard of an export; choose another --out")
            _write(drafts.enter_context(drafting(path)), games, facts | {"shard": number})
            exported.paths.append(path)
    if not exported.paths:
        raise BadInput(
            f"{store.path.parent} has no position to export: "
            "that needs a move after the opening, in a game without a forfeit"
        )
    _remove_shards(out, len(exported.paths))
    return exported


def _games(store: Store, encoding: Encoding[Any], exported: Exported) -> Iterator[Columns]:
    for record in store.records():
        game = record.game()
        if game["reason"] in FORFEITS:
            exported.forfeits += 1
        elif chosen := len(chosen_moves(game)):
            exported.games += 1
            exported.positions += chosen
            exported.faulty_policies += sum("policy_error" in move for move in game["moves"])
            yield rows_of(game, encoding)


def _in_shards(games: Iterable[Columns], shard_bytes: int) -> Iterator[list[Columns]]:
    """No game is split, so that shards can serve as training and test sets."""
    shard: list[Columns] = []
    size = 0
    for game in games:
        shard.append(game)
        size += sum(column.nbytes for column in game.values())
        if size >= shard_bytes:
            yield shard
            shard.clear()  # the caller still holds this list
            size = 0
    if shard:
        yield shard


def _write(path: Path, games: list[Columns], facts: dict[str, object]) -> None:
    """The facts are the zip's comment, so that every array is a column."""
    columns: dict[str, Any] = {
        name: np.concatenate([game[name] for game in games]) for name in games[0]
    }
    with open(path, "wb") as file:
        np.savez_compressed(file, **columns)
    with zipfile.ZipFile(path, "a") as archive:
        archive.comment = json.dumps(facts).encode()


def _shard_path(out: Path, number: int) -> Path:
    """The names sort in the shards' order."""
    return out.with_stem(f"{out.stem}_{number:05}") if number else out


def _is_shard(path: Path, number: int) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(json.loads(archive.comment)["shard"] == number)
    except (OSError, zipfile.BadZipFile, ValueError, LookupError, TypeError):
        return False


def _remove_shards(out: Path, start: int) -> None:
    """Removes the shards left by a longer export, which would be read with the new ones."""
    for path in out.parent.glob(f"{glob.escape(out.stem)}_*{glob.escape(out.suffix)}"):
        digits = path.stem.removeprefix(f"{out.stem}_")
        number = int(digits) if digits.isdecimal() else 0
        if number >= start and path == _shard_path(out, number) and _is_shard(path, number):
            path.unlink()

"""A zip for each entrant: its result, its games and its own logs, and nothing of anyone else's."""

import hashlib
import json
import os
import re
import time
import unicodedata
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from arena.errors import BadInput
from arena.model.record import LoggedGame, public_ending
from arena.reports.wording import PLAIN
from arena.standings.model import Standing, Standings
from arena.storage.bot_logs import BUILD, log_path
from arena.storage.replace import drafting
from arena.storage.store import Store
from arena.text import counted, printable

_MARK = b"Feedback from Quarena"
"""The zips' comment. A submission may have the same name, and must never be written over."""


def write_feedback(store: Store, standings: Standings, out: Path) -> list[Path]:
    """Returns the zips' paths. Any BadInput is raised before anything is written."""
    if os.path.lexists(out) and not out.is_dir():
        raise BadInput(f"{out} is a file; --out needs a folder")
    paths = [out / f"{stem}.zip" for stem in _file_names([row.name for row in standings])]
    for path in paths:
        if os.path.lexists(path) and not _is_feedback(path):
            raise BadInput(f"{path} is there already, and is not feedback; choose another --out")
    games = defaultdict(list)
    for result in store.results():
        for name in {result.first, result.second}:
            games[name].append(result.id)
    amendments = store.amendments()
    for row, path in zip(standings, paths, strict=True):
        with drafting(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = _MARK
            _fill(archive, store, standings, row, games[amendments.first_name(row.name)])
    return paths


def _fill(
    archive: zipfile.ZipFile, store: Store, standings: Standings, row: Standing, ids: list[str]
) -> None:
    amendments, renamed = store.amendments(), store.renamed()
    lines, forfeits, last_words = [], [], {}
    entry = zipfile.ZipInfo("games.jsonl", time.localtime()[:6])
    entry.compress_type = archive.compression
    with archive.open(entry, "w", force_zip64=True) as file:
        for record in map(renamed.find, ids):
            game, result = record.game(), record.result
            seat = int(result.second == row.name)
            outcome = {None: "drew with", row.name: "lost to"}.get(result.loser, "beat")
            opponent = (result.second, result.first)[seat]
            line = f"{result.id}  {outcome} {opponent} ({result.reason})"
            lines.append(
                line if amendments.counts(result.first, result.second) else f"{line}, not counted"
            )
            if result.offender == row.name:
                forfeits.append(f"{result.id}  {game['detail']}")
                last_words[result.id] = store.output_of(result.id)
            elif (result.offender or result.loser) not in (None, row.name):
                game["detail"] = public_ending(game)
            _hide_opponent(game, 1 - seat)
            game.pop("worker", None)
            file.write(json.dumps(game, separators=(",", ":")).encode() + b"\n")
    for game_id in (BUILD, "", *ids):
        log = log_path(store.path.parent, amendments.first_name(row.name), game_id)
        if output := log.read_bytes() if log.is_file() else last_words.get(game_id):
            archive.writestr(f"logs/{log.name}", output)
    summary = [f"{store.event['name']}: {PLAIN.state(standings)}", "", *_result(row)]
    for title, listed in (("Forfeits", forfeits), ("Games", lines)):
        summary += ["", f"{title}:", *(f"  {line}" for line in listed)] if listed else []
    archive.writestr("summary.txt", "".join(f"{printable(line)}\n" for line in summary))


def _result(row: Standing) -> Iterator[str]:
    if row.disqualified is not None:
        yield f"{row.name} is disqualified: {row.disqualified}"
    elif row.games or not row.broken:
        place = f" is in place {row.place}, and" if row.place else ""
        yield (
            f"{row.name}{place} has {counted(row.games, 'game')}: "
            f"{row.wins} won, {row.draws} drawn and {row.losses} lost."
        )
    if row.broken:
        yield f"{row.name} was left out: it {row.broken}"
        yield "Anything that it printed is in logs/."


def _hide_opponent(game: LoggedGame, seat: int) -> None:
    """The opponent's moves, times and scores stay, since `arena verify` needs them."""
    for move in (*game["moves"], *([game["last_try"]] if "last_try" in game else [])):
        if move["seat"] == seat:
            move.pop("comment", None)
    if "params" in game:
        game["params"][seat] = {}
    for hashes in (game.get("commits"), game.get("programs")):
        if hashes:
            hashes[seat] = None


def _file_names(names: Sequence[str]) -> Iterator[str]:
    """A file name for each bot, which is valid and distinct on any file system."""
    stems = [re.sub(r"[^\w ().,+&'-]|^[.-]", "_", name)[:50] for name in names]
    keys = [unicodedata.normalize("NFKC", stem).casefold() for stem in stems]
    uses = Counter(keys)
    for name, stem, key in zip(names, stems, keys, strict=True):
        yield stem if uses[key] == 1 else f"{stem}~{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _is_feedback(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _MARK
    except (OSError, zipfile.BadZipFile):
        return False

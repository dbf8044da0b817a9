"""Gives a person's bots other names throughout a store, and drops all else that is theirs.

This is the one change that rewrites stored games. A game's id and seed derive from its bots' names,
so they change too. Moves, clocks and results stay, and so do all ratings.
"""

import json
import re
import shutil
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from arena.model.amendment import Amendment
from arena.model.facts import Identity, Settled
from arena.model.job import pair_of
from arena.model.record import Header, MoveEntry, Record, record_of
from arena.model.versions import Version, owner_of
from arena.storage.bot_logs import log_path
from arena.storage.store import Store

ERASED_REASON = "The reason was erased with the entrant."
_NO_PROGRAM: dict[str, Any] = {
    **dict.fromkeys(("source", "source_path")),
    "command": [],
    "resolved_command": [],
    "files": {"command": {}, "files": {}},
    "version": "",
}


class Pseudonym:
    def __init__(self, names: Collection[str], pseudonym: str, others: Collection[str]) -> None:
        """`names` are all that the person has had. `others` are the names of everyone else."""
        self._names, self._pseudonym = set(names), pseudonym
        # Another's name may contain the person's, and must be matched first to be left alone.
        longest_first = sorted({*names, *others}, key=len, reverse=True)
        self._pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)")

    def covers(self, bot: str) -> bool:
        return owner_of(bot) in self._names

    def of(self, bot: str) -> str:
        if not self.covers(bot):
            return bot
        version = Version.named(bot)
        return Version(self._pseudonym, version.number).name if version else self._pseudonym

    def in_text(self, text: str) -> str:
        return self._pattern.sub(lambda found: self.of(found[0]), text)

    def in_keys(self, by_name: Mapping[str, Any]) -> dict[str, Any]:
        return {self.of(name): value for name, value in by_name.items()}


def apply_to_store(store: Store, pseudonym: Pseudonym) -> None:
    """One step, which changes nothing the second time. The derived files must be written again."""
    store.db.execute("PRAGMA secure_delete = ON")
    with store.changing():
        seed, ids = store.event["seed"] if store.event else 0, {}

        def changed(record: Record) -> Record:
            made = _in_record(record, pseudonym, seed)
            ids[record.result.id] = made.result.id
            _move_logs(store.path.parent, record, made, pseudonym)
            return made

        store.rewrite_games(pseudonym.covers, changed)
        _in_facts(store, pseudonym, ids)
    store.db.execute("VACUUM")
    store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _in_record(record: Record, pseudonym: Pseudonym, seed: int) -> Record:
    old, header = record.result, cast(dict[str, Any], dict(record.header))
    is_theirs = [pseudonym.covers(old.first), pseudonym.covers(old.second)]
    names = pseudonym.of(old.first), pseudonym.of(old.second)
    jobs = pair_of(seed, *names, header.get("pair_number", 0), header.get("round", 1))
    job = next(each for each in jobs if each.names == names)
    # The words of a forfeit may quote what the bot printed.
    is_their_fault = pseudonym.covers(old.offender or "")
    detail = f"{old.offender} forfeited the game" if is_their_fault else header["detail"]
    header |= {"id": job.id, "pair": job.pair, "seed": job.seed, "first": job.first}
    header |= {"second": job.second, "detail": pseudonym.in_text(detail)}
    if "chance_key" in header:  # the moves rest on it, so it stays
        header["chance_key_of_old_id"] = True
    if programs := header.get("programs"):
        header["programs"] = [None if is_theirs[at] else each for at, each in enumerate(programs)]

    seats = [seat for seat in (0, 1) if is_theirs[seat]]

    def without_words(move: MoveEntry) -> MoveEntry:
        dropped = ("comment", "policy_error") if move["seat"] in seats else ()
        return cast(MoveEntry, {key: each for key, each in move.items() if key not in dropped})

    if last_try := header.get("last_try"):
        header["last_try"] = without_words(last_try)
        if last_try["seat"] in seats and last_try["text"]:
            header["last_try"]["text"] = "?"  # it was refused or late, and could be any text
    return record_of(cast(Header, header), [*map(without_words, json.loads(record.moves))])


def _move_logs(folder: Path, old: Record, new: Record, pseudonym: Pseudonym) -> None:
    """The opponent's log is named after the game."""
    for bot in (old.result.first, old.result.second):
        if not pseudonym.covers(bot) and (log := log_path(folder, bot, old.result.id)).exists():
            log.rename(log_path(folder, bot, new.result.id))


def remove_logs(folder: Path, bots: Collection[str]) -> None:
    for name in {log_path(folder, bot, "").parent.name for bot in bots}:
        for place in (folder / "logs/bots", *folder.glob("logs/history/*")):
            if (place / name).exists():
                shutil.rmtree(place / name)


def _in_facts(store: Store, pseudonym: Pseudonym, ids: Mapping[str, str]) -> None:
    of, covers = pseudonym.of, pseudonym.covers
    if event := store.event:
        lists = {key: [*map(of, event[key])] for key in ("field", "skipped")}
        store.event = cast(Any, {**event, **lists})
    store.bots = {
        of(name): cast(Identity, {**bot, **_NO_PROGRAM}) if covers(name) else bot
        for name, bot in store.bots.items()
    }
    store.broken = {of(n): "did not start" if covers(n) else why for n, why in store.broken.items()}
    store.columns = {name: cells for name, cells in store.columns.items() if not covers(name)}
    store.notices = [each for each in store.notices if not covers(each.bot)]
    store.entrants = [*map(of, store.entrants)]
    if (versions := store.versions) is not None:
        store.versions = pseudonym.in_keys(versions)
    pairings, forfeits = store.settled
    store.settled = Settled(
        [[[*map(of, bots)] for bots in each] for each in pairings],
        [(round, of(name)) for round, name in forfeits],
    )
    store.memo = {}
    kept = [a for a in store.amendments().made if not (a.new_name and covers(a.bot or ""))]
    store.replace_amendments(
        [_in_amendment(each, number, pseudonym, ids) for number, each in enumerate(kept, 1)]
    )
    store.open = bool(event)


def _in_amendment(
    amendment: Amendment, number: int, pseudonym: Pseudonym, ids: Mapping[str, str]
) -> Amendment:
    bot, game = amendment.bot, amendment.game
    why = ERASED_REASON if pseudonym.covers(bot or "") else pseudonym.in_text(amendment.why)
    return replace(
        amendment,
        number=number,
        why=why,
        bot=bot and pseudonym.of(bot),
        game=game and ids.get(game, game),
    )

"""Puts games that only the move log still has back into the store, if they continue it."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

from arena.errors import BadInput
from arena.model.record import Header, LoggedGame, Record, record_of
from arena.runner.recorder import rewrite_derived_files
from arena.storage import store as stores
from arena.storage.folder import GAMES, locked
from arena.storage.lost_games import lost_lines
from arena.tools.verify import Audit, against_event
from arena.tools.verify_standings import StoredEvent

Joined = Callable[[stores.Store, Sequence[str]], None]
"""Is given the bots of the lost games, by their last game, and stores any that had joined since."""


def restore_games(folder: Path, joined: Joined = lambda store, names: None) -> int:
    """Each is refereed again first. If one fails, it raises BadInput and changes nothing."""
    with stores.reading(folder) as store:
        event = store.event
    with locked(folder), stores.writing(folder) as store:
        audit, records = Audit(results=list(store.results())), list[Record]()
        for line in lost_lines(store):
            audit.check_game(GAMES, line.decode(errors="replace"))
            _refuse(audit.problems)
            header = json.loads(line)  # as it was written, with any keys of a later release
            moves = header.pop("moves")
            records.append(record_of(cast(Header, header), moves))
        if not records:
            return 0
        names = [name for each in records for name in (each.result.first, each.result.second)]
        with store.changing():
            joined(store, list(dict.fromkeys(reversed(names)))[::-1])
            bots = store.bots
            for record in records:
                game = cast(LoggedGame, record.header)
                wrong = list(against_event(game, event, bots))
                if game["id"] in store:
                    wrong.append("the store has another game in its place")
                _refuse([f"game {game['id']}: {words}" for words in wrong])
            audit.check_draw(StoredEvent.of(store).plan)
            _refuse(audit.problems)
            store.open = True
            store.add([(record, None) for record in records])
        rewrite_derived_files(store)
    return len(records)


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        raise BadInput(f"nothing was restored, because of {problems[0]}")

"""Puts games that only the move log still has back into the store."""

import json
from pathlib import Path
from typing import cast

from arena.audit.verify import Audit, against_event
from arena.errors import BadInput
from arena.model.record import Header, record_of
from arena.runner.recorder import rewrite_derived_files
from arena.storage import store as stores
from arena.storage.folder import GAMES, locked
from arena.storage.lost_games import lost_lines


def restore_games(folder: Path) -> int:
    """Each is refereed again first. If one fails, it raises BadInput and changes nothing."""
    with stores.reading(folder) as store:
        event, bots = store.fact("event"), store.fact("bots")
    with locked(folder), stores.writing(folder) as store:
        audit, records = Audit(), []
        for line in lost_lines(store):
            if game := audit.check_game(GAMES, line.decode(errors="replace")):
                wrong = against_event(game, event, bots)
                audit.problems += [f"game {game['id']}: {words}" for words in wrong]
            if audit.problems:
                raise BadInput(f"nothing was restored, because of {audit.problems[0]}")
            header = json.loads(line)  # as it was written, with any keys of a later release
            moves = header.pop("moves")
            records.append((record_of(cast(Header, header), moves), None))
        if records:
            store.set_facts({"open": True})
            store.add(records)
            rewrite_derived_files(store)
    return len(records)

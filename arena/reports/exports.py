"""Stored games in other programs' formats. Each export is one function, and streams."""

import csv
from collections.abc import Callable, Mapping
from typing import TextIO

from arena.model.program_marks import marks_of
from arena.reports.pgn import pgn
from arena.reports.sgf import sgf
from arena.storage.store import Store
from arena.text import printable

Export = Callable[[Mapping[int, Store], TextIO], None]
"""It is given each season's store by its number. Only a league can have more than one."""

_COLUMNS = ("id", "pair", "first", "second", "result", "reason", "detail", "started_at")


def jsonl(store: Store, file: TextIO) -> None:
    file.writelines(record.line() for record in store.records())


def table(seasons: Mapping[int, Store], file: TextIO) -> None:
    writer, several = csv.writer(file, lineterminator="\n"), len(seasons) > 1
    has_keys = any(store.chance_seed for store in seasons.values())
    last = ["programs", *(["season"] if several else []), *(["chance_key"] if has_keys else [])]
    writer.writerow([*_COLUMNS, "opening_moves", "moves", "round", *last])
    for season, store in seasons.items():
        for game in (record.game() for record in store.records()):
            cells = (cell(str(game.get(column))) for column in _COLUMNS)
            moves = " ".join(move["text"] for move in game["moves"])
            row = [*cells, game["opening_moves"], cell(moves), game["round"], marks_of(game)]
            row += [season] if several else []
            writer.writerow([*row, game.get("chance_key", "")] if has_keys else row)


def _in_turn(export: Callable[[Store, TextIO], None]) -> Export:
    def write(seasons: Mapping[int, Store], file: TextIO) -> None:
        for store in seasons.values():
            export(store, file)

    return write


EXPORTS: dict[str, Export] = {
    "jsonl": _in_turn(jsonl),
    "csv": table,
    "pgn": _in_turn(pgn),
    "sgf": _in_turn(sgf),
}


def cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip("'")[:1] in ("=", "+", "-", "@") else text

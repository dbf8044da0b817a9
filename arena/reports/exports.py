"""Stored games in other programs' formats. Each export is one function, and streams."""

import csv
from collections.abc import Callable
from typing import TextIO

from arena.model.program_marks import marks_of
from arena.reports.pgn import pgn
from arena.reports.sgf import sgf
from arena.storage.store import Store
from arena.text import printable

_COLUMNS = ("id", "pair", "first", "second", "result", "reason", "detail", "started_at")


def jsonl(store: Store, file: TextIO) -> None:
    file.writelines(record.line() for record in store.records())


def table(store: Store, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*_COLUMNS, "opening_moves", "moves", "round", "programs"])
    for record in store.records():
        game = record.game()
        cells = (cell(str(game.get(column))) for column in _COLUMNS)
        moves = " ".join(move["text"] for move in game["moves"])
        writer.writerow([*cells, game["opening_moves"], cell(moves), game["round"], marks_of(game)])


EXPORTS: dict[str, Callable[[Store, TextIO], None]] = {
    "jsonl": jsonl,
    "csv": table,
    "pgn": pgn,
    "sgf": sgf,
}


def cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip("'")[:1] in ("=", "+", "-", "@") else text

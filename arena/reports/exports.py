"""Stored games in other programs' formats. Each export is one function, and streams."""

import csv
import textwrap
from collections.abc import Callable
from typing import TextIO

from arena.reports.board import SCORES
from arena.schedules import kind_of
from arena.schedules.meetings import InRounds
from arena.schedules.plan import Plan
from arena.storage.store import Store
from arena.text import printable
from referee.core.reasons import Reason

_COLUMNS = ("id", "pair", "first", "second", "result", "reason", "detail", "started_at")


def jsonl(store: Store, file: TextIO) -> None:
    file.writelines(record.line() for record in store.records())


def table(store: Store, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*_COLUMNS, "opening_moves", "moves", "round"])
    for record in store.records():
        game = record.game()
        cells = (_cell(str(game.get(column))) for column in _COLUMNS)
        moves = " ".join(move["text"] for move in game["moves"])
        writer.writerow([*cells, game["opening_moves"], _cell(moves), game["round"]])


def pgn(store: Store, file: TextIO) -> None:
    """For rating tools. The moves are a comment, since chess readers would refuse them."""
    event = store.fact("event")
    in_rounds = issubclass(kind_of(Plan.stored(event, store.fact("bots"))), InRounds)
    for record in store.records():
        game = record.game()
        # A game that was never played must not be rated, and readers pass over this result.
        score = "*" if game["reason"] == Reason.ABSENT else SCORES[game["result"]]
        round = f"{game['round']}." if in_rounds else ""
        tags = {
            "Event": event["name"],
            "Site": "?",
            "Date": game["started_at"][:10].replace("-", "."),
            "Round": f"{round}{game['pair_number']}",
            "White": game["first"],
            "Black": game["second"],
            "Result": score,
            "Variant": game["game"],
            "GameId": game["id"],
            "StartedAt": game["started_at"],
            "Pair": game["pair"],
            "Termination": game["reason"],
            "TerminationDetails": printable(game["detail"])[:255],  # the most that PGN allows
        }
        file.writelines(f'[{tag} "{_tag_value(value)}"]\n' for tag, value in tags.items())
        moves = " ".join(move["text"] for move in game["moves"]).replace("}", ")")
        file.write(f"\n{textwrap.fill(f'{{{moves}}} {score}', 79, break_on_hyphens=False)}\n\n")


EXPORTS: dict[str, Callable[[Store, TextIO], None]] = {"jsonl": jsonl, "csv": table, "pgn": pgn}


def _cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip("'")[:1] in ("=", "+", "-", "@") else text


def _tag_value(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"')

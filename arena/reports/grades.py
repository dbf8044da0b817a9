"""The grade sheet: a row for every entrant, with its other cells in the roster."""

import csv
import re
from collections.abc import Mapping
from typing import TextIO

from arena.reports.exports import cell
from arena.standings.model import Standing, Standings, SwissPlacing

_COUNTS = ("points", "games", "wins", "draws", "losses")
_RATINGS = ("elo", "elo_low", "elo_high")


def grade_sheet(
    standings: Standings, columns: Mapping[str, Mapping[str, str]], file: TextIO
) -> None:
    """`columns` is by the bots' present names."""
    scores = {e.name: e.score for e in standings.placings if isinstance(e, SwissPlacing)}
    own = ["status", *["score"] * bool(scores), *_COUNTS, "forfeits", *_RATINGS, "bound", "why"]
    theirs = list(dict.fromkeys(key for row in standings for key in columns.get(row.name, ())))
    taken, headings = {"place", "name", *own}, []
    for heading in theirs:
        while heading.lower() in taken:
            heading = f"roster_{heading}"
        taken.add(heading.lower())
        headings.append(cell(heading))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["place", "name", *headings, *own])
    for row in sorted(standings, key=_order):
        score = scores.get(row.name) if row.disqualified is None else None
        figures = {"score": score, "forfeits": sum(row.forfeits.values())}
        figures |= {key: getattr(row, key) for key in (*_COUNTS, *_RATINGS)}
        values = {key: _number(value) for key, value in figures.items()}
        values |= {"status": _status(row), "bound": row.bound or ""}
        values["why"] = cell(row.disqualified or row.broken or "")
        kept = (_as_written(columns.get(row.name, {}).get(key, "")) for key in theirs)
        writer.writerow([row.place, cell(row.name), *kept, *(values[key] for key in own)])


def _as_written(text: str) -> str:
    """A number with a sign is no formula."""
    return text if re.fullmatch("[-+][0-9.,]+", text) else cell(text)


def _status(row: Standing) -> str:
    if row.disqualified is not None:
        return "disqualified"
    return "broken" if row.broken else "played" if row.games else "no games"


def _order(row: Standing) -> tuple[bool, bool, int]:
    """In a knockout that is not over, those still in have no place yet, and come first."""
    out = row.place is None and _status(row) != "played"
    return row.disqualified is not None, out, row.place or 0


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:z.1f}".removesuffix(".0")

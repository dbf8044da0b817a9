"""The grade sheet: a row for every entrant, with its other cells in the roster."""

import csv
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TextIO

from arena.formats.swiss import SwissPlacing
from arena.reports.exports import cell
from arena.standings.model import Standing, Standings

_COUNTS = ("points", "games", "wins", "draws", "losses")
_RATINGS = ("elo", "elo_low", "elo_high")


@dataclass(frozen=True)
class Grade:
    name: str
    status: str
    why: str = ""
    place: int | None = None
    row: Standing | None = None
    """None for an entrant who has no bot in the event."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """The entrant's other cells in the roster."""
    score: float | None = None
    """The Swiss score. None in other formats."""
    more: Mapping[str, float | None] = field(default_factory=dict)
    """Columns that only a league has."""


def grades_of(standings: Standings, columns: Mapping[str, Mapping[str, str]]) -> list[Grade]:
    """`columns` has each bot's other cells in the roster, by the bot's present name."""
    scores = {e.name: e.score for e in standings.placings if isinstance(e, SwissPlacing)}
    return [
        Grade(
            row.name,
            _status(row),
            row.disqualified or row.broken or "",
            row.place,
            row,
            columns.get(row.name, {}),
            scores.get(row.name) if row.disqualified is None else None,
        )
        for row in standings
    ]


def write_grades(grades: Iterable[Grade], file: TextIO) -> None:
    grades = list(grades)
    more = list(dict.fromkeys(key for grade in grades for key in grade.more))
    score = ["score"] if any(grade.score is not None for grade in grades) else []
    own = ["status", *score, *_COUNTS, "forfeits", *_RATINGS, "bound", "why", *more]
    theirs = list(dict.fromkeys(key for grade in grades for key in grade.cells))
    taken, headings = {"place", "name", *own}, []
    for heading in theirs:
        while heading.lower() in taken:
            heading = f"roster_{heading}"
        taken.add(heading.lower())
        headings.append(cell(heading))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["place", "name", *headings, *own])
    for grade in sorted(grades, key=_order):
        figures = {"score": grade.score, **grade.more, **dict.fromkeys((*_COUNTS, "forfeits"), 0)}
        if row := grade.row:
            figures |= {key: getattr(row, key) for key in (*_COUNTS, *_RATINGS)}
            figures["forfeits"] = sum(row.forfeits.values())
        values = {key: _number(value) for key, value in figures.items()}
        values |= {"status": grade.status, "why": cell(grade.why)}
        values["bound"] = (row and row.bound) or ""
        kept = (_as_written(grade.cells.get(key, "")) for key in theirs)
        writer.writerow([grade.place, cell(grade.name), *kept, *(values.get(key) for key in own)])


def _as_written(text: str) -> str:
    """Escapes a roster's cell, unless it is a signed number, which cannot be a formula."""
    return text if re.fullmatch("[-+][0-9.,]+", text) else cell(text)


def _status(row: Standing) -> str:
    if row.disqualified is not None:
        return "disqualified"
    return "broken" if row.broken else "played" if row.games else "no games"


def _order(grade: Grade) -> tuple[bool, bool, int]:
    """In a knockout that is not over, the bots still in have no place yet, and come first."""
    out = grade.place is None and grade.status != "played"
    return grade.status == "disqualified", out, grade.place or 0


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:z.1f}".removesuffix(".0")

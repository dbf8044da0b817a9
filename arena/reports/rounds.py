"""The rounds and placings of a Swiss or knockout event, as tables."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from arena.reports.tables import points, table
from arena.standings.compute import Document
from arena.text import printable

_HEADINGS = {
    "place": "Place",
    "name": "Bot<",
    "score": "Score",
    "byes": "Byes",
    "buchholz": "Buchholz",
    "sonneborn_berger": "Sonneborn-Berger",
    "game_points": "Game points",
    "seed": "Seed",
    "out_in_round": "Out in round",
}


def placings(document: Document, most: int | None = None) -> Table:
    rows = document["placings"][:most]
    made = table(*(_HEADINGS[key] for key in rows[0]))
    for row in rows:
        made.add_row(*map(_cell, row.values()))
    return made


def rounds(document: Document) -> Iterator[RenderableType]:
    for each in document["rounds"]:
        yield Text(f"Round {each['round']}", "bold")
        yield from (Text(f"  {printable(_meeting(meeting))}") for meeting in each["meetings"])
        if each["byes"]:
            yield Text(f"  Bye: {printable(', '.join(each['byes']))}")


def _cell(value: str | float | None) -> Text:
    if value is None:
        return Text("-")
    return Text(printable(value) if isinstance(value, str) else points(value))


def _meeting(meeting: Document) -> str:
    (one, other), (ours, theirs) = meeting["bots"], meeting["points"]
    words = f"{one}  {points(ours)} - {points(theirs)}  {other}"
    if not meeting["done"]:
        return f"{words}  (unfinished)"
    if meeting["winner"] and ours == theirs:
        return f"{words}  ({meeting['winner']} goes through as the higher seed)"
    return words

"""The whole standings document, as the terminal shows it."""

from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.text import Text

from arena.reports.rounds import placings, rounds
from arena.reports.tables import crosstable, ranking, signed
from arena.standings.compute import Document
from arena.text import counted, printable

MAX_CROSSTABLE = 12


def full_report(title: str, document: Document) -> Group:
    parts: list[RenderableType] = [
        Text(f"{printable(title)}: {counted(document['games'], 'game')}", "bold"),
        "",
    ]
    if "rounds" in document:
        over = all(meeting["done"] for each in document["rounds"] for meeting in each["meetings"])
        parts += [
            *rounds(document),
            "",
            Text("Final placings" if over else "Placings so far", "bold"),
            placings(document),
            "",
            Text("Ratings, which decide no place", "bold"),
        ]
    parts += [ranking(document), ""]
    if (
        "rounds" not in document
        and document["games"]
        and 2 < len(document["standings"]) <= MAX_CROSSTABLE
    ):
        parts += [crosstable(document), ""]
    parts += map(Text, _facts(document))
    parts += (Text(f"Warning: {printable(warning)}", "yellow") for warning in document["warnings"])
    return Group(*parts)


def _facts(document: Document) -> Iterable[str]:
    for update in document.get("updates", ()):
        number, bots = update["number"], printable(", ".join(update["bots"]))
        yield (
            f"Update {number} of {bots}, on {update['time'][:10]}, replaced "
            f"{counted(update['games'], 'game')}; see `arena export` with --history {number}"
        )
    if not document["games"]:
        return
    if document["first_move_advantage_low"] is not None:
        elo, low, high = (
            signed(document[f"first_move_advantage{end}"]) for end in ("", "_low", "_high")
        )
        yield f"First-move advantage: {elo} Elo ({low} to {high})"
    if not document["timing"]:  # results from elsewhere
        return
    offenders = [row for row in document["standings"] if row["forfeits"]]
    yield "Forfeits:" if offenders else "Forfeits: none"
    for row in offenders:
        kinds = ", ".join(f"{count} {reason}" for reason, count in row["forfeits"].items())
        yield f"  {printable(row['name'])}: {kinds}"
    timing = document["timing"]
    stalls = "no stalls"
    if timing["stalls"]:
        stalls = f"stalls in {counted(timing['stalls'], 'move')} "
        stalls += f"({timing['stall_ms']:,.0f} ms) were not charged"
    yield f"Timing error: the referee woke at most {timing['error_ms']:.1f} ms late; {stalls}"

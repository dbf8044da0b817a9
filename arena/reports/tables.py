"""The standings document as tables."""

from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from arena.stats.standings import Document
from arena.text import counted, printable

MAX_CROSSTABLE = 12


def table(*headings: str) -> Table:
    """A heading that ends in `<` is a column of text; the others are numbers."""
    made = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        is_text = heading.endswith("<")
        made.add_column(
            heading.rstrip("<"),
            justify="left" if is_text else "right",
            overflow="fold",
            no_wrap=not is_text,
        )
    return made


def ranking(document: Document, most: int | None = None) -> Table:
    timed = any(row["cpu_ms_per_game"] is not None for row in document["standings"])
    made = table(
        "#",
        "Bot<",
        "Elo",
        "95% interval",
        "Games",
        "Won",
        "Drawn",
        "Lost",
        "Points",
        *["CPU/game"] * timed,
    )
    for rank, row in enumerate(document["standings"][:most], 1):
        elo = interval = cpu = "-"
        if row["elo"] is not None:
            elo, low, high = (signed(row[key]) for key in ("elo", "elo_low", "elo_high"))
            interval = {"lower": f"above {low}", "upper": f"below {high}"}.get(
                row["bound"], f"{low} to {high}"
            )
        if row["cpu_ms_per_game"] is not None:
            cpu = f"{row['cpu_ms_per_game'] / 1000:.2f} s"
        counts = (str(row[key]) for key in ("games", "wins", "draws", "losses"))
        name = Text(printable(row["name"]))
        made.add_row(
            str(rank), name, Text(elo, "bold"), interval, *counts, _points(row), *[cpu] * timed
        )
    return made


def full_report(title: str, document: Document) -> Group:
    parts: list[RenderableType] = [
        Text(f"{printable(title)}: {counted(document['games'], 'game')}", "bold"),
        "",
        ranking(document),
        "",
    ]
    if document["games"] and 2 < len(document["standings"]) <= MAX_CROSSTABLE:
        parts += [_crosstable(document), ""]
    parts += map(Text, _facts(document))
    parts += (Text(f"Warning: {printable(warning)}", "yellow") for warning in document["warnings"])
    return Group(*parts)


def signed(elo: float) -> str:
    return f"{round(elo):+d}"


def _points(score: Document) -> str:
    return f"{score['points']:.1f}".removesuffix(".0")


def _crosstable(document: Document) -> Table:
    names = list(document["crosstable"])
    made = table("#", "Points against<", *(str(rank) for rank in range(1, len(names) + 1)))
    for rank, (name, against) in enumerate(document["crosstable"].items(), 1):
        scores = (against.get(other) for other in names)
        cells = (f"{_points(score)}/{score['games']}" if score else "-" for score in scores)
        made.add_row(str(rank), Text(printable(name)), *cells)
    return made


def _facts(document: Document) -> Iterable[str]:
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

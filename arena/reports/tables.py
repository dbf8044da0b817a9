"""The standings document as tables."""

from rich.table import Table
from rich.text import Text

from arena.standings.compute import Document
from arena.text import printable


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
            if row["name"] in document.get("anchors", ()):
                interval = "anchored"
        if row["cpu_ms_per_game"] is not None:
            cpu = f"{row['cpu_ms_per_game'] / 1000:.2f} s"
        counts = (str(row[key]) for key in ("games", "wins", "draws", "losses"))
        name = Text(printable(row["name"]))
        made.add_row(
            str(rank),
            name,
            Text(elo, "bold"),
            interval,
            *counts,
            points(row["points"]),
            *[cpu] * timed,
        )
    return made


def signed(elo: float) -> str:
    return f"{round(elo):+d}"


def points(number: float) -> str:
    return f"{number:.2f}".rstrip("0").removesuffix(".")


def crosstable(document: Document) -> Table:
    names = list(document["crosstable"])
    made = table("#", "Points against<", *(str(rank) for rank in range(1, len(names) + 1)))
    for rank, (name, against) in enumerate(document["crosstable"].items(), 1):
        scores = (against.get(other) for other in names)
        cells = (
            f"{points(score['points'])}/{score['games']}" if score else "-" for score in scores
        )
        made.add_row(str(rank), Text(printable(name)), *cells)
    return made

"""The tables of the standings."""

from collections.abc import Iterable
from dataclasses import astuple, fields
from itertools import pairwise

from arena.reports.blocks import Grid
from arena.reports.wording import PLAIN
from arena.standings.model import RatedCommit, Standing, Standings
from arena.stats.match import MatchResult
from arena.stats.spsa import Parameter, Tuning

_BARS = "▁▂▃▄▅▆▇█"
_PATH_WIDTH = 20
_CHART_WIDTH = 21
_PLACING_HEADINGS = {"name": "Bot<", "sonneborn_berger": "Sonneborn-Berger"}
"""The headings that cannot be made from a column's name."""


def ranking(standings: Standings, most: int | None = None) -> Grid:
    """Leaves out the places if placings decide them, and the Elo in a match, which has its own."""
    headings = ["Bot<", "Games", "Won", "Drawn", "Lost", "Points"]
    if not standings.match:
        headings[1:1] = "Elo", "95% interval"
    if not (standings.match or standings.placings):
        headings.insert(0, "#")
    if any(row.cpu_ms_per_game is not None for row in standings.rows):
        headings.append("CPU/game")
    if standings.house:
        headings.append("Level<")
    rows = (_ranking_cells(r) | {"Level<": standings.role(r.name)} for r in standings.rows[:most])
    return Grid(headings, [[cells[heading] for heading in headings] for cells in rows])


def _ranking_cells(row: Standing) -> dict[str, str]:
    counts = {"Games": row.games, "Won": row.wins, "Drawn": row.draws, "Lost": row.losses}
    return {
        "#": _cell(row.place),
        "Bot<": row.name,
        "Elo": PLAIN.signed(row.elo),
        "95% interval": PLAIN.interval(row),
        **{heading: _cell(count) for heading, count in counts.items()},
        "Points": _cell(row.points),
        "CPU/game": "-" if row.cpu_ms_per_game is None else f"{row.cpu_ms_per_game / 1000:.2f} s",
    }


def leads(standings: Standings) -> Grid:
    """Each rated bot's gap to the next, and the places that it may truly hold."""
    rated = [row for row in standings.rows if row.elo is not None]
    cells = [*(PLAIN.gap(standings, *pair) for pair in pairwise(rated)), ("", "", "")]
    return Grid(
        ["Bot<", "Gap to next", "95% interval", "Likely stronger", "Place by strength"],
        [[row.name, *gap, PLAIN.places(row)] for row, gap in zip(rated, cells, strict=False)],
    )


def gaps(standings: Standings, between: Iterable[tuple[Standing, Standing]]) -> Grid:
    return Grid(
        ["Bot<", "Against<", "Gap", "95% interval", "Likely stronger"],
        [[one.name, other.name, *PLAIN.gap(standings, one, other)] for one, other in between],
    )


def crosstable(standings: Standings) -> Grid:
    """Its columns are lettered, since bots may share a place."""
    names = [row.name for row in standings.rows]
    letters = {name: chr(ord("A") + number) for number, name in enumerate(names)}
    rows = []
    for name in names:
        scores = (standings.crosstable[name].get(other) for other in letters)
        cells = (f"{points(score.points)}/{score.games}" if score else "-" for score in scores)
        rows.append([letters[name], name, *cells])
    return Grid(["", "Points against<", *letters.values()], rows)


def placings(standings: Standings, most: int | None = None) -> Grid:
    out = {row.name for row in standings if row.disqualified}
    columns = [column.name for column in fields(standings.placings[0])]
    return Grid(
        [_PLACING_HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in columns],
        [
            ["disqualified" if row.name in out else _cell(row.place), *map(_cell, astuple(row)[1:])]
            for row in standings.placings[:most]
        ],
    )


def seats(match: MatchResult) -> Grid:
    rows = [[seat, *map(_cell, counts.values())] for seat, counts in match.seats.items()]
    return Grid(["Seat<", "Won", "Drawn", "Lost"], rows)


def commits(standings: Standings, *, charted: bool = False) -> Grid:
    """Oldest first. If `charted`, each rating is also drawn, with its interval."""
    ends = [0, *(end or 0 for each in standings.progress for end in (each.elo_low, each.elo_high))]
    headings = ["Date<", "Bot<", "Elo", "95% interval", "Chart" if charted else "Games"]
    broken, rows = {row.name for row in standings if row.broken}, []
    for each in standings.progress:
        interval = "cannot play" if each.bot in broken else "not rated"
        if each.elo_low is not None and each.elo_high is not None:
            span = PLAIN.span(each.elo_low, each.elo_high, each.bound)
            interval = "anchored" if each.bot in standings.anchors else span
        last = _drawn(each, min(ends), max(ends)) if charted else _cell(each.games)
        rows.append([each.day, each.bot, PLAIN.signed(each.elo), interval, last])
    return Grid(headings, rows)


def _drawn(commit: RatedCommit, least: float, most: float) -> str:
    """Where the games set no bound, the line runs to the chart's edge."""
    if commit.elo is None or commit.elo_low is None or commit.elo_high is None:
        return ""
    start = least if commit.bound == "upper" else commit.elo_low
    end = most if commit.bound == "lower" else commit.elo_high
    low, middle, high = (
        round((_CHART_WIDTH - 1) * (elo - least) / (most - least or 1))
        for elo in (start, commit.elo, end)
    )
    return ("·" * low + "─" * (middle - low) + "●" + "─" * (high - middle)).ljust(_CHART_WIDTH, "·")


def parameters(tuning: Tuning, most: int | None = None) -> Grid:
    rows = [
        [
            each.name,
            f"{each.min:.10g} to {each.max:.10g}",
            f"{each.start:.10g}",
            _path(each),
            f"{each.value:.10g}",
            _effect(tuning, each),
        ]
        for each in tuning.parameters[:most]
    ]
    return Grid(["Parameter<", "Range", "Start", "Path<", "Value", "Effect<"], rows)


def _effect(tuning: Tuning, parameter: Parameter) -> str:
    if parameter.name in tuning.step_too_small:
        return "step too small"
    return "seen" if parameter.effect_seen else "none seen"


def _path(parameter: Parameter) -> str:
    """The path as bars. Their scale spans at least a fifth of the parameter's range."""
    path = parameter.path
    low, high = min(path), max(path)
    span = max(high - low, (parameter.max - parameter.min) / 5)
    shown = (path[round(at * (len(path) - 1) / (_PATH_WIDTH - 1))] for at in range(_PATH_WIDTH))
    return "".join(_BARS[round(3.5 + 6.99 * (each - (low + high) / 2) / span)] for each in shown)


def points(number: float) -> str:
    return f"{number:.2f}".rstrip("0").removesuffix(".")


def _cell(value: str | float | None) -> str:
    return "-" if value is None else value if isinstance(value, str) else points(value)

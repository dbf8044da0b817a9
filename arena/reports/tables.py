"""The tables of the standings."""

from collections.abc import Iterable
from dataclasses import astuple, fields
from itertools import pairwise

from arena.reports.blocks import Grid
from arena.reports.wording import PLAIN
from arena.standings.model import Standing, Standings
from arena.stats.spsa import Parameter, Tuning

_BARS = "▁▂▃▄▅▆▇█"
_PATH_WIDTH = 20
_PLACING_HEADINGS = {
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


def ranking(standings: Standings, most: int | None = None) -> Grid:
    """Where placings decide the places, the ratings show none. A match has its own Elo."""
    rated = not standings.match
    placed = rated and not standings.placings
    timed = any(row.cpu_ms_per_game is not None for row in standings.rows)
    headings = ["Bot<", *["Elo", "95% interval"] * rated, "Games", "Won", "Drawn", "Lost", "Points"]
    rows = [
        [
            *[_cell(row.place)] * placed,
            row.name,
            *[PLAIN.signed(row.elo), PLAIN.interval(row)] * rated,
            *map(_cell, (row.games, row.wins, row.draws, row.losses, row.points)),
            *["-" if row.cpu_ms_per_game is None else f"{row.cpu_ms_per_game / 1000:.2f} s"]
            * timed,
        ]
        for row in standings.rows[:most]
    ]
    return Grid([*["#"] * placed, *headings, *["CPU/game"] * timed], rows)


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
    return Grid(
        [_PLACING_HEADINGS[column.name] for column in fields(standings.placings[0])],
        [
            ["disqualified" if row.name in out else _cell(row.place), *map(_cell, astuple(row)[1:])]
            for row in standings.placings[:most]
        ],
    )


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
    """Scaled to how far it went, though a move of under a fifth of its range looks small."""
    path = parameter.path
    low, high = min(path), max(path)
    span = max(high - low, (parameter.max - parameter.min) / 5)
    shown = (path[round(at * (len(path) - 1) / (_PATH_WIDTH - 1))] for at in range(_PATH_WIDTH))
    return "".join(_BARS[round(3.5 + 6.99 * (each - (low + high) / 2) / span)] for each in shown)


def points(number: float) -> str:
    return f"{number:.2f}".rstrip("0").removesuffix(".")


def _cell(value: str | float | None) -> str:
    return "-" if value is None else value if isinstance(value, str) else points(value)

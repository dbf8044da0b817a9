"""The standings document, which `--json` prints and every table is drawn from."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from arena.stats.ratings import DEFAULT_PRIOR, Estimate, Fit, fit
from arena.stats.tally import Tally
from arena.text import counted

Document = dict[str, Any]

_FOR_FIRST = {"first": "wins", "draw": "draws", "second": "losses"}
_FOR_SECOND = {"first": "losses", "draw": "draws", "second": "wins"}


def standings(
    tally: Tally,
    prior: float = DEFAULT_PRIOR,
    advantage: bool = True,
    anchors: Mapping[str, float] | None = None,
) -> Document:
    clusters = tally.clusters()
    fitted = fit(clusters, prior, advantage, anchors)
    against: dict[str, dict[str, Counter[str]]] = {
        name: defaultdict(Counter) for name in tally.names
    }
    for (first, second, result), count in tally.outcomes.items():
        against[first][second][_FOR_FIRST[result]] += count
        against[second][first][_FOR_SECOND[result]] += count
    rated_points: defaultdict[str, set[float]] = defaultdict(set)
    for a, b, *points in clusters:
        rated_points[a].update(each for each in points if each is not None)
        rated_points[b].update(1 - each for each in points if each is not None)

    sweeps = {
        name: "lower" if points == {1} else "upper"
        for name, points in rated_points.items()
        if points in ({0}, {1})
    }

    rows = []
    for name in tally.names:
        total = Counter[str]()
        for outcomes in against[name].values():
            total.update(outcomes)
        cpu_games = tally.cpu_games[name]
        rows.append(
            {
                "name": name,
                **_numbers("elo", fitted.ratings.get(name)),
                **_score(total),
                "bound": None if name in (anchors or ()) else sweeps.get(name),
                "forfeits": dict(sorted(tally.forfeits[name].items())),
                "cpu_ms_per_game": round(tally.cpu_ms[name] / cpu_games, 1) if cpu_games else None,
            }
        )
    rows.sort(key=lambda row: (row["elo"] is None, -(row["elo"] or 0), -row["points"], row["name"]))
    order = [row["name"] for row in rows]
    return {
        "games": tally.games,
        **_numbers("first_move_advantage", fitted.advantage),
        "first_move_advantage": _rounded(fitted.advantage.elo) if fitted.advantage else 0.0,
        "standings": rows,
        "crosstable": {
            name: {other: _score(against[name][other]) for other in order if other in against[name]}
            for name in order
        },
        "repeated": tally.repeated,
        "timing": {
            "error_ms": tally.lag_ms,
            "stalls": tally.stalls,
            "stall_ms": tally.stall_us / 1000,
        },
        **({"anchors": dict(anchors)} if anchors else {}),
        "warnings": _warnings(tally, fitted, rows, anchors or {}, sweeps),
    }


def _rounded(elo: float) -> float:
    return round(elo, 3) + 0.0  # adding 0 turns -0.0 into 0.0


def _numbers(key: str, estimate: Estimate | None) -> Document:
    values = map(_rounded, estimate) if estimate else (None, None, None)
    return dict(zip((key, f"{key}_low", f"{key}_high"), values, strict=True))


def _score(outcomes: Counter[str]) -> Document:
    return {
        "games": outcomes.total(),
        "wins": outcomes["wins"],
        "draws": outcomes["draws"],
        "losses": outcomes["losses"],
        "points": outcomes["wins"] + outcomes["draws"] / 2,
    }


def _warnings(
    tally: Tally,
    fitted: Fit,
    rows: list[Document],
    anchors: Mapping[str, float],
    sweeps: Mapping[str, str],
) -> list[str]:
    if not tally.games:
        return ["No games have been played yet."]
    warnings = []
    if unrated := [row["name"] for row in rows if row["elo"] is None]:
        warnings.append(f"No rated games, and so no rating: {_some(unrated)}.")
    if idle := [name for name in anchors if name not in fitted.ratings]:
        warnings.append(f"An anchor without rated games fixes no rating: {_some(idle)}.")
    if len(fitted.groups) > 1:
        warnings.append(
            f"{len(fitted.groups)} groups never met, and ratings compare only within a group: "
            f"{_some([f'({_some(group)})' for group in fitted.groups])}."
        )
    for bound, verb, side in (("lower", "won", "higher"), ("upper", "lost", "lower")):
        if names := [row["name"] for row in rows if row["bound"] == bound]:
            warnings.append(
                f"{_some(names)} {verb} every rated game: the true rating may be any amount {side}."
            )
        if names := [name for name in anchors if sweeps.get(name) == bound]:
            warnings.append(
                f"The anchor {_some(names)} {verb} every rated game: measured from it, "
                f"the others' true ratings may be any amount {bound.replace('upper', 'higher')}."
            )
    if fitted.one_sided and not sweeps:
        warnings.append(
            "Some bots took no point from the others: the true gap may be any amount wider."
        )
    if fitted.needed_prior:
        warnings.append(
            "These games have no finite fit without a prior, so the default prior was used."
        )
    results = {result for _, _, result in tally.outcomes}
    if len(results) == 1 and tally.games > 1:
        what = "was drawn" if "draw" in results else f"was won by the {results.pop()} player"
        warnings.append(f"Every game {what}, so the games say little about strength.")
    if tally.repeated:
        warnings.append(
            f"{counted(tally.repeated, 'pair')} repeated an earlier pair move for move, and "
            "scored points but were not rated. Use more openings, or bots that vary their play."
        )
    return warnings


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")

"""From counted results to standings."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, replace

from arena.standings.model import Score, Standing, Standings, Timing
from arena.stats import DEFAULT_PRIOR, Bound, Prior
from arena.stats.gaps import Gaps, rounded
from arena.stats.pairing import prior_for
from arena.stats.ratings import Estimate, Fit, fit
from arena.stats.tally import Tally
from arena.text import counted

_FOR_FIRST = {"first": 0, "draw": 1, "second": 2}
"""The index of each result among the first player's wins, draws and losses."""
_REST = {None: None, 0: 1, 0.5: 0.5, 1: 0}
"""The other player's points, given one player's."""


def standings(
    tally: Tally,
    prior: Prior | None = DEFAULT_PRIOR,
    advantage: bool = True,
    anchors: Mapping[str, float] | None = None,
    disqualified: Mapping[str, str] | None = None,
    earlier: Container[str] = (),
    left_out: bool = False,
) -> Standings:
    """Rates and ranks the bots. If `prior` is None, the pairings decide the prior.

    `earlier` are versions that others have replaced. They are rated, and have no place.
    `left_out` says that there were games which the tally was not given.
    """
    clusters = tally.clusters()
    prior = prior_for(clusters) if prior is None else prior
    fitted = fit(clusters, prior, advantage, anchors)
    against: dict[str, dict[str, list[int]]] = {
        name: defaultdict(lambda: [0, 0, 0]) for name in tally.names
    }
    for (first, second, result), count in tally.outcomes.items():
        against[first][second][_FOR_FIRST[result]] += count
        against[second][first][2 - _FOR_FIRST[result]] += count
    rated_points: defaultdict[str, set[float | None]] = defaultdict(set)
    for a, b, one, other in clusters:
        rated_points[a].update((one, other))
        rated_points[b].update((_REST[one], _REST[other]))

    sweeps: dict[str, Bound] = {
        name: "lower" if 1 in points else "upper"
        for name, points in rated_points.items()
        if points - {None} in ({0}, {1})
    }

    rows = []
    for name in tally.names:
        total = map(sum, zip([0, 0, 0], *against[name].values(), strict=True))
        cpu_games = tally.cpu_games[name]
        rows.append(
            Standing(
                name,
                None,
                *_numbers(fitted.ratings.get(name)),
                **asdict(_score(*total)),
                bound=None if name in (anchors or ()) else sweeps.get(name),
                forfeits=dict(sorted(tally.forfeits[name].items())),
                cpu_ms_per_game=round(tally.cpu_ms[name] / cpu_games, 1) if cpu_games else None,
                disqualified=(disqualified or {}).get(name),
            )
        )
    earlier_rows = [row for row in rows if row.name in earlier]
    rows = _ranked([row for row in rows if row.name not in earlier], fitted.gaps, earlier)
    order = [row.name for row in (*rows, *earlier_rows)]
    first_move, low, high = _numbers(fitted.advantage)
    return Standings(
        games=tally.games,
        first_move_advantage=first_move or 0.0,
        first_move_advantage_low=low,
        first_move_advantage_high=high,
        rows=rows,
        crosstable={
            name: {
                other: _score(*against[name][other]) for other in order if other in against[name]
            }
            for name in order
        },
        repeated=tally.repeated,
        timing=Timing(tally.lag_ms, tally.stalls, tally.stall_us / 1000),
        prior=prior,
        anchors=dict(anchors or {}),
        warnings=_warnings(tally, fitted, rows, anchors or {}, sweeps, left_out),
        comparisons=fitted.gaps,
        earlier_versions=earlier_rows,
    )


def _ranked(rows: list[Standing], gaps: Gaps, earlier: Container[str]) -> list[Standing]:
    """Sorts the rows, and adds places and gaps. Bots level in Elo and in points share a place."""

    def is_placed(row: Standing) -> bool:
        return row.elo is not None or row.wins > 0  # wins by absence give no rating

    rows = sorted(rows, key=lambda row: (row.elo is None, -(row.elo or 0), -row.points, row.name))
    rows.sort(key=lambda row: (row.disqualified is not None, not is_placed(row)))
    places: dict[tuple[float | None, float], int] = {}
    ranges = gaps.places(earlier)
    for at, row in enumerate([*filter(is_placed, rows)]):
        best, worst = ranges.get(row.name, (None, None))
        gap = gaps.between(row.name, rows[at + 1].name) if at + 1 < len(rows) else None
        rows[at] = replace(
            row,
            place=places.setdefault((row.elo, row.points), at + 1),
            best_place=best,
            worst_place=worst,
            **(asdict(gap) if gap else {}),
        )
    return rows


def _numbers(estimate: Estimate | None) -> tuple[float | None, float | None, float | None]:
    if estimate is None:
        return None, None, None
    return rounded(estimate.elo), rounded(estimate.low), rounded(estimate.high)


def _score(wins: int, draws: int, losses: int) -> Score:
    return Score(wins + draws + losses, wins, draws, losses, wins + draws / 2)


def _warnings(
    tally: Tally,
    fitted: Fit,
    rows: Sequence[Standing],
    anchors: Mapping[str, float],
    sweeps: Mapping[str, str],
    left_out: bool,
) -> list[str]:
    if not tally.games:
        if any(row.disqualified for row in rows):
            return ["No game counts yet."]
        return ["No game counts." if left_out else "No games have been played yet."]
    warnings = []
    if unrated := [row.name for row in rows if row.elo is None and not row.disqualified]:
        warnings.append(f"No rated games, and so no rating: {_some(unrated)}.")
    if idle := [name for name in anchors if name not in fitted.ratings]:
        warnings.append(f"An anchor without rated games fixes no rating: {_some(idle)}.")
    if len(fitted.groups) > 1:
        warnings.append(
            f"{len(fitted.groups)} groups never met, and ratings compare only within a group: "
            f"{_some([f'({_some(group)})' for group in fitted.groups])}."
        )
    for bound, verb, side in (("lower", "won", "higher"), ("upper", "lost", "lower")):
        if names := [row.name for row in rows if row.bound == bound]:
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
    if len(results) == 1 and tally.outcomes.total() > 1:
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

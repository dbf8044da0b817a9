"""What each chart shows."""

from collections.abc import Sequence

from arena.model.record import MoveEntry
from arena.standings.model import Standing
from arena.stats.pentanomial import Sprt
from arena.web.follower import Snapshot
from arena.web.plot import Plot, Scale, Series
from arena.web.wording import ratio

NAMED_LINES = 8


def interval_scale(rows: Sequence[Standing]) -> Scale:
    ends = (end for row in rows for end in (row.elo_low, row.elo_high))
    return Scale.around((end for end in ends if end is not None), 50)


def ratings(snapshot: Snapshot) -> Plot | None:
    """The leaders' lines are named, and drawn last."""
    history, names, series = snapshot.history, snapshot.names, []
    for rank, name in enumerate(history[-1].rows):
        points = [(each.games, each.rows[name].elo or 0) for each in history if name in each.rows]
        style, label = (f"line{rank}", names.label(name)) if rank < NAMED_LINES else ("rest", "")
        series.append(Series(style, points, label, f"bots/{names.slug(name)}.html"))
    if not series:
        return None
    y = Scale.around((elo for each in series for _, elo in each.points), 50)
    return Plot(Scale(0, history[-1].games, whole=True), y, series[::-1])


def rating_of(snapshot: Snapshot, name: str) -> Plot | None:
    """Where the games set no bound, the band runs to the chart's edge."""
    rows = [(each.games, each.rows[name]) for each in snapshot.history if name in each.rows]
    if not rows:
        return None
    y = interval_scale([row for _, row in rows])
    tops = [(x, y.high if row.bound == "lower" else row.elo_high or 0) for x, row in rows]
    bottoms = [(x, y.low if row.bound == "upper" else row.elo_low or 0) for x, row in rows]
    band = Series("band", tops + bottoms[::-1], area=True)
    line = Series("line0", [(x, row.elo or 0) for x, row in rows])
    return Plot(Scale(0, rows[-1][0], whole=True), y, [band, line])


def llr(sprt: Sprt, trace: Sequence[tuple[int, float]]) -> Plot:
    lower, upper = sprt.bounds
    end = max(trace[-1][0], 1)
    return Plot(
        Scale(0, end, whole=True),
        Scale.around([lower, upper, *(value for _, value in trace)]),
        [
            Series("pass", [(0, upper), (end, upper)], f"pass {ratio(upper)}"),
            Series("fail", [(0, lower), (end, lower)], f"fail {ratio(lower)}"),
            Series("line0", trace, f"LLR {ratio(trace[-1][1])}"),
        ],
    )


def thinking(means_ms: Sequence[float]) -> Plot:
    points = list(enumerate(means_ms, 1))
    return Plot(
        Scale(1, max(len(points), 2), whole=True),
        Scale(0, max(*means_ms, 0.1) * 1.08),
        [Series("band", [(1, 0), *points, (len(points), 0)], area=True), Series("line0", points)],
    )


def scores(moves: Sequence[MoveEntry]) -> Plot | None:
    """Up favours the first player. Bots score in units of their own, so each has its own scale,
    which the huge score of a won position does not stretch.
    """
    series = []
    for seat, sign in enumerate((1, -1)):
        said = [
            (number, sign * move["score"])
            for number, move in enumerate(moves, 1)
            if move["seat"] == seat and "score" in move
        ]
        if said:
            sizes = sorted(abs(score) for _, score in said if score) or [1]
            limit = min(sizes[-1], 5 * sizes[(len(sizes) - 1) // 2])
            series.append(Series(f"seat{seat}", [(x, score / limit) for x, score in said]))
    return Plot(Scale(0, len(moves)), Scale(-1, 1), series) if series else None

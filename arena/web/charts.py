"""What each chart shows."""

from collections.abc import Iterator, Sequence
from functools import partial

from arena.model.record import LoggedGame, ScaleEntry
from arena.reports.wording import Wording
from arena.standings.model import Standing
from arena.stats.pentanomial import Sprt
from arena.stats.scores import reach, score_in
from arena.stats.spsa import Parameter, Tuning
from arena.storage.live import LiveGame
from arena.web.follower import Snapshot
from arena.web.plot import Plot, Points, Scale, Series
from arena.web.wording import MINUS
from referee.games.interface import SEATS

NAMED_LINES = 8


def interval_scale(rows: Sequence[Standing]) -> Scale:
    ends = (end for row in rows for end in (row.elo_low, row.elo_high))
    return Scale.around((end for end in ends if end is not None), 50)


def ratings(snapshot: Snapshot) -> Plot | None:
    """Each leader's line ends in a letter that the key explains, since a name may not fit."""
    history, names, series = snapshot.history, snapshot.names, []
    for rank, name in enumerate(history[-1].rows):
        points = [(each.games, each.rows[name].elo or 0) for each in history if name in each.rows]
        if rank < NAMED_LINES:
            href = f"bots/{names.slug(name)}.html"
            series.append(Series(f"line{rank}", points, chr(65 + rank), names.label(name), href))
        else:
            series.append(Series("rest", points))
    if not series:
        return None
    y = Scale.around((elo for each in series for _, elo in each.points), 50)
    return Plot(Scale(0, history[-1].games, whole=True), y, series)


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
    return Plot(Scale(0, rows[-1][0], whole=True), y, [line, band])


def llr(sprt: Sprt, trace: Sequence[tuple[int, float]]) -> Plot:
    lower, upper = sprt.bounds
    ratio = partial(Wording(minus=MINUS).signed, digits=2)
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


def paths(tuning: Tuning) -> list[tuple[Parameter, Plot]]:
    """Each plot spans at least a fifth of the parameter's range, so a small move looks small."""
    x, plots = Scale(0, tuning.total_pairs, whole=True), []
    for each in tuning.parameters:
        line = Series("line0", list(zip(tuning.path_pairs, each.path, strict=True)))
        plots.append((each, Plot(x, Scale.around(each.path, (each.max - each.min) / 5), [line])))
    return plots


def thinking(means_ms: Sequence[float]) -> Plot:
    points = list(enumerate(means_ms, 1))
    return Plot(
        Scale(1, max(len(points), 2), whole=True),
        Scale(0, max(*means_ms, 0.1) * 1.08),
        [Series("line0", points), Series("band", [(1, 0), *points, (len(points), 0)], area=True)],
    )


def sided_scores(game: LoggedGame | LiveGame) -> Plot | None:
    """The scores of the bots that declared their scale. Up favours the first player."""
    series = []
    for seat, scale, said in _scores(game):
        if scale:
            leads = [(x, score - scale["even"]) for x, score in said]
            edge = reach(scale, (score for _, score in said))
            sign = -1 if seat else 1
            series.append(_seat_line(seat, [(x, sign * lead / edge) for x, lead in leads]))
    return Plot(Scale(0, len(game["moves"])), Scale(-1, 1), series) if series else None


def unsided_scores(game: LoggedGame | LiveGame) -> Plot | None:
    """The other bots' scores, by rank. The scale leaves out 0, so no line marks a level game."""
    series = []
    for seat, scale, said in _scores(game):
        if not scale:
            ranks = {score: n for n, score in enumerate(sorted({score for _, score in said}), 1)}
            points = [(x, 1 + ranks[score] / (len(ranks) + 1)) for x, score in said]
            series.append(_seat_line(seat, points))
    return Plot(Scale(0, len(game["moves"])), Scale(1, 2), series) if series else None


def _scores(game: LoggedGame | LiveGame) -> Iterator[tuple[int, ScaleEntry | None, Points]]:
    """Each seat that gave scores, with its scale, and the scores by the move's number."""
    for seat, scale in enumerate(game.get("score_scales", (None, None))):
        own = ((x, move) for x, move in enumerate(game["moves"], 1) if move["seat"] == seat)
        scores = ((x, score_in(move)) for x, move in own)
        if said := [(x, score) for x, score in scores if score is not None]:
            yield seat, scale, said


def _seat_line(seat: int, points: Points) -> Series:
    return Series(f"seat{seat}", points, key=f"{SEATS[seat]}'s score")

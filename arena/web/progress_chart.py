"""The chart of a range of commits' Elo, by date."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from arena.standings.model import RatedCommit
from arena.web.plot import Plot, Scale, Series

_LABEL_GAP = 30
"""The least distance between two dates under the chart, in percent of its width."""


@dataclass(frozen=True)
class _Dates(Scale):
    def ticks(self, most: int = 6) -> list[float]:
        """It has no numbers, since some commits' own dates stand in their place."""
        return []


class Point(NamedTuple):
    commit: RatedCommit
    across: float
    down: float
    label: str
    """Its date, if there is room for that."""


class ProgressChart(NamedTuple):
    plot: Plot
    points: Sequence[Point]
    is_by_date: bool
    """False if the dates do not rise, as after a rebase. The commits are then evenly spaced."""


def progress_chart(commits: Sequence[RatedCommit]) -> ProgressChart | None:
    """Where the games set no bound, the band runs to the chart's edge."""
    rated = [each for each in commits if each.elo is not None]
    if len(rated) < 2:
        return None
    times = [datetime.fromisoformat(each.date).timestamp() for each in rated]
    is_by_date = all(earlier < later for earlier, later in pairwise(times))
    placed = list(zip(times if is_by_date else range(len(rated)), rated, strict=True))
    x = _Dates.around(at for at, _ in placed)
    y = Scale.around((end or 0 for each in rated for end in (each.elo_low, each.elo_high)), 50)
    tops = [(at, y.high if each.bound == "lower" else each.elo_high or 0) for at, each in placed]
    bottoms = [(at, y.low if each.bound == "upper" else each.elo_low or 0) for at, each in placed]
    line = Series("line0", [(at, each.elo or 0) for at, each in placed])
    plot = Plot(x, y, [line, Series("band", tops + bottoms[::-1], area=True)])
    points, free_from = [], 0.0
    for at, each in placed:
        has_room = x.at(at) >= free_from
        free_from = x.at(at) + _LABEL_GAP if has_room else free_from
        points.append(Point(each, x.at(at), plot.down(each.elo or 0), each.day if has_room else ""))
    return ProgressChart(plot, points, is_by_date)

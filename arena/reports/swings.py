"""How the score changes through an analysis, and the moves at which it changes most."""

from statistics import median_low
from typing import NamedTuple

from arena.model.analysis import Analysis, Opinion
from arena.model.record import move_entry
from arena.stats.scores import reach, score_in

MOST_MARKED = 3
_LEAST_MARKED = 0.1


class Judged(NamedTuple):
    opinion: Opinion
    height: float | None
    """The height on the chart, from -1 to 1. With a declared scale it is the first seat's lead.
    Without a scale it is only the mover's score, from low to high."""
    swing: float | None
    """How far the chart moved in the mover's favour: by the next position if there is a scale,
    and otherwise by the mover's next turn."""
    in_opening: bool
    marked: bool = False


def judged(analysis: Analysis, opening: int = 0) -> list[Judged]:
    """`opening` is the number of moves that no bot chose."""
    opinions = analysis.opinions
    heights = _heights(analysis)
    rows = [
        Judged(
            each, heights.get(each.number), _swing(analysis, place, heights), each.number <= opening
        )
        for place, each in enumerate(opinions)
    ]
    large = [row for row in rows if abs(row.swing or 0) >= _LEAST_MARKED]
    marked = sorted(large, key=lambda row: -abs(row.swing or 0))[:MOST_MARKED]
    return [row._replace(marked=row in marked) for row in rows]


def _heights(analysis: Analysis) -> dict[int, float]:
    said = ((each, score_in(move_entry(each.move))) for each in analysis.opinions if each.move)
    scores = [(each, score) for each, score in said if score is not None]
    if not scores:
        return {}
    values = [score for _, score in scores]
    ordinary = [each.move.score for each, _ in scores if each.move and not each.move.mate]
    scale = analysis.scale or {"even": median_low([each or 0 for each in ordinary] or [0])}
    edge = reach(scale, values)
    return {
        each.number: _side(analysis, each) * max(-1, min((score - scale["even"]) / edge, 1))
        for each, score in scores
    }


def _swing(analysis: Analysis, place: int, heights: dict[int, float]) -> float | None:
    opinion, later = analysis.opinions[place], analysis.opinions[place + 1 :]
    if analysis.scale:
        after = heights.get(opinion.number + 1)
    else:
        after = next(
            (heights.get(each.number) for each in later if each.seat == opinion.seat), None
        )
    if after is None or opinion.number not in heights:
        return None
    return _side(analysis, opinion) * (after - heights[opinion.number])


def _side(analysis: Analysis, opinion: Opinion) -> int:
    return -1 if analysis.scale and opinion.seat else 1

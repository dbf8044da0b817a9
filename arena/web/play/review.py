"""The move on which a game turned, from the champion's opinion of each of its positions."""

from typing import NamedTuple

from arena.model.analysis import Analysis, Opinion
from arena.reports.swings import judged
from arena.web.play.game import BrowserGame
from referee.core.reasons import Reason

_LEAST_FALL = 0.1
"""A smaller fall in a player's expected points is no turn."""
_LEADS = {"first": 1.0, "draw": 0.0, "second": -1.0}


class TurningPoint(NamedTuple):
    opinion: Opinion
    before: float
    """The mover's expected points before the move, from 0 to 1."""
    after: float
    """The most that they were at any time after it."""


def turning_point(game: BrowserGame) -> TurningPoint | None:
    """The move that gave away most for good. The winner's moves do not count."""
    assert game.ending
    if game.advice.unasked:
        return None
    final = _LEADS[game.ending.result]
    leads = [final] if game.ending.reason == Reason.RULES else []  # the first seat's, latest first
    found = []
    for row in reversed(judged(Analysis(list(game.advice.opinions), game.advice.scale))):
        opinion, lead = row.opinion, row.height
        # The champion's own choice is no mistake. If the score then falls, it has seen further.
        if lead is None or (leads and not opinion.disagrees):
            continue
        side = -1 if opinion.seat else 1
        if leads and side * final <= 0:
            best_later = max(side * each for each in leads)
            found.append(TurningPoint(opinion, (side * lead + 1) / 2, (best_later + 1) / 2))
        leads.append(lead)
    worst = max(found, key=lambda each: each.before - each.after, default=None)
    return worst if worst and worst.before - worst.after >= _LEAST_FALL else None


def chances_given_up(game: BrowserGame) -> float | None:
    """The person's expected points when they resigned, if they were not behind."""
    assert game.ending
    if game.advice.unasked or game.ending.reason != Reason.RESIGNATION or game.ending.last_try:
        return None
    rows = judged(Analysis(list(game.advice.opinions[-1:]), game.advice.scale))
    if not rows or rows[0].height is None:
        return None
    lead = -rows[0].height if game.seat else rows[0].height
    return (lead + 1) / 2 if lead >= 0 else None

"""Bots' scores, of any size: in their game's own terms, and on a scale that can be drawn."""

import math
import sys
from collections.abc import Iterable, Sequence

from arena.model.record import MoveEntry, ScaleEntry
from referee.games import Rules

_MATE = 1e9
"""Stands for a forced win, which has no score."""


def score_in(move: MoveEntry) -> float | None:
    return math.copysign(_MATE, move["mate"]) if "mate" in move else move.get("score")


def as_its_game_shows(rules: Rules, move: MoveEntry, scales: Sequence[ScaleEntry | None]) -> str:
    """The move's score. Empty if it has none, or if the game has no way to show such a score."""
    if (seat := move["seat"]) is None:
        return ""
    if "mate" in move:
        return rules.show_mate(seat, move["mate"])
    has_no_bound = "score" in move and scales[seat] == {"even": 0}
    return rules.show_score(seat, move["score"]) if has_no_bound else ""


def reach(scale: ScaleEntry, scores: Iterable[float]) -> float:
    """The lead that reaches a chart's edge. A won position's huge score does not raise it."""
    if "win" in scale:
        return scale["win"] - scale["even"]
    leads = (score - scale["even"] for score in scores if abs(score) != _MATE)
    sizes = sorted(min(abs(lead), sys.float_info.max) for lead in leads if lead) or [1]
    return min(sizes[-1], 5 * sizes[(len(sizes) - 1) // 2])

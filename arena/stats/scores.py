"""Bots' scores, of any size, on a scale on which they can be drawn and compared."""

import math
import sys
from collections.abc import Iterable

from arena.model.record import MoveEntry, ScaleEntry

_MATE = 1e9
"""Stands for a forced win, which has no score."""


def score_in(move: MoveEntry) -> float | None:
    return math.copysign(_MATE, move["mate"]) if "mate" in move else move.get("score")


def reach(scale: ScaleEntry, scores: Iterable[float]) -> float:
    """The lead that reaches a chart's edge. A won position's huge score does not raise it."""
    if "win" in scale:
        return scale["win"] - scale["even"]
    leads = (score - scale["even"] for score in scores if abs(score) != _MATE)
    sizes = sorted(min(abs(lead), sys.float_info.max) for lead in leads if lead) or [1]
    return min(sizes[-1], 5 * sizes[(len(sizes) - 1) // 2])

"""Tells from who met whom whether results decided the pairings, and so which prior suits them.

Neither prior is safe for all games. The plain one claims too much after a Swiss event. The fit to
the field claims too much where a person paired like with like, as in a chain of versions.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from arena.stats import DEFAULT_PRIOR, Prior
from arena.stats.bradley_terry import ELO, Model, Vector
from arena.stats.one_thread import one_thread
from arena.stats.tally import Cluster


@one_thread()
def prior_for(clusters: Mapping[Cluster, int]) -> Prior:
    """`field` if the games look like those of a Swiss event, a knockout or a ladder."""
    if not clusters:
        return DEFAULT_PRIOR
    model = Model(clusters, advantage=True, anchors={})
    met = np.zeros_like(model.linked)
    met[model.a, model.b] = met[model.b, model.a] = True
    return "field" if _is_bracket(met) or _is_swiss_or_ladder(model, met) else DEFAULT_PRIOR


def _is_bracket(met: NDArray[np.bool_]) -> bool:
    """Whether the meetings form a knockout's tree. With four bots, that looks like a chain."""
    bots, opponents = len(met), met.sum(1)
    if bots < 5 or opponents.sum() != 2 * (bots - 1):
        return False
    rounds = (bots - 1).bit_length()
    return bool(max(rounds - 1, 3) <= opponents.max() <= rounds <= (opponents == 1).sum())


def _is_swiss_or_ladder(model: Model, met: NDArray[np.bool_]) -> bool:
    opponents = met.sum(1)
    if np.median(opponents) < 3 or (values := model.solve(DEFAULT_PRIOR)) is None:
        return False
    # In a round robin or a gauntlet, bots that did not meet each other met the same opponents.
    unmet = (model.linked & ~met).astype(np.float32)
    if np.array_equal(unmet @ unmet > 0, unmet > 0):
        return _like_met_like(model, values)  # on a long ladder, all may have met too
    if opponents.max() - opponents.min() <= 1:  # all played every round, but for a bye
        return True
    return _is_compact(met, model.linked) and _ends_met(met, values[:-1])


def _is_compact(met: NDArray[np.bool_], linked: NDArray[np.bool_]) -> bool:
    """Whether a few meetings lead from any bot to any other, as they do not in a long chain."""
    reached = step = (met | np.eye(len(met), dtype=bool)).astype(np.float32)
    for _ in range(len(met).bit_length()):
        if np.array_equal(reached := np.minimum(reached @ step, 1), linked):
            return True
    return False


def _like_met_like(model: Model, values: Vector) -> bool:
    """Whether opponents' ratings go together, as they never do in a round robin or a gauntlet."""
    met, counts = ELO * np.column_stack([values[model.a], values[model.b]]), model.count
    met -= counts @ met.mean(1) / counts.sum()
    return bool(counts @ met.prod(1) > 0.1 * counts @ (met**2).mean(1) + 1)


def _ends_met(met: NDArray[np.bool_], ratings: Vector) -> bool:
    """Whether the top third met the bottom third, as bots do before results have sorted them."""
    order, third = np.argsort(ratings.round(6), kind="stable"), len(ratings) // 3
    return bool(met[np.ix_(order[:third], order[::-1][:third])].any())

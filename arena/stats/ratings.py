"""Ratings and their intervals, from one fit over all games."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arena.errors import BadInput
from arena.stats import DEFAULT_PRIOR, Z95, Prior
from arena.stats.bradley_terry import ELO, Model
from arena.stats.field_prior import fit_to_field
from arena.stats.gaps import Gaps
from arena.stats.one_thread import one_thread
from arena.stats.tally import Cluster


class Estimate(NamedTuple):
    elo: float
    low: float
    high: float


@dataclass(frozen=True)
class Fit:
    ratings: dict[str, Estimate]
    gaps: Gaps
    advantage: Estimate | None
    groups: list[list[str]]
    """Bots that are linked by games or anchors. Ratings compare only within a group."""
    one_sided: bool
    """Whether some bots never took a point from the rest, so that no game bounds the gap."""
    needed_prior: bool
    """Whether a prior was used though none was asked for, since the fit was not finite."""


@one_thread()
def fit(
    clusters: Mapping[Cluster, int],
    prior: Prior = DEFAULT_PRIOR,
    advantage: bool = True,
    anchors: Mapping[str, float] | None = None,
) -> Fit:
    """A group of bots averages 0, unless it holds one of the `anchors`, whose Elo is fixed."""
    if not clusters:
        nobody = Gaps([], np.zeros(0), np.eye(0), np.eye(0, dtype=bool), np.eye(0, dtype=bool))
        return Fit({}, nobody, None, [], one_sided=False, needed_prior=False)
    model = Model(clusters, advantage, anchors or {})
    needed_prior = False
    if isinstance(prior, str) and len(model.names) > 2:  # two bots leave no choice of opponent
        values, covariance = fit_to_field(model)
    else:
        prior = DEFAULT_PRIOR if isinstance(prior, str) else prior
        found = model.solve(prior)
        if needed_prior := found is None:
            found = model.solve(prior := DEFAULT_PRIOR)
        if found is None:  # with a prior there is one maximum, but anchors may put it out of reach
            raise BadInput("these games cannot be fitted; are the anchors too far apart?")
        values, covariance = found, model.covariance(found, prior)
    errors = Z95 * np.sqrt(np.maximum(np.diag(covariance), 0))
    *ratings, first_move = (
        Estimate(float(ELO * value), float(ELO * (value - error)), float(ELO * (value + error)))
        for value, error in zip(values, errors, strict=True)
    )
    elo, groups = ELO * values[:-1], np.unique(model.comparable, axis=0)[::-1]
    return Fit(
        dict(zip(model.names, ratings, strict=True)),
        Gaps(model.names, elo, ELO**2 * covariance[:-1, :-1], model.comparable, model.reaches),
        first_move if advantage else None,
        [[model.names[index] for index in np.flatnonzero(row)] for row in groups],
        bool((model.comparable != model.reaches).any()),
        needed_prior,
    )

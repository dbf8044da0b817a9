"""The fit for bots that were paired by their results.

Lucky bots go on to meet each other, so the plain fit finds strong opponents where there was only
luck, and spreads the ratings too far. Here all bots are first drawn towards their average, as far
as the spread of the field calls for. Then each in turn is let go, and rated against the others.
Its own rating is not held back, so the interval of a bot that is far from the field holds too.

The constants were chosen with `benchmarks.ladder`.
"""

from typing import NamedTuple

import numpy as np

from arena.stats.bradley_terry import ELO, Model, Vector

_NARROW, _WIDE = 10 / ELO, 450 / ELO
"""The field's standard deviation is at least the first, and seldom far above the second."""
_LOOSE = 600 / ELO
"""How much further than the field's spread a bot may stray once it is let go."""
_FIRST_MOVE = (ELO / 300) ** 2
"""The precision of the prior on the first move's worth."""
_SETTLED = 0.01
"""A step of this many standard errors no longer matters."""
_LOGISTIC = 0.346
"""Doubt of variance v about log-odds flattens their logistic curve by sqrt(1 + this * v)."""


class _Drawn(NamedTuple):
    """The fit with every bot drawn towards the average of its group."""

    values: Vector
    inverse: Vector
    """Of the information, with the prior's."""
    spread: float
    """The field's standard deviation."""
    scatter: float
    """The variance of a pair's points, as a share of the model's."""
    flat: Vector
    """By row: how far the doubt about its gap flattens the logistic curve."""


def fit_to_field(model: Model) -> tuple[Vector, Vector]:
    """The model's values, and their covariance."""
    mean = np.pad(model.linked / model.linked.sum(1), (0, 1))  # gives each bot's group's average
    drawn = _draw_together(model, mean)
    values, information = _let_go(model, drawn, mean.diagonal()[:-1])
    own = np.append(1 / information / drawn.inverse.diagonal()[:-1], 1)
    covariance = drawn.scatter * drawn.inverse * np.sqrt(np.outer(own, own))
    # Letting go moves the average, which is then in doubt by about as much.
    moved = mean @ values
    return _anchored(model, values - moved, covariance + 0.7 * (mean > 0) * moved**2)


def _draw_together(model: Model, mean: Vector) -> _Drawn:
    """Newton's method, with the prior's spread estimated anew at each step by MacKay's rule."""
    a, b, count = model.a, model.b, model.count
    centring = np.diag(np.append(np.ones(model.size - 1), 0)) - mean
    values, doubt, spread = np.zeros(model.size), np.zeros(len(a)), 300 / ELO
    for _ in range(100):
        flat = 1 / np.sqrt(1 + _LOGISTIC * doubt[:, None])
        residual, variance = model.errors(model.log_odds(values) * flat)
        scatter = _scatter(model, residual, variance)
        pull = scatter / spread**2
        prior = pull * centring
        prior[-1, -1] = _FIRST_MOVE
        inverse = np.linalg.inv(model.information(count, variance * flat) + prior + mean) - mean
        slope = model.spread(count * residual.sum(1), count * (residual @ model.side))
        step = inverse @ (slope - prior @ values)
        values = values + step / max(1, np.abs(step).max() / 2)
        of_gaps = scatter * (inverse[a, a] + inverse[b, b] - 2 * inverse[a, b])
        # Only part of the way, or the doubt about a long run of wins would swing up and down.
        doubt += (of_gaps - doubt) / (1 + _LOGISTIC * np.maximum(of_gaps, doubt))
        measured = centring.trace() - pull * inverse[:-1, :-1].trace()  # ratings that games fix
        squares, before = values[:-1] @ values[:-1], spread
        root = measured + np.sqrt(measured**2 + 4 * squares / _WIDE**2)
        spread = np.sqrt(2 * squares / root + _NARROW**2)
        steady = abs(spread / before - 1) < 5 * _SETTLED
        if steady and (step**2 <= _SETTLED**2 * scatter * inverse.diagonal()).all():
            break
    return _Drawn(values, inverse, before, scatter, flat)


def _scatter(model: Model, residual: Vector, variance: Vector) -> float:
    """Draws vary less than the model assumes, and so do pairs whose opening decides both games.

    The second shows in the difference of a pair's games, which no rating can fit away.
    """
    total = model.count @ variance.sum(1)
    draws = model.count @ (model.points == 0.5).sum(1) / 4
    between_seats = model.count @ (residual[:, 0] - residual[:, 1]) ** 2
    few, many = 3 / 4, 40 / 4  # so many decisive games are added, lest luck narrow the intervals
    of_pairs = (2 * (total - draws) - between_seats + many) / (total + many)
    return float(max(min(1 - draws / (total + few), of_pairs), few / (total + few)))


def _let_go(model: Model, drawn: _Drawn, share: Vector) -> tuple[Vector, Vector]:
    """Each bot's value without its own pull, and the information about it.

    As a bot moves, the others follow by their regression on it. Its own games are reckoned
    exactly, and all else to the second order. `share` is each bot's in its group's average.
    """
    bots, flat, inverse = model.size - 1, drawn.flat, drawn.inverse
    odds, own = model.log_odds(drawn.values), inverse.diagonal()[:-1]
    # For each end of a row: the bot, and how fast the row's gap moves with it.
    ends = [(e, (inverse[model.a, e] - inverse[model.b, e]) / own[e]) for e in (model.a, model.b)]

    def of_own_games(moved: Vector) -> Vector:
        """The slope and the information."""
        sums = np.zeros((2, bots))
        for end, rate in ends:
            residual, variance = model.errors((odds + (rate * moved[end])[:, None]) * flat)
            sums[0] += np.bincount(end, model.count * rate * residual.sum(1), bots)
            sums[1] += np.bincount(end, model.count * rate**2 * (variance * flat).sum(1), bots)
        return sums

    moved, start = np.zeros(bots), drawn.values[:-1]
    pull = drawn.scatter / drawn.spread**2 / (1 - share)
    loose = pull / (1 + (_LOOSE / drawn.spread) ** 2)
    slope, information = of_own_games(moved)
    other_slope = (pull - loose) * start - slope
    other_information = np.maximum(1 / own - pull - information, 0) + loose
    for _ in range(100):
        slope, information = of_own_games(moved)
        information += other_information
        step = (slope + other_slope - other_information * moved) / information
        moved += np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-5:
            break
    return drawn.values + np.append(moved, 0), information


def _anchored(model: Model, values: Vector, covariance: Vector) -> tuple[Vector, Vector]:
    """Given that the anchors have their ratings, and that their groups may lie anywhere."""
    if not (at := np.flatnonzero(model.anchored)).size:
        return values, covariance
    anywhere = np.pad(model.linked & (model.linked @ model.anchored), (0, 1))
    covariance = covariance + 1e6 * anywhere
    follow = np.linalg.solve(covariance[np.ix_(at, at)], covariance[at]).T
    values = values + follow @ (model.start[at] - values[at])
    covariance -= follow @ covariance[at]
    values[at], covariance[at], covariance[:, at] = model.start[at], 0, 0
    return values, covariance

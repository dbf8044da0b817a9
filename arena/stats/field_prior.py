"""The fit for bots that were paired by their results.

Lucky bots go on to meet each other, so the plain fit finds strong opponents where there was only
luck, and spreads the ratings too far. Here all bots are first drawn towards their average, as far
as the spread of the field calls for. Then each in turn is let go, and rated against the others.
Its own rating is not held back, so the interval of a bot that is far from the field holds too.

A field may also be two distant classes, such as engines and random movers. Few games then join the
classes, and one bell-shaped prior misjudges their gap. So the fit is made again with a prior for
each class, and the intervals widen by how far that fit differs, and by how likely it is.

The constants were chosen with `benchmarks.ladder`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
_APART = 700 / ELO
"""The standard deviation of the prior on the gap between two classes."""
_ROUNDING = 1e-6
"""A smaller difference may vary with the machine, and so must decide nothing."""


class _Drawn(NamedTuple):
    """The fit with every bot drawn towards the average of its class."""

    values: Vector
    inverse: Vector
    """The inverse of the information matrix, which includes the prior's information."""
    spread: float
    """The standard deviation within a class."""
    scatter: float
    """The variance of a pair's points, as a share of the model's."""
    flat: Vector
    """For each row, how far the doubt about its gap flattens the logistic curve."""
    prior: Vector
    """The prior's precision, times `scatter`."""


def fit_to_field(model: Model) -> tuple[Vector, Vector]:
    """The model's values, and their covariance, which allows for a field of two classes."""
    mean = _averaging(model.linked)
    drawn = _draw_together(model, mean, mean)
    values, information = _let_go(model, drawn, mean)
    own = np.append(1 / information / drawn.inverse.diagonal()[:-1], 1)
    covariance = drawn.scatter * drawn.inverse * np.sqrt(np.outer(own, own))
    # Letting go moves the average, which is then in doubt by about as much.
    moved = mean @ values
    values, covariance = values - moved, covariance + 0.7 * (mean > 0) * moved**2
    covariance += _doubt_of_classes(model, drawn, mean, values)
    return _anchored(model, values, covariance)


def _averaging(together: NDArray[np.bool_]) -> Vector:
    """The matrix that gives, for each bot, the average of the bots that it is together with."""
    return np.pad(together / together.sum(1), (0, 1))


def _doubt_of_classes(model: Model, as_one: _Drawn, mean: Vector, values: Vector) -> Vector:
    """The squared error of `values` if the field is two classes, times the chance that it is."""
    if (upper := _upper_class(values[:-1])) is None:
        return np.zeros_like(mean)
    classmates = model.linked & (upper[:, None] == upper)
    if (classmates.sum(1) < 2).all():  # in groups of two bots, a class has no spread to fit
        return np.zeros_like(mean)
    of_class = _averaging(classmates)
    as_two = _draw_together(model, mean, of_class)
    one, two = (_evidence(model, each, mean, as_one.scatter) for each in (as_one, as_two))
    # Before the games, the upper class might have been any set of bots of this size.
    log_odds = two - one - math.log(math.comb(len(upper), int(upper.sum())))
    other, _ = _let_go(model, as_two, of_class)
    error = other - mean @ other - values
    return (1 + math.tanh(log_odds / 2)) / 2 * np.outer(error, error)


def _upper_class(ratings: Vector) -> NDArray[np.bool_] | None:
    """The bots above the cut that leaves the least variance within two classes of two or more."""
    ordered = np.sort(ratings)
    below = np.arange(1, len(ordered))
    above = below[::-1]
    explained = np.cumsum(ordered)[:-1] ** 2 / (below * above)
    explained[(np.diff(ordered) < _ROUNDING) | (below < 2) | (above < 2)] = 0
    if not explained.any():
        return None
    return np.asarray(ratings > ordered[np.argmax(explained > explained.max() * (1 - _ROUNDING))])


def _evidence(model: Model, drawn: _Drawn, mean: Vector, scatter: float) -> float:
    """The logarithm of the games' probability under that fit's prior, by Laplace's method."""
    games = model.log_likelihood(drawn.values, model.count) / scatter
    strayed = drawn.values @ drawn.prior @ drawn.values / drawn.scatter
    narrowed = sum(np.linalg.slogdet(each + mean)[1] for each in (drawn.prior, drawn.inverse))
    return float(games + (narrowed - strayed) / 2)


def _draw_together(model: Model, mean: Vector, of_class: Vector) -> _Drawn:
    """Newton's method, with the prior's spread estimated anew at each step by MacKay's rule.

    `mean` gives the average of each bot's group, and `of_class` that of its class.
    """
    a, b, count = model.a, model.b, model.count
    centring = np.diag(np.append(np.ones(model.size - 1), 0)) - of_class
    between = (of_class - mean) * 4 / (model.size - 1) / _APART**2
    values, doubt, spread = np.zeros(model.size), np.zeros(len(a)), 300 / ELO
    for _ in range(100):
        flat = 1 / np.sqrt(1 + _LOGISTIC * doubt[:, None])
        residual, variance = model.errors(model.log_odds(values) * flat)
        scatter = _scatter(model, residual, variance)
        pull = scatter / spread**2
        prior = pull * centring + scatter * between
        prior[-1, -1] = _FIRST_MOVE
        inverse = np.linalg.inv(model.information(count, variance * flat) + prior + mean) - mean
        slope = model.spread(count * residual.sum(1), count * (residual @ model.side))
        step = inverse @ (slope - prior @ values)
        values = values + step / max(1, np.abs(step).max() / 2)
        of_gaps = scatter * (inverse[a, a] + inverse[b, b] - 2 * inverse[a, b])
        # Only part of the way, or the doubt about a long run of wins would swing up and down.
        doubt += (of_gaps - doubt) / (1 + _LOGISTIC * np.maximum(of_gaps, doubt))
        measured = centring.trace() - pull * np.vdot(centring, inverse)  # how many the games fix
        squares, before = abs(values @ centring @ values), spread
        root = measured + np.sqrt(measured**2 + 4 * squares / _WIDE**2)
        spread = np.sqrt(2 * squares / root + _NARROW**2)
        steady = abs(spread / before - 1) < 5 * _SETTLED
        if steady and (step**2 <= _SETTLED**2 * scatter * inverse.diagonal()).all():
            break
    return _Drawn(values, inverse, before, scatter, flat, prior)


def _scatter(model: Model, residual: Vector, variance: Vector) -> float:
    """Draws vary less than the model assumes, and so do pairs whose opening decides both games.

    The second shows in the difference of a pair's games, which no rating can fit away.
    """
    total = model.count @ variance.sum(1)
    draws = model.count @ (model.points == 0.5).sum(1) / 4
    between_seats = model.count @ (residual[:, 0] - residual[:, 1]) ** 2
    few, many = 3 / 4, 40 / 4  # added decisive games keep luck from narrowing the intervals
    of_pairs = (2 * (total - draws) - between_seats + many) / (total + many)
    return float(max(min(1 - draws / (total + few), of_pairs), few / (total + few)))


def _let_go(model: Model, drawn: _Drawn, of_class: Vector) -> tuple[Vector, Vector]:
    """Each bot's value without its own pull, and the information about it.

    As a bot moves, the others follow by their regression on it. Its own games are reckoned
    exactly, and all else to the second order.
    """
    bots, flat, inverse = model.size - 1, drawn.flat, drawn.inverse
    odds, own = model.log_odds(drawn.values), inverse.diagonal()[:-1]
    # For each end of a row: the bot, and how fast the row's gap moves with it.
    ends = [(e, (inverse[model.a, e] - inverse[model.b, e]) / own[e]) for e in (model.a, model.b)]

    def of_own_games(moved: Vector) -> Vector:
        """The slope and the information that each bot's own games give."""
        sums = np.zeros((2, bots))
        for end, rate in ends:
            residual, variance = model.errors((odds + (rate * moved[end])[:, None]) * flat)
            sums[0] += np.bincount(end, model.count * rate * residual.sum(1), bots)
            sums[1] += np.bincount(end, model.count * rate**2 * (variance * flat).sum(1), bots)
        return sums

    moved, start = np.zeros(bots), (drawn.values - of_class @ drawn.values)[:-1]
    # How fast a bot leaves the average of its class, which follows it part of the way.
    leaving = 1 - (of_class * inverse).sum(1)[:-1] / own
    pull = drawn.scatter / drawn.spread**2 / np.maximum(1 - of_class.diagonal()[:-1], 0.5)
    loose = pull / (1 + (_LOOSE / drawn.spread) ** 2)
    slope, information = of_own_games(moved)
    other_slope = (pull - loose) * leaving * start - slope
    other_information = np.maximum(1 / own - pull * leaving**2 - information, 0)
    other_information += loose * leaving**2
    for _ in range(100):
        slope, information = of_own_games(moved)
        information += other_information
        step = (slope + other_slope - other_information * moved) / information
        moved += np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-5:
            break
    return drawn.values + np.append(moved, 0), information


def _anchored(model: Model, values: Vector, covariance: Vector) -> tuple[Vector, Vector]:
    """The values and their covariance, once each group is moved to fit its anchors' ratings."""
    if not (at := np.flatnonzero(model.anchored)).size:
        return values, covariance
    anywhere = np.pad(model.linked & (model.linked @ model.anchored), (0, 1))
    covariance = covariance + 1e6 * anywhere
    follow = np.linalg.solve(covariance[np.ix_(at, at)], covariance[at]).T
    values = values + follow @ (model.start[at] - values[at])
    covariance -= follow @ covariance[at]
    values[at], covariance[at], covariance[:, at] = model.start[at], 0, 0
    return values, covariance

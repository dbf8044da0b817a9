"""SPSA: each pair sets one bot a little to either side of its parameters, and they move towards
the side that won. docs/engines/tuning.md gives the formulas, and how the usual gains were chosen.

Stored tunings are rebuilt from their results, so neither the draws nor the gains may ever change.
"""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

_PATH_POINTS = 100
_EFFECT = 9.2
"""An idle parameter walks at random, so its test is Dickey and Fuller's for a drift or a pull
towards some value. This is that test's 5% point, as a chi-square."""
_NARROW = 1 / 50
"""A `c_end` below this share of its parameter's range is narrow. Fishtest's users set a 20th."""


class Tuned(NamedTuple):
    """One parameter to tune."""

    name: str
    start: float
    min: float
    max: float
    whole: bool
    c_end: float | None = None
    """The user's gains are `c_end` and `r_end`. If they are None, the usual gains are used and
    the result is averaged."""
    r_end: float | None = None
    least_c: float = 0

    def rounded(self, value: float) -> float:
        """Rounds to a whole number, or to about a 10,000th of the range or a 100th of `c_end`."""
        if self.whole:
            return round(value)
        span = min(self.max - self.min, 100 * (self.c_end or math.inf))
        digits = 4 - math.floor(math.log10(span))
        return min(max(round(float(value), digits), self.min), self.max) + 0.0

    def text(self, value: float) -> str:
        """The value as it is sent to a bot."""
        return (
            str(round(value)) if self.whole else np.format_float_positional(value + 0.0, trim="0")
        )


@dataclass(frozen=True)
class Parameter:
    name: str
    start: float
    min: float
    max: float
    value: float
    effect_seen: bool
    """Whether the games pushed or held it more than chance would."""
    path: Sequence[float]
    """Its `value` after each of the tuning's `path_pairs`."""


@dataclass(frozen=True)
class Tuning:
    """Where a tuning has got to. Attributes are named as in `arena tune --json`."""

    pairs: int
    total_pairs: int
    parameters: Sequence[Parameter]
    path_pairs: Sequence[int]
    step_too_small: Sequence[str] = ()
    """The parameters that have hardly moved, and whose pasted gains are too small for the range."""
    test: str = ""
    """The command that tests the values, if any has moved. It is private: not for pages."""

    @property
    def has_moved(self) -> bool:
        return any(
            each.value != each.start and each.name not in self.step_too_small
            for each in self.parameters
        )

    @property
    def params(self) -> Mapping[str, float]:
        return {each.name: each.value for each in self.parameters}

    def document(self) -> dict[str, Any]:
        return {"params": self.params, **asdict(self)}


def usual_gains(span: float, pairs: int) -> tuple[float, float]:
    """`c_end` and `r_end`. A longer run affords a narrower `c`, which a skew misleads less."""
    shortness = 2000 / max(pairs, 200)
    return span * 0.17 * shortness**0.2, 0.012 * shortness**0.35


class Tuner:
    """Pairs are numbered from 1, and their results may come in any order."""

    def __init__(self, tuned: Sequence[Tuned], pairs: int, seed: int) -> None:
        self.tuned = tuned
        self.pairs = 0
        self._total = pairs
        self._seed = seed
        gains = [
            (each.c_end, each.r_end) if each.c_end else usual_gains(each.max - each.min, pairs)
            for each in tuned
        ]
        self._c_end, self._r_end = np.array(gains, float).reshape(-1, 2).T
        self._is_usual = np.array([not each.c_end for each in tuned], bool)
        self._start, self._min, self._max, self._whole, self._least_c = (
            np.array([getattr(each, key) for each in tuned], float)
            for key in ("start", "min", "max", "whole", "least_c")
        )
        self._centre, self._mean = self._start.copy(), self._start.copy()
        self._effects = _Effects(len(tuned))
        self._path = {0: self._start}

    def sides(self, number: int) -> tuple[Vector, Vector]:
        """The values that play each other in that pair, if it begins now."""
        signs, draws = self._draws(number)
        c, centre = self._c(number), self._centre
        # Near a bound, a full step would be cut on one side, and push the centre onto the bound.
        room = np.minimum(centre - self._min, self._max - centre)
        narrowed = np.clip(room, np.maximum(c / 2, self._least_c), c)
        step = np.where(self._is_usual, narrowed, c) * signs
        plus, minus = (
            np.clip(np.where(self._whole, np.floor(side + draws), side), self._min, self._max)
            for side in (centre + step, centre - step)
        )
        return plus, minus

    def add(self, number: int, lead: int) -> None:
        """`lead` is the wins less the losses of the first of that pair's `sides`."""
        total, push = self._total, lead * self._draws(number)[0]
        a = self._r_end * self._c_end**2 * (1.1 * total / (0.1 * total + number)) ** 0.602
        self._effects.add((self._centre - self._start) / (self._max - self._min), push)
        self._centre = np.clip(self._centre + a / self._c(number) * push, self._min, self._max)
        self.pairs += 1
        self._mean += 2 / (self.pairs + 1) * (self._centre - self._mean)  # pair k has the weight k
        if not self.pairs % math.ceil(total / _PATH_POINTS):
            self._path[self.pairs] = self.values

    @property
    def values(self) -> Vector:
        return np.where(self._is_usual, self._mean, self._centre)

    def result(self) -> Tuning:
        path = self._path | {self.pairs: self.values}
        parameters = []
        for at, (each, seen) in enumerate(zip(self.tuned, self._effects.seen(), strict=True)):
            values = [each.rounded(point[at]) for point in path.values()]
            start, low, high = (round(x) if each.whole else x for x in each[1:4])
            parameters.append(Parameter(each.name, start, low, high, values[-1], seen, values))
        return Tuning(self.pairs, self._total, parameters, list(path), self._step_too_small())

    def _step_too_small(self) -> list[str]:
        """The parameters whose two sides are nearly alike, or that wins would hardly move."""
        narrow = _NARROW * (self._max - self._min)
        reach = 2 * self._total * self._r_end * self._c_end
        is_small = (self._c(self._total) < narrow) | (reach < np.maximum(narrow, self._whole / 2))
        stayed = np.abs(self.values - self._start) < self._c_end
        stuck = is_small & stayed & ~self._is_usual
        return [each.name for each, is_stuck in zip(self.tuned, stuck, strict=True) if is_stuck]

    def _c(self, number: int) -> Vector:
        c: Vector = np.maximum(self._c_end * (self._total / number) ** 0.101, self._least_c)
        return c

    def _draws(self, number: int) -> tuple[Vector, Vector]:
        """For each parameter a sign, and a fraction by which both sides round it."""
        source = hashlib.shake_128(f"tune {self._seed} {number}".encode())
        words = np.frombuffer(source.digest(4 * len(self.tuned)), "<u4")
        return (words & 1) * 2.0 - 1, (words >> 1) / 2**31


class _Effects:
    """For each parameter, a line through the pushes that it got, against where it was."""

    def __init__(self, size: int) -> None:
        self._count = 0
        self._sums = np.zeros((5, size))

    def add(self, place: Vector, push: Vector) -> None:
        self._count += 1
        self._sums += (place, place * place, push, push * place, push * push)

    def seen(self) -> list[bool]:
        x, xx, y, xy, yy = self._sums / max(self._count, 1)
        explained = y * y + (xy - x * y) ** 2 / np.maximum(xx - x * x, 1e-18)
        return [bool(each) for each in self._count * explained > _EFFECT * yy]

"""How much faster one version is than another, from their times for the same games."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np


@dataclass(frozen=True)
class Speed:
    """Attributes are named as in `arena match --expect-same --json`."""

    ratio: float
    """The base's time over the new bot's, so above 1 the new bot is the faster."""
    low: float
    """The low end of the 95% interval, whose high end is `high`."""
    high: float

    def shows_slowdown(self, percent: float) -> bool:
        """Whether the new bot takes over `percent` longer, wherever in the interval it lies."""
        return self.high * (1 + percent / 100) < 1

    def allows_slowdown(self, percent: float) -> bool:
        """Whether the new bot may take over `percent` longer, for all that the interval shows."""
        return self.low * (1 + percent / 100) < 1


def speed_of(times: Sequence[tuple[float, float]]) -> Speed | None:
    """`times` has the new bot's time and the base's for each game. None for fewer than two.

    A game counts once, however many moves it has: its moves share their processes and the state
    of the machine, so they do not err independently.
    """
    logs = [math.log(base / new) for new, base in times if new > 0 and base > 0]
    if len(logs) < 2:
        return None
    mean, error = fmean(logs), student_95(len(logs) - 1) * stdev(logs) / math.sqrt(len(logs))
    return Speed(*(float(f"{math.exp(each):.6g}") for each in (mean, mean - error, mean + error)))


def student_95(freedom: int) -> float:
    """Standard errors on each side of a 95% interval, by Student's t with that many degrees of
    freedom. The density of the angle whose tangent is t / sqrt(freedom) is a power of its cosine.
    """
    angles = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 2001)
    areas = np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * areas[-1], areas, angles[1:]))

"""The geometry of a chart. Places are percentages, so a chart fits any width at one text size."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Points = Sequence[tuple[float, float]]
_LABEL_GAP = 5.5


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    whole: bool = False
    """Whether only whole numbers make sense as ticks."""

    @classmethod
    def around(cls, values: Iterable[float], least: float = 1) -> "Scale":
        """A scale for the values that has a little room at both ends, and spans `least` or more."""
        found = list(values) or [0]
        low, high = min(found), max(found)
        room = max((high - low) * 0.06, (least - (high - low)) / 2)
        return cls(low - room, high + room)

    def at(self, value: float) -> float:
        """Values off the scale are put at its ends."""
        share = (value - self.low) / (self.high - self.low or 1)
        return round(100 * min(max(share, 0), 1), 2)

    def ticks(self, most: int = 6) -> list[float]:
        rough = max((self.high - self.low) / most, 1 if self.whole else 1e-9)
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * each for each in (1, 2, 5, 10) if unit * each >= rough)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [round(step * count, 9) for count in steps]


class Series(NamedTuple):
    style: str
    """A class of static/charts.css."""
    points: Points
    label: str = ""
    """A short text at the line's end."""
    key: str = ""
    """The line's name in the key under the chart."""
    href: str = ""
    area: bool = False


@dataclass(frozen=True)
class Plot:
    x: Scale
    y: Scale
    series: Sequence[Series]
    """The first is drawn on top."""

    def down(self, value: float) -> float:
        return round(100 - self.y.at(value), 2)

    def path(self, points: Points) -> str:
        """The last point is given twice, so that a series of one is a dot."""
        return " ".join(f"{self.x.at(x):g},{self.down(y):g}" for x, y in [*points, *points[-1:]])

    def labels(self) -> list[tuple[Series, float]]:
        """Each label with its height, which is as near its line's end as other labels allow."""
        named = sorted((s for s in self.series if s.label), key=lambda s: -s.points[-1][1])
        places = [self.down(each.points[-1][1]) for each in named]
        for index in range(1, len(places)):
            places[index] = max(places[index], places[index - 1] + _LABEL_GAP)
        room = [100 - _LABEL_GAP * below for below in reversed(range(len(places)))]
        return list(zip(named, map(min, places, room), strict=True))

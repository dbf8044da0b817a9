"""The numbers in `sample:search` that an event may set, and `arena tune` may tune."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from referee.client import Param


def _ranging(default: float, least: float, most: float) -> Any:
    return field(default=default, metadata={"min": least, "max": most})


@dataclass(frozen=True, slots=True)
class Weights:
    width: int = _ranging(4, 1, 10)
    """The moves tried with no depth left; each move of depth adds to it."""

    # The Quadrex games.
    stone: float = _ranging(0.3, 0, 2)
    """The cost of a corridor's layer, however wide it is."""
    detour: float = _ranging(0.3, 0, 1)
    """The worth of a cell on a longer path, where one on a shortest path has 1."""
    both: float = _ranging(2.0, 0, 8)
    """The weight of a cell's being in both corridors."""
    ladder: float = _ranging(0.6, 0, 3)
    """The cost of each stone that a side needs even with its ladders. Not with tiles."""

    # Quitapon, where a possible line with two of its tiles in place is worth 1.
    one: float = _ranging(0.1, 0, 1)
    """A possible line with one tile."""
    three: float = _ranging(3.0, 1, 8)
    four: float = _ranging(8.0, 0, 24)
    block: float = _ranging(3.0, 0, 12)
    """Each block that the opponent is forced to make."""

    @classmethod
    def declared(cls) -> list[Param]:
        return [
            Param(each.name, getattr(cls(), each.name), **each.metadata) for each in fields(cls)
        ]

    @classmethod
    def of(cls, params: Mapping[str, str]) -> Self:
        usual = cls()
        given = (each.name for each in fields(cls) if each.name in params)
        return cls(**{name: type(getattr(usual, name))(params[name]) for name in given})

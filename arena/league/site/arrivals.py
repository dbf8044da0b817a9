"""When each upload arrived, so that the league's own queue makes no entrant late."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from arena.league.register import time_of


class Arrival:
    """One upload. The time that it waits for the league does not count against the entrant."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._at = clock()
        self._waited: float | None = None
        """While the body is coming: how long the league took to begin reading it, in seconds."""

    @property
    def at(self) -> str:
        """When the upload would have been complete if the league had read it at once.

        For an upload that is not complete yet, this is the earliest possible such time.
        """
        waited = self._waited
        return time_of(self._at if waited is None else self._clock() - waited)

    @contextmanager
    def reading(self) -> Iterator[None]:
        self._waited = self._clock() - self._at
        try:
            yield
        finally:
            self._at = self._clock() - self._waited
            self._waited = None


class Arrivals:
    """The uploads that have begun, and are not yet stored or refused."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._open: set[Arrival] = set()

    @contextmanager
    def one(self) -> Iterator[Arrival]:
        self._open.add(arrival := Arrival(self._clock))
        try:
            yield arrival
        finally:
            self._open.remove(arrival)

    def are_settled(self, deadline: str) -> bool:
        """Whether the deadline has passed, and no open upload can meet it. Any thread may ask."""
        has_passed = deadline <= time_of(self._clock())
        return has_passed and all(deadline <= each.at for each in self._open.copy())

"""A format is a pure function from an event and its stored results to the jobs now due.

So resuming needs no other state. A new format is one module and one line here.
"""

from collections.abc import Container, Iterator
from typing import Protocol

from arena.event.model import Event
from arena.formats import gauntlet, round_robin
from arena.job import Job


class Format(Protocol):
    def size(self, event: Event) -> int:
        """The most games that the event can have."""

    def due(self, event: Event, played: Container[str]) -> Iterator[Job]:
        """The jobs to play now, in the order to start them. `played` holds game ids."""


FORMATS: dict[str, Format] = {"round-robin": round_robin, "gauntlet": gauntlet}

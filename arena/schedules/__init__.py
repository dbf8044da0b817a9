"""A format is a pure function from an event and its stored results to the jobs now due.

So resuming needs no other state. A new format is one module and one line here. The ladder alone
has no end, and so no list of jobs: it is asked for one at a time.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from arena.event.model import Event
from arena.model.job import Job
from arena.model.record import Results
from arena.schedules import gauntlet, knockout, round_robin, swiss
from arena.schedules.meetings import Draw, Round


class Format(Protocol):
    def size(self, event: Event) -> int:
        """The most games that the event can have."""

    def due(self, event: Event, played: Results) -> Iterator[Job]:
        """The jobs to play now, in the order to start them."""


class InRounds(Format, Protocol):
    """Results decide who meets whom, so the field is fixed once there are any."""

    def draw(self, event: Event) -> Draw: ...

    def rounds(self, draw: Draw, played: Results) -> list[Round]:
        """As far as the results settle them."""

    def outstanding(self, draw: Draw, played: Results) -> tuple[int | None, list[str]]:
        """How many games are to come, if that is known, and which bots may play in them."""

    def placings(self, draw: Draw, rounds: Sequence[Round]) -> list[dict[str, Any]]:
        """Best first."""


IN_ROUNDS: dict[str, InRounds] = {"swiss": swiss, "knockout": knockout}
FORMATS: dict[str, Format] = {"round-robin": round_robin, "gauntlet": gauntlet, **IN_ROUNDS}
NAMES = (*FORMATS, "ladder")

"""Every two bots play `pairs` pairs.

Everyone plays pair 1 before anyone plays pair 2, and within that, everyone plays once before
anyone plays twice. So an event that stops early is still balanced.
"""

from collections.abc import Container, Iterator, Sequence

from arena.event.model import Event
from arena.model.job import Job, jobs_of


def size(event: Event) -> int:
    return len(event.entrants) * (len(event.entrants) - 1) * event.pairs


def due(event: Event, played: Container[str]) -> Iterator[Job]:
    return jobs_of(event.seed, list(_circle(event.names)), event.pairs, played)


def _circle(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The circle method: one seat stays and the rest turn round it. None is the bye."""
    seats: list[str | None] = [*names, None] if len(names) % 2 else [*names]
    for _ in range(len(seats) - 1):
        for index in range(len(seats) // 2):
            if (one := seats[index]) and (other := seats[-1 - index]):
                yield one, other
        seats.insert(1, seats.pop())

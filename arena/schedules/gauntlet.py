"""Each challenger plays `pairs` pairs against each bot of the pool, and nobody else meets."""

from collections.abc import Container, Iterator

from arena.event.model import Event
from arena.model.job import Job, jobs_of


def size(event: Event) -> int:
    return 2 * len(_pairings(event)) * event.pairs


def due(event: Event, played: Container[str]) -> Iterator[Job]:
    return jobs_of(event.seed, _pairings(event), event.pairs, played)


def _pairings(event: Event) -> list[tuple[str, str]]:
    """The challengers take turns, each starting at another bot of the pool."""
    challengers = [entrant.name for entrant in event.entrants if entrant.challenger]
    pool = [entrant.name for entrant in event.entrants if not entrant.challenger]
    return [
        (challenger, pool[(turn + offset) % len(pool)])
        for turn in range(len(pool))
        for offset, challenger in enumerate(challengers)
    ]

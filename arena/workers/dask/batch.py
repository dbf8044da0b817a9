"""What goes out to a Dask worker, and what comes back."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena.config.event import Entrant
from arena.model.facts import Identity
from arena.workers.messages import Order, Report, Setup

SECONDS = 2.0
"""What a batch should take: long beside Dask's cost for a task, and little to lose."""
LEASE = 9.0
"""Seconds of silence after which a worker drops a run's games, and the run gives up on it."""


@dataclass(frozen=True)
class Batch:
    slot: str
    """Tells apart all slots of all runs."""
    setup: Setup
    folder: Path
    """The event file's."""
    bots: list[tuple[Entrant, Identity]]
    orders: list[Order]


@dataclass(frozen=True)
class Done:
    reports: list[Report]
    """For the first orders. The rest were not tried."""
    seconds: float
    """Spent on games."""


@dataclass(frozen=True)
class Prepare:
    """Comes before a worker's first batch."""

    to_build: list[Entrant]
    at_once: int
    """The games at once for which to measure its speed; 0 for no measurement."""
    needs_speed: bool
    """Otherwise the speed serves only for a warning, and a worker may play without one."""


@dataclass(frozen=True)
class Lacking:
    versions: list[str]
    """Of the sources that it must be sent before it can prepare."""


@dataclass(frozen=True)
class Ready:
    speed: float | None


Reply = Done | Lacking | Ready | str | None
"""A text says why the worker is unfit. None is for work that was lost."""


class Unfit(Exception):
    """Why a worker must not play this event."""


@cache
def release() -> str:
    """The same for the same code, whatever its version number says."""
    root, digest = Path(__file__).parents[3], hashlib.sha256()
    for pattern in ("arena/**/*.py", "referee/**/*.py", "sample_bots/*.py"):
        for path in sorted(root.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()

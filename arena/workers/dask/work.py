"""What goes out to a Dask worker, and what comes back."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from arena.builds import champion
from arena.config.event import Entrant
from arena.model.facts import Identity
from arena.workers.messages import Batch, Progress, Report, Setup

LEASE = 9.0
"""Seconds of silence after which a worker drops a run's games, and the run gives up on it."""


class Delivery(NamedTuple):
    """A batch, with all that a Dask worker needs to start the worker process that plays it."""

    slot: str
    """The slot's key."""
    setup: Setup
    folder: Path
    """The folder of the event file."""
    bots: list[tuple[Entrant, Identity]]
    batch: Batch


class Prepare(NamedTuple):
    """Asks a Dask worker to build the bots and measure its speed, before its first batch."""

    key: str
    """By this the work can be dropped, as a slot can."""
    to_build: list[Entrant]
    at_once: int
    """The number of games at once for which to measure the speed, or 0 for no measurement."""
    needs_speed: bool
    """If false, the speed serves only for a warning, and a worker may play without one."""


class Lacking(NamedTuple):
    versions: list[str]
    """The sources and commits that the worker must be sent before it can prepare."""


class OtherRelease(str):
    """Why a worker can play no event of this coordinator's, whatever its bots are."""


class Ready(NamedTuple):
    speed: float | None


Reply = list[Report] | Progress | Lacking | Ready | str | None
"""A string says why the worker is unfit, and None means that the work was lost. Progress is no
reply by itself, but may come before one."""


@cache
def release() -> str:
    """A hash of the installed code, since one version number can cover different code."""
    root, digest = Path(__file__).parents[3], hashlib.sha256()
    for pattern in ("arena/**/*.py", "referee/**/*.py", "sample_bots/*.py"):
        for path in sorted(root.glob(pattern)):
            digest.update(path.read_bytes())
    digest.update("".join(champion.source_files().values()).encode())
    return digest.hexdigest()

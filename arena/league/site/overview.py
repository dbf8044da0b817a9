"""The parts of the organiser's page that are too slow to work out for each request."""

import time
from typing import NamedTuple

from arena.league.register import Register
from arena.league.settings import Settings
from arena.league.sources import Shared, playing_sources, shared_files
from arena.league.status import Activity, Disk, activity_of, disk_of, house_troubles

_REST = 50
"""The figures are kept for this many times as long as they took to work out."""


class Figures(NamedTuple):
    activity: Activity
    disk: Disk
    shared: list[Shared]
    house_troubles: list[str]


class Overview:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._figures: Figures | None = None
        self._stale_at = 0.0

    def figures(self, register: Register) -> Figures:
        started, settings = time.monotonic(), self._settings
        if self._figures is None or started > self._stale_at:
            self._stale_at = started + 60  # meanwhile, other requests get the earlier figures
            shared = shared_files(playing_sources(settings, register))
            troubles = list(house_troubles(settings))
            self._figures = Figures(activity_of(settings), disk_of(settings), shared, troubles)
            self._stale_at = started + _REST * (time.monotonic() - started)
        return self._figures

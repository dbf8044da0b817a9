"""A league's folder. It is also the ladder's folder of results, so every reader of those works."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena import log
from arena.service.folder import ServiceFolder
from arena.storage.folder import FINAL, earlier_seasons
from arena.storage.store import has_event

TASKS_LOCK = "tasks.lock"


class LeagueFolder(ServiceFolder):
    noun = "league"

    @classmethod
    def of_ladder(cls, results: Path) -> "LeagueFolder | None":
        """None if these results are not a league's ladder."""
        folder = cls(results.absolute())
        return folder if all(map(os.path.isfile, (folder.settings, folder.register))) else None

    @classmethod
    def around(cls, results: Path) -> "tuple[LeagueFolder, Path] | None":
        """The league whose ladder or final this is, in any season, and its own path for it."""
        if league := cls.of_ladder(results):
            return league, league.path
        real = Path(os.path.realpath(results))
        for league in filter(None, map(cls.of_ladder, real.parents[:3])):
            ladders = (league.path, *earlier_seasons(league.path))
            if (real.parent if real.name == FINAL else real) in ladders:
                return league, real
        return None

    @property
    def uploads(self) -> Path:
        return self.path / "uploads"

    @property
    def final(self) -> Path:
        return self.path / FINAL

    @property
    def season(self) -> int:
        """The number of the present season."""
        return 1 + max((int(each.name) for each in earlier_seasons(self.path)), default=0)

    def events(self) -> list[Path]:
        """The folder of every ladder and final that has begun, oldest first."""
        ladders = [*earlier_seasons(self.path), self.path]
        return [each for ladder in ladders for each in (ladder, ladder / FINAL) if has_event(each)]

    def practice(self, number: int) -> Path:
        return self.path / "practice" / str(number)

    @contextmanager
    def kept_from_tasks(self) -> Iterator[None]:
        """A backup and a task wait for each other, since a task changes several files at once."""
        with open(self.path / TASKS_LOCK, "w") as lock:
            with log.announced("Waiting for a backup, a new season or an erasure to finish"):
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield

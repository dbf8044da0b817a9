"""A league's folder. It is also the ladder's folder of results, so every reader of those works."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from arena import log
from arena.errors import BadInput, CannotRun
from arena.storage.folder import FINAL, earlier_seasons, is_locked, wait_for_lock
from arena.storage.store import has_event

SETTINGS = "league.toml"
REGISTER = "league.sqlite"
LOCK = "league.lock"
TASKS_LOCK = "tasks.lock"


class BeingServed(CannotRun):
    """Another process holds the league."""


@dataclass(frozen=True)
class LeagueFolder:
    path: Path

    @classmethod
    def at(cls, path: Path) -> "LeagueFolder":
        """Raises BadInput."""
        path = path.parent if path.name == SETTINGS else path
        for name in (SETTINGS, REGISTER):
            if not (path / name).is_file():
                raise BadInput(f"{path} holds no {name}; `arena league init` makes a league")
        return cls(path.absolute())

    @classmethod
    def of_ladder(cls, results: Path) -> "LeagueFolder | None":
        """None if these results are not a league's ladder."""
        is_league = all(os.path.isfile(results / name) for name in (SETTINGS, REGISTER))
        return cls(results.absolute()) if is_league else None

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
    def settings(self) -> Path:
        return self.path / SETTINGS

    @property
    def register(self) -> Path:
        return self.path / REGISTER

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

    def log(self, event: str, **fields: object) -> None:
        """Adds an event to the league's log, from whichever process. Never give it a token."""
        with log.kept_in(log.LogFile(self.path)):
            log.info(event, None, **fields)

    def practice(self, number: int) -> Path:
        return self.path / "practice" / str(number)

    @contextmanager
    def kept_from_tasks(self) -> Iterator[None]:
        """A backup and a task wait for each other, since a task changes several files at once."""
        with open(self.path / TASKS_LOCK, "w") as lock:
            with log.announced("Waiting for a backup, a new season or an erasure to finish"):
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def served(self) -> Iterator[None]:
        """The ladder's own lock will not do, since the ladder ends at the deadline."""
        with open(self.path / LOCK, "w") as lock:
            if not wait_for_lock(lock.fileno()):
                raise BeingServed(f"the league in {self.path} is being served already")
            yield

    def is_served(self) -> bool:
        return (self.path / LOCK).exists() and is_locked(self.path / LOCK)

"""A league's folder. It is also the ladder's folder of results, so every reader of those works."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from arena import log
from arena.errors import BadInput, CannotRun
from arena.storage.folder import FINAL, earlier_seasons
from arena.storage.store import has_event

SETTINGS = "league.toml"
REGISTER = "league.sqlite"
LOCK = "league.lock"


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
        """The league whose ladder or final this is, with its own path for these results."""
        if league := cls.of_ladder(results):
            return league, league.path
        real = Path(os.path.realpath(results))
        league = cls.of_ladder(real.parent)
        return (league, league.final) if league and league.final == real else None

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
        return len(earlier_seasons(self.path)) + 1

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
    def served(self) -> Iterator[None]:
        """The ladder's own lock will not do, since the ladder ends at the deadline."""
        with open(self.path / LOCK, "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CannotRun(f"the league in {self.path} is being served already") from None
            yield

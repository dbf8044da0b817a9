"""The folder of a league or a queue, which holds its settings and its register."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from arena import log
from arena.errors import BadInput, CannotRun
from arena.storage.folder import is_locked, wait_for_lock


class BeingServed(CannotRun):
    """Another process holds the folder."""


@dataclass(frozen=True)
class ServiceFolder:
    path: Path
    noun: ClassVar[str]
    """`league` or `queue`. The command and the folder's files are named after it."""

    @classmethod
    def at(cls, path: Path) -> Self:
        """Raises BadInput."""
        folder = cls(path.parent if path.name == cls(path).settings.name else path)
        for file in (folder.settings, folder.register):
            if not file.is_file():
                advice = f"`arena {cls.noun} init` makes a {cls.noun}"
                raise BadInput(f"{folder.path} holds no {file.name}; {advice}")
        return cls(folder.path.absolute())

    @classmethod
    def made_at(cls, path: Path) -> Self:
        """Makes the folder, for its owner's eyes only. Raises BadInput if it holds anything."""
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise BadInput(f"{path} is there already; name a new or an empty folder")
        path.mkdir(parents=True, exist_ok=True)
        path.chmod(0o700)
        return cls(path.absolute())

    @property
    def settings(self) -> Path:
        return self.path / f"{self.noun}.toml"

    @property
    def register(self) -> Path:
        return self.path / f"{self.noun}.sqlite"

    @property
    def lock(self) -> Path:
        return self.path / f"{self.noun}.lock"

    def log(self, event: str, **fields: object) -> None:
        """Adds an event to the folder's log, from whichever process. Never give it a token."""
        with log.kept_in(log.LogFile(self.path)):
            log.info(event, None, **fields)

    @contextmanager
    def served(self) -> Iterator[None]:
        """Raises BeingServed."""
        with open(self.lock, "w") as lock:
            if not wait_for_lock(lock.fileno()):
                raise BeingServed(f"the {self.noun} in {self.path} is being served already")
            yield

    def is_served(self) -> bool:
        return self.lock.exists() and is_locked(self.lock)

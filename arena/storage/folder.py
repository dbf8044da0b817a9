"""The folder of results: which files are the arena's, and a run's hold on it."""

import fcntl
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.errors import BadInput, CannotRun
from arena.model.record import GAME_COPY, Result
from arena.storage import live
from arena.storage import store as stores
from arena.storage.bot_logs import log_path

GAMES = "games.jsonl"
STANDINGS = "standings.json"
FINAL = "final"
"""Within a league's folder, the results of its final."""
SEASONS = "seasons"
"""Within a league's folder, the results of its earlier seasons, each under its number."""
_WRITTEN = (GAMES, STANDINGS, GAME_COPY, live.NAME)
OWN_NAMES = {
    *(stores.NAME + ending for ending in ("", "-wal", "-shm", "-journal")),
    *_WRITTEN,
    *(f".{name}.new" for name in _WRITTEN),
    "logs",
}
"""All that the arena writes at the top of the folder."""


class InUse(CannotRun):
    """Another process holds the folder."""


class HeldFolder:
    def __init__(self, path: Path, descriptor: int) -> None:
        self.path = path.resolve()
        self._descriptor = descriptor

    def is_at(self, path: Path) -> bool:
        try:
            return os.path.samestat(os.fstat(self._descriptor), path.stat())
        except OSError:
            return False

    def present_path(self) -> Path | None:
        """Where it is now. None if it was deleted, or if the system cannot say."""
        path = Path(os.path.realpath(f"/proc/self/fd/{self._descriptor}"))
        return path if self.is_at(path) else None


@contextmanager
def locked(folder: Path) -> Iterator[HeldFolder]:
    """Makes the folder and holds it. A new folder that stays empty is taken away again."""
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise BadInput(f"{folder} is a file; --out needs a folder")
    new = not os.path.exists(folder)
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not wait_for_lock(descriptor):
            new = False
            raise InUse(f"another run is using {folder}")
        if not os.access(folder, os.W_OK):
            raise CannotRun(f"cannot write to {folder}: it is read-only")
        if not (folder / stores.NAME).exists() and (folder / GAMES).exists():
            raise BadInput(f"{folder} has a {GAMES} but no {stores.NAME}; choose another --out")
        yield HeldFolder(folder, descriptor)
    finally:
        if new:
            with suppress(OSError):
                folder.rmdir()
        os.close(descriptor)


@contextmanager
def writing_beside_a_run(folder: Path) -> Iterator[stores.Store]:
    """The store, for a process that only leaves word for whoever holds the folder."""
    if stores.needs_migration(folder):
        if is_locked(folder):
            raise CannotRun(f"an earlier release of Quarena is running in {folder}; stop it first")
        with locked(folder), stores.writing(folder):
            pass
    with stores.writing(folder) as store:
        yield store


def is_locked(folder: Path) -> bool:
    """Whether a run holds it now."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        return not _try_lock(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def wait_for_lock(descriptor: int) -> bool:
    """Says whether it got the lock. It waits only briefly, as `is_locked` holds it for a moment."""
    for _ in range(50):
        if _try_lock(descriptor, fcntl.LOCK_EX):
            return True
        time.sleep(0.01)
    return False


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def earlier_seasons(folder: Path) -> list[Path]:
    """The folders of a league's earlier seasons, oldest first."""
    found = (path for path in folder.glob(f"{SEASONS}/[1-9]*") if path.name.isdecimal())
    return sorted(found, key=lambda path: int(path.name))


def set_aside(folder: Path, games: Iterable[Result], history: int) -> None:
    """Clears the way for these games to be played again, under the same ids."""
    for name in (GAMES, STANDINGS):  # after a kill, they would show games that no longer count
        (folder / name).unlink(missing_ok=True)
    for game in games:
        for bot in (game.first, game.second):
            if (log := log_path(folder, bot, game.id)).exists():
                os.renames(log, folder / f"logs/history/{history}" / log.parent.name / log.name)

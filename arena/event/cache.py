"""The cache of builds: a folder for each version and recipe, which is made once."""

import fcntl
import hashlib
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from arena.waiting import Check, Note, announced


def cache_folder() -> Path:
    if chosen := os.environ.get("ARENA_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "quarena").absolute()


def sources_folder() -> Path:
    return Path(os.path.realpath(cache_folder() / "sources"))


def place_of(home: Path, version: str, recipe: object) -> Path:
    return home / f"{version}-{hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:8]}"


def make_once(
    folder: Path,
    make: Callable[[], None],
    what: str,
    note: Note,
    check: Check,
    home_mode: int = 0o777,
) -> None:
    """Builds in the final place, since builds record their paths. A marker says it is whole."""
    make_home(folder.parent, home_mode)
    done = folder.with_suffix(".done")
    waiting = f"Waiting for another build of {what}, in {folder}"
    with _locked(folder.with_suffix(".lock"), waiting, note, check):
        if not (done.exists() and folder.exists()):
            done.unlink(missing_ok=True)
            remove(folder)
            folder.mkdir()
            make()
            done.touch()


def remove(folder: Path) -> None:
    """A build may leave folders that are read-only, or too deep for shutil."""
    if folder.exists():
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, folder], capture_output=True, check=False)


@contextmanager
def _locked(path: Path, waiting: str, note: Note, check: Check) -> Iterator[None]:
    with open(path, "w") as lock:
        with announced(waiting, note):
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    check()
                    time.sleep(0.1)
        yield


def make_home(home: Path, mode: int) -> None:
    """Its error stays an OSError, since a CannotRun from a build is taken for the bot's failure."""
    try:
        home.mkdir(mode, parents=True, exist_ok=True)
        TemporaryFile(dir=home).close()
    except OSError as error:
        words = f"cannot keep builds in {home}: {error.strerror}"
        raise OSError(f"{words}; set ARENA_CACHE to another folder") from None

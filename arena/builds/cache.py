"""The cache of builds: a folder for each version and recipe, which is built once and then sealed.

A seal is a file beside the folder. It records what went into the build and the state of every file
that came out, so a build that is unfinished, out of date or altered is never used.
"""

import fcntl
import hashlib
import json
import os
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from arena import log
from arena.builds.hashes import hash_of
from arena.waiting import Check


class Seal(NamedTuple):
    inputs: Mapping[str, str]
    """A hash of each variable and tool that the build had."""
    variables: Sequence[str]
    """The names of the variables that are known to bear on this build."""
    files: str
    """A hash of the names, sizes and dates of the files in its folder."""


def cache_folder() -> Path:
    if chosen := os.environ.get("ARENA_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "quarena").absolute()


def sources_folder() -> Path:
    return Path(os.path.realpath(cache_folder() / "sources"))


def make_sources_folder() -> Path:
    """Raises OSError, since a CannotRun from a build is taken for the bot's failure."""
    home = sources_folder()
    try:
        home.mkdir(0o700, parents=True, exist_ok=True)  # a build may leave a set-user-id program
        TemporaryFile(dir=home).close()
    except OSError as error:
        raise cache_error(error.strerror) from None
    return home


def cache_error(why: str | None) -> OSError:
    advice = "mend that, or set ARENA_CACHE to another folder"
    return OSError(f"cannot keep builds in {sources_folder()}: {why}; {advice}")


def place_of(version: str, recipe: object) -> Path:
    return make_sources_folder() / f"{version}-{hash_of(recipe)[:12]}"


def seal_path(folder: Path) -> Path:
    return folder.with_suffix(".seal")


def write_seal(folder: Path, inputs: Mapping[str, str], variables: Sequence[str]) -> Seal:
    seal = Seal(inputs, variables, _state_of(folder))
    seal_path(folder).write_text(json.dumps(seal))
    return seal


def intact_seal(folder: Path) -> Seal | None:
    """None if the folder holds no finished build, or has changed since it was sealed."""
    with suppress(OSError, ValueError, TypeError):
        seal = Seal(*json.loads(seal_path(folder).read_bytes()))
        if folder.is_dir() and seal.files == _state_of(folder):
            return seal
    return None


def _state_of(folder: Path) -> str:
    digest, places = hashlib.sha256(), [str(folder)]
    while places:  # a build may leave folders that are too deep for os.walk, or unreadable
        with suppress(OSError), os.scandir(places.pop()) as entries:
            for entry in sorted(entries, key=lambda each: each.name):
                if not entry.is_dir(follow_symlinks=False):
                    status = entry.stat(follow_symlinks=False)
                    digest.update(ascii((entry.path, status.st_size, status.st_ctime_ns)).encode())
                elif entry.name not in ("__pycache__", ".git"):  # which mere reading can change
                    places.append(entry.path)
    return digest.hexdigest()


def remove(folder: Path) -> None:
    """A build may leave folders that are read-only, or too deep for shutil."""
    if folder.exists():
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, folder], capture_output=True, check=False)


def owned_by(prefix: str) -> list[Path]:
    """The builds whose names begin so, finished or not."""
    return sorted({path.with_suffix("") for path in sources_folder().glob(f"{prefix}*")})


def remove_build(folder: Path) -> None:
    """With its seal and its log. A build that is being made just now is left alone."""
    with open(path := folder.with_suffix(".lock"), "w") as lock:
        if try_to_lock(lock.fileno()):
            seal_path(folder).unlink(missing_ok=True)
            remove(folder)
            folder.with_suffix(".log").unlink(missing_ok=True)
            path.unlink()


@contextmanager
def locked(folder: Path, name: str, check: Check) -> Iterator[None]:
    """Keeps other runs from building in the folder. Raises OSError if the cache was emptied."""
    with open(path := folder.with_suffix(".lock"), "w") as lock:
        with log.announced(f"Waiting for another build of {name}, in {folder}"):
            while not try_to_lock(lock.fileno()):
                check()
                time.sleep(0.1)
        yield
        if not (path.exists() and os.path.samestat(path.stat(), os.fstat(lock.fileno()))):
            raise OSError(f"the cache in {folder.parent} was emptied during the build of {name}")


def try_to_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

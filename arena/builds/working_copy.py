"""A bot's own copy of its build, in which it may write without changing the cached one."""

import fcntl
import os
import secrets
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from arena.builds.cache import cache_error, remove, try_to_lock
from arena.config.event import WorkingCopy
from arena.waiting import Check

_PREFIX = "running-"


def working_copy(build: Path, check: Check) -> WorkingCopy:
    """Raises OSError."""
    _delete_abandoned(build.parent)
    folder = build.with_name(_PREFIX + secrets.token_hex(6))
    # It gets its name only once it is locked, or another run could take it for abandoned.
    lock = os.open(draft := folder.with_suffix(".new"), os.O_CREAT | os.O_WRONLY, 0o600)
    try_to_lock(lock)
    # The copy may still refer to the cached folder by its path, so that must not be built again.
    use = os.open(_users_path(build), os.O_CREAT | os.O_RDONLY, 0o600)
    fcntl.flock(use, fcntl.LOCK_SH)
    copy = WorkingCopy(folder, partial(_delete, folder, lock, use))
    draft.rename(copy.lock_path)

    def copy_file(source: str, target: str) -> None:
        check()
        if os.path.isfile(source):  # a build may leave a socket or a pipe
            shutil.copy2(source, target)

    try:
        shutil.copytree(build, folder, symlinks=True, copy_function=copy_file)
    except shutil.Error as error:
        raise cache_error(error.args[0][0][2]) from None
    return copy


def is_in_use(build: Path) -> bool:
    """Whether any run has a copy of it. The caller holds the build's lock."""
    with open(_users_path(build), "a") as users:
        return not try_to_lock(users.fileno())


def _users_path(build: Path) -> Path:
    return build.with_suffix(".users")


def _delete_abandoned(home: Path) -> None:
    """A run that was killed leaves its copies behind, unlocked."""
    for path in home.glob(f"{_PREFIX}*.lock"):
        with suppress(FileNotFoundError), open(path) as lock:
            if try_to_lock(lock.fileno()):
                remove(path.with_suffix(""))
                path.unlink()


def _delete(folder: Path, lock: int, use: int) -> None:
    remove(folder)
    folder.with_suffix(".lock").unlink(missing_ok=True)
    os.close(lock)
    os.close(use)

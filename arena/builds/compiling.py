"""Runs a build's command within its limits, and tells its own failure from the machine's."""

import errno
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

from arena.builds.cache import cache_error, remove
from arena.waiting import Check
from referee.bots.launch import Program
from referee.processes import sandbox
from referee.processes.process import Command, Limits
from referee.processes.task import Finished, Show, run_task

MAX_BUILD_MIB = 4096
MAX_BUILD_PROCESSES = 256
_MEASURE_EVERY = 1.0
_AMPLE_MIB = 512
_NO_ROOM = [os.strerror(code).lower().encode() for code in (errno.ENOSPC, errno.EDQUOT)]


def run_build(program: Program, late: Callable[[], str], show: Show) -> Finished:
    """It has succeeded if its status is 0. Raises OSError if the machine failed it."""
    folder, walls = Path(program.cwd), program.sandbox
    scratch = folder.with_suffix(".tmp")  # compilers need more room than a sandbox's own
    measure_at, passed = time.monotonic() + _MEASURE_EVERY, ""

    def too_large() -> str:
        words = f"wrote over {MAX_BUILD_MIB:,} MiB, which is the limit"
        return words if walls and _mib_in(folder, scratch) > MAX_BUILD_MIB else ""

    def go_on() -> bool:
        nonlocal measure_at, passed
        passed = late()
        if not passed and time.monotonic() > measure_at:
            passed, measure_at = too_large(), time.monotonic() + _MEASURE_EVERY
        return not passed

    try:
        if walls:
            scratch.mkdir(exist_ok=True)
            walls = replace(walls, writable=(str(folder), str(scratch)))
            env = {"HOME": str(scratch), "TMPDIR": str(scratch)}
            env = {k: env.get(k, v) if v == sandbox.SCRATCH else v for k, v in program.env.items()}
            program = replace(program, sandbox=walls, env=env)
        finished = _run(program, go_on, show)
        if passed := passed or too_large():
            return finished._replace(status=None, words=passed)
        _check_machine(program, finished)
        return finished
    finally:
        remove(scratch)


def time_limit(seconds: float, key: str, check: Check) -> Callable[[], str]:
    """What it gives returns nothing until the time is up, and then the words for that."""
    deadline = time.monotonic() + seconds

    def late() -> str:
        check()
        return f"took over {seconds:g} seconds ({key})" if time.monotonic() > deadline else ""

    return late


def _run(program: Program, go_on: Callable[[], bool], show: Show) -> Finished:
    walls = program.sandbox
    limits = Limits(program.memory_mb, program.max_processes, sandbox.WRAPPERS if walls else 0)
    command: Command = program.command
    if walls:
        command = walls.wrap(program.command, program.cwd, None, tasks=limits.tasks)
    return run_task(command, program.cwd, program.env, go_on, limits, show, program.shorten_paths)


def _check_machine(program: Program, finished: Finished) -> None:
    """A build's own words prove nothing, so each claim is tried. Nothing has been deleted yet."""
    if not finished.accounted_for:
        raise OSError("the arena's process that looks after a build was ended")
    output, has_failed = finished.output.lower(), finished.status != 0
    # A compiler deletes the file that it could not finish, which leaves some room again.
    ran_out = has_failed and any(words in output for words in _NO_ROOM)
    if not _has_room(Path(program.cwd).parent, _AMPLE_MIB if ran_out else 1):
        raise cache_error("its disk is full")
    if has_failed and program.sandbox and output.startswith(b"bwrap: "):
        trial = _run(replace(program, command=("true",)), lambda: True, lambda _: None)
        if trial.status != 0:
            raise OSError(f"a build's sandbox could not be made: {os.fsdecode(trial.output[:300])}")


def _has_room(folder: Path, mib: int) -> bool:
    if shutil.disk_usage(folder).free < mib << 20:
        return False
    try:
        with TemporaryFile(dir=folder) as file:  # a quota shows only in a write
            if sys.platform == "linux":
                os.posix_fallocate(file.fileno(), 0, mib << 20)
    except OSError:
        return False
    return True


def _mib_in(*folders: Path) -> int:
    done = subprocess.run(["du", "-skc", *folders], capture_output=True, check=False)
    return int(done.stdout.split()[-2]) >> 10

"""Runs a build's command within its limits, and tells its own failure from the machine's."""

import errno
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from arena.builds.cache import cache_error, remove
from arena.waiting import Check
from referee.bots.launch import Program
from referee.processes import sandbox
from referee.processes.process import Command, Limits
from referee.processes.task import Finished, Show, run_task

MAX_BUILD_MIB = 4096
MAX_BUILD_PROCESSES = 256
_MEASURE_EVERY = 1.0
_NO_ROOM = [os.strerror(code).lower().encode() for code in (errno.ENOSPC, errno.EDQUOT)]


def run_build(program: Program, late: Callable[[], str], show: Show) -> tuple[str, bytes]:
    """How the build failed, if it did, and its output. Raises OSError if the machine failed it."""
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
            return passed, finished.output
        _check_machine(folder, finished, is_sandboxed=bool(walls))
        return "" if finished.status == 0 else finished.words, finished.output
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


def _check_machine(folder: Path, finished: Finished, is_sandboxed: bool) -> None:
    """Call it before anything is deleted, so that a disk that was full still is."""
    if not finished.accounted_for:
        raise OSError("the arena's process that looks after a build was ended")
    output, disk = finished.output.lower(), os.statvfs(folder.parent)
    free_mib = disk.f_bavail * disk.f_frsize >> 20
    is_full = not free_mib or (disk.f_files and not disk.f_favail)
    # A compiler deletes what it could not finish. Its word is taken if the disk has little room.
    ran_out = _NO_ROOM[1] in output or (_NO_ROOM[0] in output and free_mib < MAX_BUILD_MIB)
    if is_full or (finished.status and ran_out):
        raise cache_error("its disk is full")
    is_unstarted = output.startswith(b"bwrap: ") and not output.startswith(b"bwrap: execvp")
    if is_sandboxed and finished.status and is_unstarted:
        raise OSError(f"a build's sandbox could not be made: {os.fsdecode(finished.output[:300])}")


def _mib_in(*folders: Path) -> int:
    done = subprocess.run(["du", "-skc", *folders], capture_output=True, check=False)
    return int(done.stdout.split()[-2]) >> 10

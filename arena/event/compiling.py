"""Runs a build's command, within its limits."""

import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from arena.event.cache import remove
from arena.event.model import Source
from arena.waiting import Check
from referee.bots.launch import Program
from referee.processes import sandbox
from referee.processes.process import Command, Limits
from referee.processes.task import Show, run_task

MAX_BUILD_MIB = 4096
_MAX_BUILD_PROCESSES = 256
_MEASURE_EVERY = 1.0


def run_build(
    program: Program, overrun: Callable[[], str], show: Show = lambda _: None
) -> tuple[str, bytes]:
    """How the build failed, if it did, and its output. `overrun` names any limit that it passes."""
    wrappers, passed = sandbox.WRAPPERS if program.sandbox else 0, ""
    limits = Limits(program.memory_mb, program.max_processes, wrappers)
    command: Command = program.command
    if program.sandbox:
        command = program.sandbox.wrap(program.command, program.cwd, None, tasks=limits.tasks)

    def go_on() -> bool:
        nonlocal passed
        return not (passed := overrun())

    status, words, output = run_task(command, program.cwd, program.env, go_on, limits, show)
    return "" if status == 0 else passed or words, output


def run_source_build(
    source: Source, recipe: Program, folder: Path, check: Check, show: Show
) -> tuple[str, bytes]:
    scratch = folder.with_suffix(".tmp")  # compilers need more room than a sandbox's own
    env, program = dict(os.environ), replace(recipe, cwd=str(folder), memory_mb=0, max_processes=0)
    if walls := recipe.sandbox:
        env = walls.environment(env) | {"HOME": str(scratch), "TMPDIR": str(scratch)}
        program = replace(
            program,
            memory_mb=source.build_memory_mb,
            max_processes=_MAX_BUILD_PROCESSES,
            sandbox=replace(walls, writable=(str(folder), str(scratch))),
        )
    late = time_limit(source.build_timeout, "build_timeout", check)
    measure_at = time.monotonic() + _MEASURE_EVERY

    def too_large() -> str:
        words = f"wrote over {MAX_BUILD_MIB:,} MiB, which is the limit"
        return words if _mib_in(folder, scratch) > MAX_BUILD_MIB else ""

    def overrun() -> str:
        nonlocal measure_at
        if time.monotonic() < measure_at:
            return late()
        words = late() or too_large()
        measure_at = time.monotonic() + _MEASURE_EVERY
        return words

    try:
        scratch.mkdir(exist_ok=True)
        failure, output = run_build(replace(program, env=env | dict(recipe.env)), overrun, show)
        return failure or too_large(), output
    finally:
        remove(scratch)


def time_limit(seconds: float, key: str, check: Check) -> Callable[[], str]:
    """What it gives returns nothing until the time is up, and then the words for that."""
    deadline = time.monotonic() + seconds

    def late() -> str:
        check()
        return f"took over {seconds:g} seconds ({key})" if time.monotonic() > deadline else ""

    return late


def _mib_in(*folders: Path) -> int:
    done = subprocess.run(["du", "-skc", *folders], capture_output=True, check=False)
    return int(done.stdout.split()[-2]) >> 10

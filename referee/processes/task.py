"""Runs a command to its end under a keeper, so that nothing it starts outlives it or the arena."""

import asyncio
import os
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

from referee.processes.output import Output
from referee.processes.process import Command, Limits, Process

_POLL = 0.05

Show = Callable[[bytes], None]
"""A function that is called often, with all of the output so far."""


class Finished(NamedTuple):
    status: int | None
    """None if it could not start, or was ended."""
    words: str
    """How it ended, to follow its name in a sentence."""
    output: bytes
    accounted_for: bool
    """False if its keeper was killed, so that how it ended is not known."""


def run_task(
    command: Command,
    cwd: str,
    env: Mapping[str, str],
    go_on: Callable[[], bool],
    limits: Limits,
    show: Show,
    edit_output: Callable[[bytes], bytes],
) -> Finished:
    """Runs the command, and ends it early if `go_on` returns False or raises."""
    stop, so_far = threading.Event(), b""

    async def run() -> Finished:
        nonlocal so_far
        reader, writer = os.pipe()
        output = Output(reader, edit_output)
        with open(os.devnull) as nothing, open(writer, "wb") as log:
            streams = (nothing.fileno(), log.fileno(), log.fileno())
            process = Process(command, cwd, env, streams, limits, on_exit=stop.set)
        while not stop.is_set():
            await asyncio.sleep(_POLL)
            so_far = output.so_far()
        await process.end()
        output.close()
        words = process.exit_words or "was ended"
        return Finished(process.status, words, output.take(), process.accounted_for)

    with ThreadPoolExecutor(1) as thread:  # the caller's thread may be running a loop of its own
        running = thread.submit(asyncio.run, run())
        try:
            while not wait([running], _POLL).done and go_on():
                show(so_far)
        finally:
            stop.set()
    return running.result()

"""Runs a command to its end under a keeper, so that nothing it starts outlives it or the arena."""

import asyncio
import os
from collections.abc import Mapping, Sequence

from referee.processes.output import Output
from referee.processes.process import Limits, Process


def run_task(command: Sequence[str], cwd: str, env: Mapping[str, str]) -> tuple[str | None, bytes]:
    """How it failed, if it did, and its output."""
    return asyncio.run(_run(command, cwd, env))


async def _run(
    command: Sequence[str], cwd: str, env: Mapping[str, str]
) -> tuple[str | None, bytes]:
    reader, writer = os.pipe()
    output = Output(reader)
    with open(os.devnull) as nothing, open(writer, "wb") as log:
        streams = (nothing.fileno(), log.fileno(), log.fileno())
        process = Process(command, cwd, env, streams, Limits(), on_exit=lambda: None)
    try:
        await process.gone.wait()
    finally:
        await process.end()
        output.close()
    succeeded = process.exit_words == "exited with status 0"
    return None if succeeded else process.exit_words or "was ended", output.take()

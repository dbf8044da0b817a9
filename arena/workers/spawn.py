"""Starts a worker's process. This loads little, so that one can start before the arena has."""

import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import IO, NamedTuple

LOCAL_WORKER = "arena.workers.local_process"


class Spawned(NamedTuple):
    process: "subprocess.Popen[bytes]"
    sockets: list[socket.socket]
    errors: IO[bytes]


_early: list[Spawned] = []


def spawn(module: str, channels: int, environment: Mapping[str, str] | None = None) -> Spawned:
    if _early and (module, channels, environment) == (LOCAL_WORKER, 1, None):
        return _early.pop()
    pairs = [socket.socketpair() for _ in range(channels)]
    errors = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    with ExitStack() as closing:
        theirs = [closing.enter_context(pair[1]).fileno() for pair in pairs]
        # A session of its own keeps the terminal's Ctrl-C from it and from its bots.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, theirs)],
            stdin=subprocess.PIPE,
            stdout=errors,
            stderr=errors,
            pass_fds=theirs,
            env=environment,
            start_new_session=True,
        )
    return Spawned(process, [ours for ours, _ in pairs], errors)


@contextmanager
def early_worker() -> Iterator[None]:
    """The first worker loads its modules on another core, while a command loads its own."""
    _early.append(spawn(LOCAL_WORKER, 1))
    try:
        yield
    finally:
        for process, (channel,), errors in _early:  # it was not needed
            with process, channel, errors:
                process.kill()
        _early.clear()

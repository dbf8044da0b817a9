"""A worker process: one referee, which plays one game at a time and writes nothing to disk.

That keeps other games and slow disks off a bot's clock. Any error in the worker ends the process,
which voids its game. When its standard input closes, the worker drops its game and exits.
"""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import uvloop

from arena.workers.messages import Setup, Started
from arena.workers.orders import OrderLoop

_LAST_MOMENTS = 1.5


def serve(work: "Callable[[list[Connection[Any, Any]]], Awaitable[None]]") -> None:
    """Does the work on the channels that the arguments name, while the coordinator wants it."""

    async def supervised() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task

        def watch_coordinator() -> None:
            os.read(0, 1)
            with suppress(RuntimeError):  # the loop has closed already
                loop.call_soon_threadsafe(task.cancel)
            time.sleep(_LAST_MOMENTS)
            os._exit(0)

        def fail(_: object, context: dict[str, object]) -> None:
            # By default the loop would carry on, and a bot would lose on time for our mistake.
            loop.default_exception_handler(context)
            os._exit(1)

        threading.Thread(target=watch_coordinator, daemon=True).start()
        loop.set_exception_handler(fail)
        await work([Connection(int(number)) for number in sys.argv[1:]])

    with suppress(EOFError, ConnectionError, asyncio.CancelledError):  # the coordinator has gone
        uvloop.run(supervised())


async def _work(channels: "list[Connection[Any, Any]]") -> None:
    setup: Setup = channels[0].recv()
    if setup.cores:
        os.sched_setaffinity(0, setup.cores)  # its bots inherit this
    loop = OrderLoop(channels[0], setup, None)
    channels[0].send(Started())
    await loop.serve()


if __name__ == "__main__":
    serve(_work)
    os._exit(0)  # the coordinator waits for this, and an orderly exit takes a tenth of a second

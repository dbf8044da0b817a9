"""The floor for gRPC: a bare `grpc.aio` server that sends a fixed turn to two bots in turn.

It has no rules, clock or store. Its bots are those that the referee is measured with.
"""

import asyncio
import os
import signal
import sys
import time
from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

import grpc

from referee.v1.referee_pb2 import BotMessage, RefereeMessage, Start, Turn

if TYPE_CHECKING:
    Context = grpc.aio.ServicerContext[BotMessage, RefereeMessage]

BATCH = 250
"""The moves after which it prints a line, as the arena does after a game."""


async def serve(bot: Sequence[str]) -> None:
    """Until SIGINT. A line lists the overcharge of each move in ms, if the bots time themselves."""
    ready: asyncio.Queue[Context] = asyncio.Queue()
    over = asyncio.Event()
    interrupted = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, interrupted.set)

    async def play(_: AsyncIterator[BotMessage], context: "Context") -> None:
        await context.read()
        await context.write(RefereeMessage(start=Start(game="quadrex")))
        await context.read()
        ready.put_nowait(context)
        await over.wait()

    handler = grpc.stream_stream_rpc_method_handler(
        play, BotMessage.FromString, RefereeMessage.SerializeToString
    )
    server = grpc.aio.server()
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("referee.v1.Referee", {"Play": handler})]
    )
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    env = {**os.environ, "ARENA_TRANSPORT": "grpc", "ARENA_ADDRESS": address}
    bots = [await asyncio.create_subprocess_exec(*bot, env=env) for _ in range(2)]
    seats = [await ready.get() for _ in bots]

    turn = RefereeMessage(turn=Turn(id=1, budget_ms=1000))
    await seats[0].write(turn)
    timed = (await seats[0].read()).move.HasField("score")
    while not interrupted.is_set():
        overcharges = []
        for seat in seats * (BATCH // 2):
            sent = time.perf_counter()
            await seat.write(turn)
            reply = await seat.read()
            if timed:
                overcharges.append(1000 * (time.perf_counter() - sent) - reply.move.score)
        print(overcharges, flush=True)

    over.set()
    for process in bots:
        await process.wait()
    await server.stop(None)


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1:]))

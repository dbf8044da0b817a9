"""The floor for gRPC: a bare `grpc.aio` server that sends a fixed turn to two bots in turn.

It has no rules, clock or store. Its bots are those that the referee is measured with.
"""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

import grpc

from referee.v1.referee_pb2 import BotMessage, RefereeMessage, Start, Turn

if TYPE_CHECKING:
    Context = grpc.aio.ServicerContext[BotMessage, RefereeMessage]

BOT = [sys.executable, str(Path(__file__).with_name("instant_bot.py"))]


async def measure(seconds: float) -> tuple[int, float, float]:
    """Moves, wall seconds and the server's processor seconds."""
    ready: asyncio.Queue[Context] = asyncio.Queue()
    over = asyncio.Event()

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
    bots = [await asyncio.create_subprocess_exec(*BOT, env=env) for _ in range(2)]
    seats = [await ready.get() for _ in bots]

    turn, moves = RefereeMessage(turn=Turn(id=1, budget_ms=1000)), 0
    wall, cpu = time.perf_counter(), time.process_time()
    while time.perf_counter() - wall < seconds:
        await seats[moves % 2].write(turn)
        await seats[moves % 2].read()
        moves += 1
    figures = moves, time.perf_counter() - wall, time.process_time() - cpu

    over.set()
    for bot in bots:
        await bot.wait()
    await server.stop(None)
    return figures


if __name__ == "__main__":
    print(*asyncio.run(measure(float(sys.argv[1]))))

"""The floor for gRPC: a bare `grpc.aio` server that sends one fixed turn after another.

It has no rules, clock or store. Its client is the bot that the referee is measured with.
"""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

import grpc

from referee.v1.referee_pb2 import BotMessage, RefereeMessage, Start, Turn

BOT = [sys.executable, str(Path(__file__).with_name("instant_bot.py"))]


async def measure(seconds: float) -> tuple[int, float, float]:
    """Moves, wall seconds and the server's processor seconds."""
    figures: list[tuple[int, float, float]] = []

    async def play(
        _: AsyncIterator[BotMessage],
        context: "grpc.aio.ServicerContext[BotMessage, RefereeMessage]",
    ) -> None:
        await context.read()
        await context.write(RefereeMessage(start=Start(game="quadrex")))
        await context.read()
        turn, moves = RefereeMessage(turn=Turn(id=1, budget_ms=1000)), 0
        wall, cpu = time.perf_counter(), time.process_time()
        while time.perf_counter() - wall < seconds:
            await context.write(turn)
            await context.read()
            moves += 1
        figures.append((moves, time.perf_counter() - wall, time.process_time() - cpu))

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
    await (await asyncio.create_subprocess_exec(*BOT, env=env)).wait()
    await server.stop(None)
    return figures[0]


if __name__ == "__main__":
    print(*asyncio.run(measure(float(sys.argv[1]))))

"""The floor for gRPC: a bare `grpc.aio` server that sends a fixed turn to two bots in turn.

It has no rules, clock or store. Its bots are those that the referee is measured with.
"""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

import grpc

from benchmarks.metering import ROOT, Cost, cpu_seconds, module, spent
from referee.v1.referee_pb2 import BotMessage, RefereeMessage, Start, Turn

if TYPE_CHECKING:
    Context = grpc.aio.ServicerContext[BotMessage, RefereeMessage]

WARM_UP = 50
"""Moves before the measuring starts."""


def echo(bot: Sequence[str], seconds: float) -> tuple[Cost, list[float]]:
    """Runs it in a new process. Returns its cost, and what it would overcharge each move in ms."""
    cost, overcharges = json.loads(subprocess.check_output(module("echo", seconds, *bot), cwd=ROOT))
    return Cost(*cost), overcharges


async def _measure(bot: Sequence[str], seconds: float) -> tuple[Cost, list[float]]:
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
    bots = [await asyncio.create_subprocess_exec(*bot, env=env) for _ in range(2)]
    seats = [await ready.get() for _ in bots]

    turn, overcharges = RefereeMessage(turn=Turn(id=1, budget_ms=1000)), list[float]()
    for seat in seats * (WARM_UP // 2):
        await seat.write(turn)
        reply = await seat.read()
    thinks = reply.move.HasField("score")  # if not, the loop does nothing but write and read

    def reading() -> list[float]:
        return [time.perf_counter(), time.process_time(), sum(cpu_seconds(b.pid) for b in bots)]

    moves, first = 0, reading()
    while (sent := time.perf_counter()) < first[0] + seconds:
        await seats[moves % 2].write(turn)
        reply = await seats[moves % 2].read()
        moves += 1
        if thinks:
            overcharges.append(1000 * (time.perf_counter() - sent) - reply.move.score)
    cost = Cost(0, moves, *spent([first, reading()]))

    over.set()
    for process in bots:
        await process.wait()
    await server.stop(None)
    return cost, overcharges


if __name__ == "__main__":
    print(json.dumps(asyncio.run(_measure(sys.argv[2:], float(sys.argv[1])))))

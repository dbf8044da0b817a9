"""A worker process: one referee, which plays one game at a time and writes nothing to disk.

So no other game's work, and no slow disk, lands on a bot's clock. Any failure of its own ends
it, which voids its game. When its standard input closes, it drops its game and exits.
"""

import asyncio
import json
import os
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from multiprocessing.connection import Connection

from arena.record import make_record, timestamp
from arena.runner.orders import Greet, Order, Play, Report, Setup
from referee.games import load_rules
from referee.host import Fixture, Host, NoShow, Traced
from referee.launch import Launcher
from referee.seat import now

_RETRY_PAUSE = 1
"""Seconds after a failed restart, so that a passing problem does not use up every try."""
_LAST_MOMENTS = 1.5
_EPOCH = time.time_ns() // 1000 - now()


class _Worker:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._rules = load_rules(setup.game, setup.options)
        self.host = Host(Launcher(trace=setup.trace))

    async def obey(self, order: Order) -> Report:
        report, host = Report(), self.host
        try:
            if isinstance(order, Play):
                await self._play(order, report)
            elif isinstance(order, Greet):
                await host.greet(order.players, [self._setup.game])
            else:
                await host.release(order.names)
        except NoShow as no_show:
            report.no_shows = no_show.reasons
            if isinstance(order, Play):
                await asyncio.sleep(_RETRY_PAUSE)
        report.running, report.logs = host.running, host.take_logs()
        report.retired = host.take_retired()
        if self._setup.trace:
            report.trace = "".join(map(_trace_line, host.take_trace()))
        if isinstance(order, Greet):
            report.versions = {name: host.version_of(name) for name in host.running}
        return report

    async def _play(self, order: Play, report: Report) -> None:
        job, players, setup, started_at = order.job, order.players, self._setup, timestamp()
        fixture = Fixture(setup.game, self._rules, job.id, job.seed, order.opening)
        played = await self.host.play(fixture, players)
        terms = [player.terms for player in players]
        report.record = make_record(
            job, setup.game, setup.options, terms, len(order.opening), started_at, played
        )


def _trace_line(traced: Traced) -> str:
    when, direction, content = traced.noted
    moment = datetime.fromtimestamp((_EPOCH + when) / 1e6, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    line = {"time": moment, "game": traced.game_id, "bot": traced.bot, "direction": direction}
    return json.dumps(line | content) + "\n"


async def _serve(channel: "Connection[Report, Order]", setup: Setup) -> None:
    loop, worker, waiting = asyncio.get_running_loop(), _Worker(setup), asyncio.Event()
    task = asyncio.current_task()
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
    try:
        while True:
            loop.add_reader(channel.fileno(), waiting.set)
            await waiting.wait()
            loop.remove_reader(channel.fileno())
            waiting.clear()
            channel.send(await worker.obey(channel.recv()))
    finally:
        task.uncancel()
        await asyncio.shield(worker.host.close())


def main() -> None:
    channel = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError, asyncio.CancelledError):  # the coordinator has gone
        setup: Setup = channel.recv()
        if setup.core is not None:
            os.sched_setaffinity(0, {setup.core})  # its bots inherit this
        asyncio.run(_serve(channel, setup))


if __name__ == "__main__":
    main()

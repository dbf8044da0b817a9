"""A worker process that gets bots' moves for games that people play, one move at a time.

Each order holds its whole game, so games can take turns at one core, and a worker that dies
loses nothing.
"""

import os
from multiprocessing.connection import Connection
from typing import Any

from arena.workers.local_process import serve
from arena.workers.orders import receive
from arena.workers.sparring import SparringOrder, SparringReport
from referee.bots.launch import Launcher
from referee.bots.pool import NoShow
from referee.games import load_rules
from referee.host import Fixture, Host
from referee.opponent import Opponent, Question


async def _obey(opponent: Opponent, order: SparringOrder) -> SparringReport:
    rules = load_rules(order.file or order.game, order.options)
    fixture = Fixture(order.game, rules, order.game_id, order.seed)
    question = Question(order.player, fixture, order.seat, order.moves)
    if order.over:
        await opponent.concede(question)
        return SparringReport()
    try:
        reply = await opponent.ask(question)
    except NoShow as no_show:
        return SparringReport(trouble=no_show.reasons[order.player.name])
    if order.is_advice:
        await opponent.finish()
    return SparringReport(reply, reply.failure.words if reply.failure else "")


async def _work(channels: "list[Connection[Any, Any]]") -> None:
    (channel,) = channels
    if (core := channel.recv()) is not None:
        os.sched_setaffinity(0, {core})  # its bots inherit this
    host = Host(Launcher())
    opponent, adviser = Opponent(host), Opponent(host)
    try:
        while True:
            order: SparringOrder = await receive(channel)
            report = await _obey(adviser if order.is_advice else opponent, order)
            host.take_retired()  # nobody reads these two, and they would grow without end
            host.take_launches()
            output = host.take_output(order.player.name)
            channel.send(report._replace(output=output) if report.trouble else report)
    finally:
        await host.close()


if __name__ == "__main__":
    serve(_work)

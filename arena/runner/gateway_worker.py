"""The worker process that remote bots connect to. It referees all their games, a desk for each.

A relay to other workers would be a second process whose stalls no clock could see.
"""

import asyncio
from multiprocessing.connection import Connection
from typing import Any

from arena.remote.tokens import TokenFile
from arena.runner.desk import Desk, receive
from arena.runner.gateway import Farewell, GatewaySetup
from arena.runner.worker import serve
from referee.remote.gate import Gate
from referee.remote.lobby import Lobby, Presence


async def _work(channels: "list[Connection[Any, Any]]") -> None:
    *desks, control = channels
    setup: GatewaySetup = control.recv()
    lobby = Lobby(setup.desk.game, TokenFile(setup.event_file).in_force, setup.desk.trace)
    lobby.invite(control.recv())
    gate, told, over = Gate(lobby), Presence({}, frozenset()), False

    def tell() -> None:
        nonlocal told
        if (presence := lobby.presence()) != told:
            control.send(told := presence)

    async def listen() -> None:
        nonlocal over
        while not isinstance(message := await receive(control), Farewell):
            lobby.invite(message)
        over = True

    control.send(setup.address._replace(port=await gate.open(str(setup.address), setup.identity)))
    lobby.on_change = tell
    work = [listen(), gate.keep_time(), *(Desk(each, setup.desk, lobby).serve() for each in desks)]
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        lobby.on_change = lambda: None
        for task in tasks:
            task.cancel()
        await asyncio.sleep(0)  # for the desks to end their games as void
        await asyncio.gather(gate.close(for_good=over), *tasks, return_exceptions=True)


if __name__ == "__main__":
    serve(_work)

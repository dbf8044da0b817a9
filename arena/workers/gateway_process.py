"""The worker process that remote bots connect to. It referees all their games.

A relay to other workers would be a second process whose stalls no clock could see.
"""

import asyncio
from multiprocessing.connection import Connection
from typing import Any

from arena.workers.gateway import EventOver, GatewaySetup, Invited
from arena.workers.local_process import serve
from arena.workers.orders import OrderLoop, receive
from referee.remote.admission import Admission, Presence
from referee.remote.server import RemoteServer


async def _work(channels: "list[Connection[Any, Any]]") -> None:
    *slots, control = channels
    setup: GatewaySetup = control.recv()
    invited: Invited = control.recv()

    def tokens() -> dict[str, str]:
        return setup.tokens.in_force(invited.first_names)

    admission = Admission(setup.games.game, tokens, setup.games.trace, setup.versions)
    admission.invite(invited.invitations)
    server, told, over = RemoteServer(admission), Presence({}, frozenset()), False

    def tell() -> None:
        nonlocal told
        if (presence := admission.presence()) != told:
            control.send(told := presence)

    async def listen() -> None:
        nonlocal invited, over
        while not isinstance(message := await receive(control), EventOver):
            invited = message
            admission.invite(invited.invitations)
        over = True

    async def report_wrong_tokens() -> None:
        async for wrong in server.wrong_tokens():
            control.send(wrong)

    control.send(setup.address._replace(port=await server.open(str(setup.address), setup.identity)))
    admission.on_change = tell
    work = [
        listen(),
        report_wrong_tokens(),
        server.keep_time(),
        *(OrderLoop(each, setup.games, admission).serve() for each in slots),
    ]
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        admission.on_change = lambda: None
        for task in tasks:
            task.cancel()
        await asyncio.sleep(0)  # for the slots to end their games as void
        await asyncio.gather(server.close(for_good=over), *tasks, return_exceptions=True)


if __name__ == "__main__":
    serve(_work)

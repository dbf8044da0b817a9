"""`arena connect`: launches a bot here, and plays its moves in a remote event.

So a bot in any language and on any transport gets TLS, reconnecting and restarts as it is.
"""

import asyncio
import math
import os
import secrets

from arena import log
from arena.errors import CannotRun
from referee.bots.launch import LaunchedBot, Launcher
from referee.bots.pool import NoShow, Player, Pool
from referee.session import Session
from referee.transports.grpc_client import GrpcClient
from referee.v1.referee_pb2 import BotMessage, End, Ready, RefereeMessage, Resign, Start

_GRACE = 10
"""A bot that is this many seconds past its budget is taken to hang."""


def bridge(player: Player) -> None:
    """Returns when the event is over. Raises CannotRun."""
    with asyncio.Runner() as runner:
        relay = _Relay(player)
        try:
            hello = BotMessage(hello=runner.run(relay.greet()).session.stream.hello)
            hello.hello.instance = secrets.token_hex(8)
            client = GrpcClient(os.environ, hello)
            log.info("connected", "The bot has started, and waits for its games.")
            for message in client.messages():
                if answer := runner.run(relay.pass_on(message)):
                    client.send(answer)
            log.info("finished", "The event is over.")
        except SystemExit as refusal:
            raise CannotRun(str(refusal)) from None
        finally:
            runner.run(relay.pool.close())


class _Relay:
    def __init__(self, player: Player) -> None:
        self.pool = Pool(Launcher(show_output=True))
        self._player = player
        self._session: Session
        self._start = Start()

    async def greet(self) -> LaunchedBot:
        """The bot's running process, or a new process if the old one is at fault."""
        try:
            (bot,) = await self.pool.greet([self._player], ())
        except NoShow as no_show:
            raise CannotRun(f"the bot {no_show.reasons[self._player.name]}") from None
        return bot

    async def pass_on(self, message: RefereeMessage) -> BotMessage | None:
        if message.HasField("start"):
            return await self._begin(message)
        if message.HasField("turn"):
            return await self._ask(message)
        if message.HasField("end"):
            self._say(message.end)
        if not self._session.fault:
            self._session.link.send(message)
        return None

    async def _begin(self, message: RefereeMessage) -> BotMessage:
        self._start = message.start
        bot = await self.greet()
        used = bot if bot.game_id else None
        (bot,) = await self.pool.start_or_replace([bot], [self._player], [message])
        for words in self.pool.take_retired().values():
            log.warning("restarted", f"the bot {words}; it was restarted.")
        self._session = bot.session
        # A used process that hangs now resigns this game, and is restarted for the next.
        if (fault := bot.session.fault) and bot is not used:
            raise CannotRun(f"after start, the bot {fault.words}")
        return BotMessage(ready=Ready())

    async def _ask(self, message: RefereeMessage) -> BotMessage:
        """A bot that fails in its turn resigns: a new process would be a second try."""
        session, turn = self._session, message.turn
        their_id, answer = turn.id, BotMessage(resign=Resign())

        def on_reply(_: str, reply: BotMessage, __: int) -> None:
            answer.CopyFrom(reply)
            if session.on_change:
                session.on_change()

        if not session.fault:
            turn.id, session.on_reply = session.stream.open_turn(), on_reply
            session.link.send(message)
            await session.wait(turn.budget_ms / 1000 + _GRACE if turn.budget_ms else math.inf)
        (answer.move if answer.HasField("move") else answer.resign).id = their_id
        return answer

    def _say(self, end: End) -> None:
        own = ("first", "second")[self._start.seat == 1]
        outcome = {own: "won", "draw": "drawn", "void": "void"}.get(end.result, "lost")
        log.info("game", f"{end.game_id} against {self._start.opponent}: {outcome}: {end.detail}")

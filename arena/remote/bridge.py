"""`arena connect`: launches a bot here, and plays its moves in a remote event.

So a bot in any language and on any transport gets TLS, reconnecting and restarts as it is.
"""

import asyncio
import math
import os
import secrets

from arena.errors import CannotRun
from arena.reports.terminal import tell
from referee.launch import Launcher
from referee.pool import NoShow, Player, Pool
from referee.seat import Seat
from referee.transports.caller import Caller
from referee.v1.referee_pb2 import BotMessage, End, Ready, RefereeMessage, Resign, Start

_GRACE = 10
"""Seconds past its budget, after which a bot is taken to hang."""


def bridge(player: Player) -> None:
    """Returns when the event is over. Raises CannotRun."""
    with asyncio.Runner() as runner:
        relay = _Relay(player)
        try:
            hello = BotMessage(hello=runner.run(relay.seat()).stream.hello)
            hello.hello.instance = secrets.token_hex(8)
            caller = Caller(os.environ, hello)
            tell("The bot has started, and waits for its games.")
            for message in caller.messages():
                if answer := runner.run(relay.pass_on(message)):
                    caller.send(answer)
            tell("The event is over.")
        except SystemExit as refusal:
            raise CannotRun(str(refusal)) from None
        finally:
            runner.run(relay.pool.close())


class _Relay:
    def __init__(self, player: Player) -> None:
        self.pool = Pool(Launcher(show_output=True))
        self._player = player
        self._seat: Seat
        self._start = Start()

    async def seat(self) -> Seat:
        """The running process, or a new one if that is at fault."""
        try:
            (bot,) = await self.pool.greet([self._player], ())
        except NoShow as no_show:
            raise CannotRun(f"the bot {no_show.reasons[self._player.name]}") from None
        for words in self.pool.take_retired().values():
            tell(f"Warning: the bot {words}; it was restarted.")
        self._seat = bot.seat
        return bot.seat

    async def pass_on(self, message: RefereeMessage) -> BotMessage | None:
        if message.HasField("start"):
            return await self._begin(message)
        if message.HasField("turn"):
            return await self._ask(message)
        if message.HasField("end"):
            self._say(message.end)
        if not self._seat.fault:
            self._seat.link.send(message)
        return None

    async def _begin(self, message: RefereeMessage) -> BotMessage:
        self._start = message.start
        for _ in range(2):  # the first process may have gone wrong since its last game
            seat = await self.seat()
            seat.stream.open_game()
            seat.link.send(message)
            await seat.wait(self._player.program.startup_timeout)
            if not seat.fault:
                return BotMessage(ready=Ready())
            words = seat.fault.words
        raise CannotRun(f"after start, the bot {words}")

    async def _ask(self, message: RefereeMessage) -> BotMessage:
        """A bot that fails in its turn resigns: a new process would be a second try."""
        seat, turn = self._seat, message.turn
        their_id, answer = turn.id, BotMessage(resign=Resign())

        def on_reply(_: str, reply: BotMessage, __: int) -> None:
            answer.CopyFrom(reply)
            if seat.on_change:
                seat.on_change()

        if not seat.fault:
            turn.id, seat.on_reply = seat.stream.open_turn(), on_reply
            seat.link.send(message)
            await seat.wait(turn.budget_ms / 1000 + _GRACE if turn.budget_ms else math.inf)
        (answer.move if answer.HasField("move") else answer.resign).id = their_id
        return answer

    def _say(self, end: End) -> None:
        own = ("first", "second")[self._start.seat == 1]
        outcome = {own: "won", "draw": "drawn", "void": "void"}.get(end.result, "lost")
        tell(f"{end.game_id} against {self._start.opponent}: {outcome}: {end.detail}")

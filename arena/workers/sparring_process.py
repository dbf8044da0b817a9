"""A worker process that gets bots' moves for games that people play, one move at a time.

Each order holds its whole game, so games can take turns at one core, and a worker that dies
loses nothing. A bot is told of a new game whenever an order does not go on from the last.
"""

import os
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from arena.workers.local_process import serve
from arena.workers.orders import receive
from arena.workers.sparring import Answer, Ask, Setup
from referee.bots.launch import Launcher
from referee.bots.pool import NoShow, Player
from referee.core.protocol import Fault
from referee.core.reasons import Reason
from referee.games import load_rules
from referee.host import Fixture, Host
from referee.sparring import Sparring


@dataclass(frozen=True)
class _InProgress:
    game_id: str
    bout: Sparring

    def leads_to(self, order: Ask) -> bool:
        played = [move.text for move in self.bout.state.moves]
        return order.game_id == self.game_id and order.moves[: len(played)] == played


class _Referee:
    def __init__(self, setup: Setup) -> None:
        self._game = setup.game
        self._rules = load_rules(setup.game, setup.options)
        self.host = Host(Launcher())
        self._current: _InProgress | None = None
        self._players: dict[str, Player] = {}

    async def answer(self, order: Ask) -> Answer:
        try:
            answer = await self._obey(order)
        except NoShow as no_show:
            answer = Answer(trouble=no_show.reasons[order.player.name])
        self.host.take_retired()
        self.host.take_launches()
        logs = [log.output for log in self.host.take_logs() if log.bot == order.player.name]
        return answer._replace(output=b"".join(logs)) if answer.trouble else answer

    async def _obey(self, order: Ask) -> Answer:
        if self._current and self._current.leads_to(order):
            bout = self._current.bout
            for text in order.moves[len(bout.state.moves) :]:
                bout.state.put(text)
        elif order.over:  # the bot has been told already that the game is void
            return Answer()
        else:
            bout = await self._begin(order)
        state = bout.state
        if order.over:
            state.forfeit(1 - order.seat, Fault(Reason.RESIGNATION, "resigned"))
            await self._finish()
            return Answer()
        if state.ending is None:
            await bout.let_bot_move()
        move = state.moves[-1] if len(state.moves) > len(order.moves) else None
        answer = Answer(move, state.ending, state.score_scales[order.seat])
        if state.ending:
            words = await bout.forfeit_words()
            await self._finish()
            if words and state.ending.reason != Reason.RESIGNATION:
                await self.host.release([order.player.name])  # it may still be thinking
                return answer._replace(trouble=words.removeprefix(f"{order.player.name} "))
        return answer

    async def _begin(self, order: Ask) -> Sparring:
        await self._finish()
        name = order.player.name
        if self._players.get(name) != order.player:  # such as a new version under an old name
            await self.host.release([name])
        self._players = {each: self._players[each] for each in self.host.running}
        self._players[name] = order.player
        fixture = Fixture(self._game, self._rules, order.game_id, order.seed, order.moves)
        bout = await Sparring.begin(
            self.host, fixture, order.player, order.seat, "person", may_replace=True
        )
        self._current = _InProgress(order.game_id, bout)
        return bout

    async def _finish(self) -> None:
        if self._current:
            self._current.bout.finish()
            self._current = None
            await self.host.settle()


async def _work(channels: "list[Connection[Any, Any]]") -> None:
    (channel,) = channels
    setup: Setup = channel.recv()
    if setup.core is not None:
        os.sched_setaffinity(0, {setup.core})  # its bots inherit this
    referee = _Referee(setup)
    try:
        while True:
            channel.send(await referee.answer(await receive(channel)))
    finally:
        await referee.host.close()


if __name__ == "__main__":
    serve(_work)

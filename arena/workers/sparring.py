"""Asks a worker process for a bot's move in a game that a person plays.

The bot's clock runs there, so nothing that the asking process does can land on it.
"""

import asyncio
import selectors
from typing import NamedTuple

from arena.workers.local import WorkerProcess, send
from arena.workers.orders import receive
from referee.bots.pool import Player
from referee.core.game import Ending, PlayedMove
from referee.games import OptionValue
from referee.v1.referee_pb2 import ScoreScale


class Setup(NamedTuple):
    game: str
    options: dict[str, OptionValue]
    core: int | None


class Ask(NamedTuple):
    game_id: str
    seed: int
    player: Player
    seat: int
    """The bot's."""
    moves: list[str]
    over: bool
    """The person's last move has ended the game, or they have resigned. No move is wanted."""


class Answer(NamedTuple):
    """With neither a move nor an ending, the bot could not be asked, and has not lost."""

    move: PlayedMove | None = None
    ending: Ending | None = None
    score_scale: ScoreScale | None = None
    trouble: str = ""
    """What went wrong, in words that follow the bot's name. They may quote paths and output."""
    output: bytes = b""
    """With `trouble`: the bot's error output."""


class SparringWorker:
    """Its process starts at the first question, and again after a death."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        module = "arena.workers.sparring_process"
        self._process = WorkerProcess(module, [], 1, selectors.PollSelector())
        self.turn = asyncio.Lock()
        """Hold it to ask. Those who wait get it in order."""

    async def ask(self, order: Ask) -> Answer:
        try:
            if not self._process.channels:
                self._process.start()
                send(self._process.channels[0], self._setup)
            send(self._process.channels[0], order)
            answer: Answer = await receive(self._process.channels[0])
            return answer
        except (EOFError, OSError) as error:
            why = await asyncio.to_thread(self.close) or error
            return Answer(trouble=f"could not be asked: {why}")

    def close(self) -> str:
        """Ends the process and its bots, and says how it ended."""
        if self._process.channels:
            self._process.dismiss()
        return self._process.reap()

"""Asks a worker process for a bot's move in a game that a person plays.

The bot's clock runs in the worker, so the bot is never charged for the site's own work.
"""

import asyncio
import selectors
from typing import NamedTuple

from arena.workers.local import WorkerProcess, send
from arena.workers.orders import receive
from referee.bots.pool import Player
from referee.games import OptionValue
from referee.games.files import GameFile
from referee.opponent import Reply


class SparringOrder(NamedTuple):
    """A Question that names its rules, since not all rules can be pickled."""

    game: str
    file: GameFile | None
    options: dict[str, OptionValue]
    game_id: str
    seed: int
    player: Player
    seat: int
    """The bot's seat."""
    moves: list[str]
    over: bool
    """The person's last move has ended the game, or they have resigned. No move is wanted."""
    is_advice: bool = False
    """The question is for a hint or a review, and leaves the opponent's game as it is."""


class SparringReport(NamedTuple):
    reply: Reply = Reply()
    """If it has neither a move nor an ending, the bot could not be asked, and has not lost."""
    trouble: str = ""
    """What went wrong, in words that follow the bot's name. They may quote paths and output."""
    output: bytes = b""
    """The bot's error output, if there was trouble."""


class SparringWorker:
    """The worker's process is started for the first order, and again if it has died."""

    def __init__(self, core: int | None) -> None:
        self._core = core
        module = "arena.workers.sparring_process"
        self._process = WorkerProcess(module, [], 1, selectors.PollSelector())
        self.turn = asyncio.Lock()
        """Callers hold this lock while they ask, and get it in the order in which they came."""

    async def ask(self, order: SparringOrder) -> SparringReport:
        try:
            if not self._process.channels:
                self._process.start()
                send(self._process.channels[0], self._core)
            send(self._process.channels[0], order)
            report: SparringReport = await receive(self._process.channels[0])
            return report
        except (EOFError, OSError) as error:
            why = await asyncio.to_thread(self.close) or error
            return SparringReport(trouble=f"could not be asked: {why}")

    def close(self) -> str:
        """Ends the process and its bots, and says how it ended."""
        if self._process.channels:
            self._process.dismiss()
        return self._process.reap()

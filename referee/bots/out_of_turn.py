"""Measures the processor time that bots which cannot be paused use on their opponents' turns.

A timer takes the readings, and only during long turns, so the move loop does no extra work.
"""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from referee.bots.launch import LaunchedBot
from referee.core.game import GameState

_INTERVAL = 0.01
_WARM_UP = 1.0
"""The seconds that each process may use for free, since Java compiles in the background."""


@dataclass(slots=True)
class OutOfTurn:
    """The seconds that one seat computed out of turn in one game, and was watched for."""

    used: float = 0
    watched: float = 0


class _Watch:
    def __init__(self, state: GameState, bots: Sequence[LaunchedBot | None]) -> None:
        self.seats = [OutOfTurn(), OutOfTurn()]
        self._state = state
        self._bots = bots
        self._turn, self._began = -1, 0.0
        self._last: tuple[float, float] | None = None
        """The time and the waiting bot's processor time, at the last look in this turn."""
        self.timer = asyncio.get_running_loop().call_later(_INTERVAL, self._look)

    def _look(self) -> None:
        state, now = self._state, time.monotonic()
        waiting = 1 - state.to_move
        if len(state.moves) != self._turn:
            self._turn, self._began, self._last = len(state.moves), now, None
        elif state.ending is None and (bot := self._bots[waiting]):  # after it, nobody is to move
            cpu = bot.process.cpu_seconds()
            if self._last:
                before = max(bot.cpu_out_of_turn, _WARM_UP)
                bot.cpu_out_of_turn += cpu - self._last[1]
                self.seats[waiting].used += max(bot.cpu_out_of_turn, _WARM_UP) - before
                self.seats[waiting].watched += now - self._last[0]
            self._last = now, cpu
        wait = max(_INTERVAL, min((now - self._began) / 4, 10 * _INTERVAL))
        self.timer = asyncio.get_running_loop().call_later(wait, self._look)


@contextmanager
def watching(state: GameState, bots: Sequence[LaunchedBot | None]) -> Iterator[list[OutOfTurn]]:
    """Gives each seat's figures, which grow as the game is played."""
    watch = _Watch(state, bots)
    try:
        yield watch.seats
    finally:
        watch.timer.cancel()

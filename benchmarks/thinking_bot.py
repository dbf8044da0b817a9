"""The instant bot's moves, each after some thought. Its `score` is the milliseconds that it took.

It thinks for `ms N`, for `steps N` of arithmetic, or for the share of its `clock` that the sample
bots would take.
"""

import sys
import time
from dataclasses import replace

from benchmarks.instant_bot import Instant
from referee.client import Bot, Move, Start, Turn, run
from sample_bots.timing import thinking_seconds


def work(steps: int) -> None:
    for step in range(steps):
        _ = step * step


class Thinking(Bot):
    lean = True

    def __init__(self, measure: str, amount: str = "0") -> None:
        self._measure, self._amount = measure, int(amount)
        self._instant = Instant()

    def start(self, start: Start) -> None:
        # Work is compared in games a second, so then every game is the same one.
        self._instant.start(replace(start, seed=0) if self._measure == "steps" else start)

    def move(self, turn: Turn) -> Move:
        began = time.perf_counter()
        if self._measure == "steps":
            work(self._amount)
        else:
            seconds = thinking_seconds(turn) if self._measure == "clock" else self._amount / 1000
            while time.perf_counter() < began + seconds:
                pass
        return Move(self._instant.move(turn), score=1000 * (time.perf_counter() - began))


if __name__ == "__main__":
    run(Thinking(*sys.argv[1:]))

"""A random player that sleeps before each move, so that an event lasts without using a core."""

import random
import time

from referee.client import Bot, Start, Turn, run


class Sleepy(Bot):
    def start(self, start: Start) -> None:
        self.rng = random.Random(2 * start.seed + start.seat)

    def move(self, turn: Turn) -> str:
        time.sleep(0.05)
        return self.rng.choice(turn.position.legal_moves())


if __name__ == "__main__":
    run(Sleepy())

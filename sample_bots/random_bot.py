"""`sample:random`: any legal move, in any game."""

import random

from referee.client import Bot, Start, Turn


class Random(Bot):
    name = "random"
    version = "1"
    lean = True

    def start(self, start: Start) -> None:
        self.rng = random.Random(2 * start.seed + start.seat)

    def move(self, turn: Turn) -> str:
        return self.rng.choice(turn.legal or turn.position.legal_moves())

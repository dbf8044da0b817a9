"""A bot whose answers show what it has been told since `start`."""

import random

from referee.client import Bot, Move, ScoreScale, run


class Counting(Bot):
    score_scale = ScoreScale(even=0.5, win=1)

    def start(self, start):
        self.rng = random.Random(start.seed)
        self.told = f"{start.game_id} {start.opponent} {start.seat} {start.params}"
        self.turns = 0

    def move(self, turn):
        self.turns += 1
        move, comment = self.rng.choice(turn.legal), f"turn {self.turns} of {self.told}"
        return Move(move, comment, self.rng.random(), turn.nodes, policy={move: 2})


run(Counting())

"""`sample:level1` and `sample:level2`: greedy with lapses. The higher levels are the champion."""

import random
from typing import ClassVar

from referee.client import Bot, Move, Start, Turn
from sample_bots.greedy import evaluate, promising

_TRIES = 8


class _Level(Bot):
    version = "1"
    games = ("quadrex", "triangle-quadrex", "quitapon")
    lean = True
    lapses: ClassVar[dict[str, float]]
    """For each game, the share of its moves that it makes at random."""

    def start(self, start: Start) -> None:
        # Of the generator's methods, only random() is promised to stay the same in every Python.
        self.rng = random.Random(2 * start.seed + start.seat)
        self.share = self.lapses[start.game]

    def move(self, turn: Turn) -> Move:
        position = turn.position
        if self.rng.random() < self.share:
            legal = position.legal_moves()
            return Move(legal[int(self.rng.random() * len(legal))])

        def worth(move: str) -> float:
            after = position.copy()
            after.play(move)
            # The last digits of a sum of floats depend on the version of Python.
            return round(evaluate(after, position.to_move), 6)

        return Move(max(promising(position, self.rng)[:_TRIES], key=worth))


class Level1(_Level):
    name = "level1"
    lapses: ClassVar = {"quadrex": 0.98, "triangle-quadrex": 0.97, "quitapon": 0.9}


class Level2(_Level):
    name = "level2"
    lapses: ClassVar = {"quadrex": 0.91, "triangle-quadrex": 0.87, "quitapon": 0.75}

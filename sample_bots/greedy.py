"""`sample:greedy`: tries the promising moves, and plays the one whose position looks best."""

import math
import random
import time

from referee.client import Bot, Move, ScoreScale, Start, Turn
from referee.games import Position
from referee.games.connection import ConnectionPosition
from referee.games.quitapon import QuitaponPosition
from sample_bots import lines, paths
from sample_bots.timing import fair_share_ms

WIN = 10_000.0
MAX_TRIES = 64
"""Moves tried in a turn, unless the event gives a node budget."""


class Greedy(Bot):
    name = "greedy"
    version = "1"
    games = ("quadrex", "triangle-quadrex", "quitapon")
    lean = True
    score_scale = ScoreScale(even=0)

    def start(self, start: Start) -> None:
        self.rng = random.Random(2 * start.seed + start.seat)

    def move(self, turn: Turn) -> Move:
        deadline = time.monotonic() + fair_share_ms(turn) / 2 / 1000
        position = turn.position
        best, best_score, tried = "", -math.inf, 0
        for move in promising(position, self.rng)[: turn.nodes or MAX_TRIES]:
            after = position.copy()
            after.play(move)
            tried += 1
            if (score := evaluate(after, position.to_move)) > best_score:
                best, best_score = move, score
            if score == WIN or time.monotonic() > deadline:
                break
        return Move(best, score=round(best_score, 2), nodes=tried)


def promising(position: Position, rng: random.Random) -> list[str]:
    """Legal moves worth a try, the likeliest first, and equals in random order."""
    if isinstance(position, ConnectionPosition):
        return paths.promising(position, rng)
    assert isinstance(position, QuitaponPosition)
    return lines.promising(position, rng)


def evaluate(position: Position, seat: int) -> float:
    """How good the position is for `seat`."""
    if position.outcome:
        winner = position.outcome.winner
        return 0.0 if winner is None else WIN if winner == seat else -WIN
    if isinstance(position, ConnectionPosition):
        return paths.evaluate(position, seat)
    assert isinstance(position, QuitaponPosition)
    return lines.evaluate(position, seat)

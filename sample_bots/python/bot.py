"""A bot for Quarena. Replace `move`. The SDK does the talking, on any transport."""

import random
import time

from referee.client import Bot, Move, Param, ScoreScale, Start, Turn, run


class Starter(Bot):
    name = "python-starter"
    score_scale = ScoreScale(even=0, win=1)
    # What an event may set in `params`, and `arena tune` may vary: name, default, min and max.
    declared_params = (Param("samples", 8, 1, 1000),)

    def start(self, start: Start) -> None:
        """A new game. `start` names it, its options and this bot's seat."""
        self.rng = random.Random(start.seed)
        self.samples = int(start.params["samples"])

    def move(self, turn: Turn) -> Move:
        """Plays the best of a few random moves. To search, play moves on `turn.position`."""
        # budget_ms is the most that this move may take, and 0 if there is no clock.
        deadline = time.monotonic() + turn.budget_ms / 1000 / 20
        best, best_score, nodes = "", -2.0, 0
        while nodes < (turn.nodes or self.samples):
            move = self.rng.choice(turn.legal)
            score = evaluate(turn, move)
            nodes += 1
            if score > best_score:
                best, best_score = move, score
            if turn.budget_ms and time.monotonic() >= deadline:
                break
        return Move(best, score=best_score, nodes=nodes)


def evaluate(turn: Turn, move: str) -> float:
    """From -1, a certain loss for this bot, to 1, a certain win."""
    return 0


if __name__ == "__main__":
    run(Starter())

"""A bot for Quarena. Replace `move`. The SDK does the talking, on any transport."""

import random

from referee.client import Bot, Start, Turn, run


class Starter(Bot):
    name = "python-starter"

    def start(self, start: Start) -> None:
        """A new game. `start` names it, its options and this bot's seat."""
        self.rng = random.Random(start.seed)

    def move(self, turn: Turn) -> str:
        """Returns one of `turn.legal`. To search, play moves on `turn.position`."""
        return self.rng.choice(turn.legal)


if __name__ == "__main__":
    run(Starter())

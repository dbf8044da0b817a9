"""A bot that answers at once: both seats read their moves from the same prepared game."""

import random
import sys
from functools import cache

from referee.client import Bot, Start, Turn, run
from referee.games import load_rules

SCRIPTS = 8


@cache
def scripts(game: str, options: frozenset[tuple[str, str]]) -> list[list[str]]:
    rng, games = random.Random(1), []
    for _ in range(SCRIPTS):
        position, moves = load_rules(game, dict(options)).start(), []
        while position.outcome is None:
            moves.append(position.play(rng.choice(position.legal_moves())))
        games.append(moves)
    return games


class Instant(Bot):
    lean = "--full" not in sys.argv

    def start(self, start: Start) -> None:
        self.script = scripts(start.game, frozenset(start.options.items()))[start.seed % SCRIPTS]
        self.played = 0

    def move(self, turn: Turn) -> str:
        self.played += len(turn.moves)
        return self.script[self.played]


if __name__ == "__main__":
    run(Instant())

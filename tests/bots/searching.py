"""An SDK bot for the race that always runs. First it plays the moves of its arguments on a copy."""

import sys

from referee.client import Bot, run


class Searching(Bot):
    def move(self, turn):
        position = turn.position
        for word in sys.argv[1:]:
            position = position.copy()
            position.play(None if word == "nothing" else word)
        return "run"


run(Searching())

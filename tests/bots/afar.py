"""An SDK bot that notes what it hears in the folder $NOTES.

At turn number $PAUSE_AT of its life it writes `paused` there, and waits for a file `go`.
"""

import json
import os
import time
from pathlib import Path

from referee.client import Bot, run

NOTES = Path(os.environ["NOTES"])


def note(name, value):
    with open(NOTES / name, "a") as file:
        file.write(json.dumps(value) + "\n")


class Afar(Bot):
    version = os.environ.get("V", "")
    turns = 0

    def start(self, start):
        note("heard", {"start": start.game_id})

    def move(self, turn):
        note("heard", {"moves": turn.moves, "clock_ms": turn.clock_ms})
        self.turns += 1
        if self.turns == int(os.environ.get("PAUSE_AT", 0)):
            note("paused", os.getpid())
            while not (NOTES / "go").exists():
                time.sleep(0.01)
        return turn.position.legal_moves()[0]


NOTES.mkdir(exist_ok=True)
note("pids", os.getpid())
run(Afar())

"""A random mover that thinks for as many seconds as its first argument says, or crashes."""

import os
import random
import subprocess
import sys
import time

from referee.client import Bot, Turn, run


class Sleeper(Bot):
    def move(self, turn: Turn) -> str:
        if sys.argv[1] == "crash":
            os._exit(1)
        time.sleep(float(sys.argv[1]))
        return random.choice(turn.legal)


if __name__ == "__main__":
    if "--children" in sys.argv:  # a grandchild that ignores SIGTERM and leaves the session
        subprocess.Popen(["sh", "-c", "trap '' TERM; sleep 600 & wait"], start_new_session=True)
    run(Sleeper())

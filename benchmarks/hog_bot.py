"""The instant bot, with four children that are always busy."""

import os

if __name__ == "__main__":
    for _ in range(4):
        if not os.fork():
            while True:
                pass

    from benchmarks.instant_bot import Instant  # after forking, which gRPC does not survive
    from referee.client import run

    run(Instant())

"""A bot over `json` whose processes differ in speed, as a layout in memory can make them differ.

It does the same work for each node, times its argument, and times a factor that each process draws
for itself, with a standard deviation of a tenth. Its moves depend only on the game's seed.
"""

import json
import random
import sys


def main() -> None:
    effort = float(sys.argv[1]) * random.lognormvariate(0, 0.1)
    print(json.dumps({"hello": {}}), flush=True)
    for line in sys.stdin:
        message = json.loads(line)
        if start := message.get("start"):
            rng = random.Random(start["seed"])
            print(json.dumps({"ready": {}}), flush=True)
        elif turn := message.get("turn"):
            sum(range(round(effort * turn["nodes"])))
            move = {"id": turn["id"], "text": rng.choice(turn["legal"])}
            print(json.dumps({"move": move}), flush=True)


if __name__ == "__main__":
    main()

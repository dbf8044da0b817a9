"""A bot over `json` that waits for a file such as `3.b2` to name the game's third move."""

import glob
import json
import sys
import time


def send(**message):
    print(json.dumps(message), flush=True)


send(hello={})
for line in sys.stdin:
    message = json.loads(line)
    if "start" in message:
        played = 0
        send(ready={})
    elif turn := message.get("turn"):
        played += len(turn["moves"])
        while not (prompts := glob.glob(f"{played + 1}.*")):
            time.sleep(0.02)
        send(move={"id": turn["id"], "text": prompts[0].partition(".")[2]})

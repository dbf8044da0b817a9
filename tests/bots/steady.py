"""A bot over `json` that starts quickly, and whose moves follow from the seed and the board.

Files in its folder steer it. `NAME.version` is the version in its hello, and a comment on each
move. While `NAME.broken` exists it exits. While `hold` holds a number, it begins no game once
out/games.jsonl has that many lines.
"""

import json
import os
import sys
import time
import zlib

NAME = sys.argv[1]


def read(path):
    try:
        with open(path) as file:
            return file.read()
    except FileNotFoundError:
        return ""


def send(**message):
    print(json.dumps(message), flush=True)


def check():
    if os.path.exists(f"{NAME}.broken"):
        sys.exit("out of order")


check()
version = read(f"{NAME}.version")
send(hello={"version": version})
for line in sys.stdin:
    message = json.loads(line)
    if start := message.get("start"):
        check()
        seed = start["seed"]
        while (most := read("hold")) and read("out/games.jsonl").count("\n") >= int(most):
            time.sleep(0.01)
        print(f"version {version!r}", file=sys.stderr, flush=True)
        send(ready={})
    elif turn := message.get("turn"):
        choice = zlib.crc32(f"{seed} {turn['board']}".encode()) % len(turn["legal"])
        send(move={"id": turn["id"], "text": turn["legal"][choice], "comment": version})

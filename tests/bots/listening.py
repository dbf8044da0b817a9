"""A bot over `json` that plays the first legal move, and prints every line that it is sent."""

import json
import sys

print(json.dumps({"hello": {"lean": "lean" in sys.argv}}), flush=True)
for line in sys.stdin:
    print(line, end="", file=sys.stderr, flush=True)
    message = json.loads(line)
    if "start" in message:
        print(json.dumps({"ready": {}}), flush=True)
    elif turn := message.get("turn"):
        print(json.dumps({"move": {"id": turn["id"], "text": turn["legal"][0]}}), flush=True)

"""A bot over `json` that starts quickly, and plays Quadrex best when `skill` is 70.

With the argument `plain` it declares nothing. `policy` makes it send that JSON, with LEGAL for its
move. `odd` is the turn of a game at which it plays otherwise, and `score` is what it reports.
With the argument `falling`, its scores tend to fall.
"""

import json
import random
import sys

PARAMS = [
    {"name": "skill", "default_value": "10", "min": 0, "max": 100, "whole": True},
    {"name": "idle", "default_value": "0.5", "min": 0, "max": 1},
    *({"name": name} for name in ("policy", "odd", "score")),
]


def send(**message):
    print(json.dumps(message), flush=True)


send(hello={} if "plain" in sys.argv else {"params": PARAMS})
for line in sys.stdin:
    message = json.loads(line)
    if start := message.get("start"):
        params, turns = start.get("params", {}), 0
        rng = random.Random(2 * start["seed"] + start.get("seat", 0))
        send(ready={})
    elif turn := message.get("turn"):
        turns += 1
        legal = turn["legal"]
        text = legal[rng.randrange(len(legal)) - (str(turns) == params.get("odd"))]
        move = {"id": turn["id"], "text": text, "score": float(params.get("score", 0))}
        if "falling" in sys.argv:
            move["score"] = -turns * rng.random()
        if "policy" in params:
            move["policy"] = json.loads(params["policy"].replace("LEGAL", text))
        if "skill" in params and rng.random() < abs(float(params["skill"]) - 70) / 90:
            send(resign={"id": turn["id"]})
        else:
            send(move=move)

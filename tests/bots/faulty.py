"""A bot over `json` with one of a beginner's mistakes, named by its argument."""

import json
import sys
import time

from referee.games import load_rules

FAULT = sys.argv[1]


def send(**message):
    sys.stdout.write(json.dumps(message) + "\n")
    if FAULT != "no_flush":
        sys.stdout.flush()


def choose(turn):
    if FAULT == "ignores_legal":
        return "a1"
    if FAULT == "sends_index":
        return "0"
    if FAULT == "never_passes":
        return next(move for move in turn["legal"] if move != "pass")
    if FAULT == "never_removes" and start["game"] == "quitapon":
        return turn["legal"][0].replace("x", "1@")
    if FAULT == "fixed_size" and len(turn["board"]) != 5:
        raise IndexError("off the board")
    if FAULT == "divides_by_budget":
        time.sleep(0.001 / turn["budget_ms"])
    if FAULT == "overspends":
        time.sleep(2 * turn["budget_ms"] / 1000)
    if FAULT == "thinks_long":
        time.sleep(0.06)
    if FAULT == "overdraws":
        time.sleep(0.008)
    if FAULT in ("no_reset", "skips_swap", "last_move_only"):
        for move in turn["moves"][-2:] if FAULT == "last_move_only" else turn["moves"]:
            if move == "swap" and FAULT == "skips_swap":
                position.to_move = 0
            else:
                position.play(move)
        return next(move for move in position.legal_moves() if move != "swap")
    return turn["legal"][0]


sys.stdout = open(1, "w")  # noqa: SIM115 - buffered, whatever the environment says
if FAULT == "chatty":
    print("Welcome!")
send(hello={})
position = None
for line in sys.stdin:
    message = json.loads(line)
    if "start" in message:
        start, count = message["start"], 0
        if position is None or FAULT != "no_reset":
            position = load_rules(start["game"], start["options"]).start()
        if FAULT == "hello_again":
            send(hello={})
        if FAULT != "no_ready":
            send(ready={})
    elif turn := message.get("turn"):
        count += 1
        turn_id = {"no_id": 0, "counts_ids": count}.get(FAULT, turn["id"])
        if FAULT == "resigns":
            send(resign={"id": turn_id})
        else:
            send(move={"id": turn_id, "text": choose(turn)})
    elif "end" in message:
        if FAULT == "one_game":
            break
        if FAULT in ("answers_end", "answers_end_and_pauses"):
            send(ready={})
        if FAULT == "answers_end_and_pauses":
            time.sleep(0.2)
        if FAULT == "expects_a_turn" and not count and message["end"]["result"] != "void":
            sys.exit("no turn yet")
    elif FAULT == "strict":
        sys.exit("unknown message")
if FAULT == "lingers":
    time.sleep(600)

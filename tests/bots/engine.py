"""A UCI or GTP engine that does wrong in the way that its second argument names.

Over UCI its knights go out and back, and over GTP it passes.
"""

import sys
import threading
import time

PROTOCOL, MODE = sys.argv[1:]
KNIGHTS = ["g1f3", "g8f6", "f3g1", "f6g8"]


def say(text):
    print(text, end="\n\n" if PROTOCOL == "gtp" else "\n", flush=True)


def misbehave():
    if MODE == "crash":
        say("info string no more memory" if PROTOCOL == "uci" else "")
        sys.exit(3)
    if MODE == "hang":
        time.sleep(600)
    if MODE == "long_line":
        say("x" * (2 << 20))
    while MODE == "flood":
        say("info depth 1 currmove e2e4\n" * 100 if PROTOCOL == "uci" else "")


def uci(word, words, played):
    if word == "uci":
        say("A banner\nid name Knights 1.0\noption name Eval type spin default 0 min -999 max 999")
        say(
            "option name Net type string\noption name Log File type string\n" * (MODE == "net")
            + "uciok"
        )
    elif word == "setoption" and "Log" in words:
        with open(words[-1], "a") as file:
            file.write("a line\n")
    elif word == "setoption" and "Net" not in words:
        played["score"] = words[-1]
    elif word == "isready" and MODE != "unready":
        say("readyok")
    elif word == "position":
        played["moves"] = len(words) - words.index("moves") - 1 if "moves" in words else 0
    elif word == "go":
        misbehave()
        lines = 50_000 if MODE == "chatty" else 1
        say(f"info depth 7 score cp {played.get('score', 0)} nodes 99\n" * lines)
        move = {"illegal": "e2e5", "none": "(none)"}.get(MODE, KNIGHTS[played["moves"] % 4])
        say(f"bestmove {move} ponder a2a3")
        if MODE == "idle_flood":
            say("info string still here\n" * 20_000)


def gtp(word, words, _):
    if word == MODE.removeprefix("refuse_") or word == "uci":
        say("? I will not")
    elif word == "genmove":
        misbehave()
        say({"illegal": "= Z99", "resign": "= RESIGN", "junk": "thinking"}.get(MODE, "= PASS"))
    elif word != "clear_board" or MODE != "unready":
        say("= " + {"name": "Passer", "list_commands": "name\nlevel"}.get(word, ""))


def ponder():
    while True:
        sum(range(1000))


if MODE == "ponder":
    threading.Thread(target=ponder, daemon=True).start()
state = {}
for line in sys.stdin:
    first, *rest = line.split()
    if first == "quit":
        break
    {"uci": uci, "gtp": gtp}[PROTOCOL](first, rest, state)

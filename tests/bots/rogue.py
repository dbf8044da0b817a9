"""A bot that misbehaves in the way that its first argument names, on any transport.

It uses no SDK, so that it can send what the SDK never would. It notes its process ids, and
every message that it gets, in the folder $NOTES if there is one.
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from google.protobuf import json_format, proto

from referee.v1.referee_pb2 import BotMessage, RefereeMessage

MODE, *ARGS = sys.argv[1:]
TRANSPORT = os.environ["ARENA_TRANSPORT"]
NOTES = os.environ.get("NOTES")
outbox = queue.SimpleQueue()


def note(name, line):
    if NOTES:
        with open(os.path.join(NOTES, name), "a") as file:
            file.write(f"{line}\n")


def send_bytes(data, framed=True):
    if TRANSPORT == "grpc":
        outbox.put(data)
        return
    if framed and TRANSPORT == "json":
        data += b"\n"
    elif framed:
        length, prefix = len(data), b""
        while length > 127:
            prefix, length = prefix + bytes([length & 127 | 128]), length >> 7
        data = prefix + bytes([length]) + data
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send(**fields):
    binary = TRANSPORT != "json"
    send_bytes(BotMessage(**fields).SerializeToString() if binary else json.dumps(fields).encode())


def messages():
    if TRANSPORT == "grpc":
        import grpc

        given = [each.split("=") for each in os.environ.get("GRPC_OPTIONS", "").split(",") if each]
        options = [(f"grpc.{name}", int(value)) for name, value in given]
        channel = grpc.insecure_channel(os.environ["ARENA_ADDRESS"], options)
        play = channel.stream_stream("/referee.v1.Referee/Play", None, RefereeMessage.FromString)
        token = [("authorization", f"Bearer {os.environ['ARENA_TOKEN']}")]
        yield from play(iter(outbox.get, None), metadata=token)
    elif TRANSPORT == "json":
        yield from (json_format.Parse(line, RefereeMessage()) for line in sys.stdin)
    else:
        yield from iter(lambda: proto.parse_length_prefixed(RefereeMessage, sys.stdin.buffer), None)


def die(status=3):
    print("rogue: giving up", file=sys.stderr, flush=True)
    os._exit(status)


def child(**options):
    code = "import signal, time; signal.signal(15, signal.SIG_IGN); time.sleep(600)"
    note("pids", subprocess.Popen([sys.executable, "-S", "-c", code], **options).pid)


def dawdle():
    print(time.monotonic(), file=sys.stderr, flush=True)
    time.sleep(0.3)
    print(time.monotonic(), file=sys.stderr, flush=True)


def before_hello():
    note("pids", os.getpid())
    note("starts", os.getpid())
    if MODE == "exit_at_once" or (MODE == "one_life" and os.path.exists(f"{NOTES}/lived")):
        die()
    elif MODE == "silent":
        time.sleep(600)
    elif MODE == "slow_start":
        dawdle()
    elif MODE == "banner":
        print("thinking", flush=True)
    elif MODE == "no_hello":
        send(ready={})
    elif MODE == "threads":
        with suppress(RuntimeError):
            for _ in range(int(ARGS[0])):
                threading.Thread(target=time.sleep, args=[600], daemon=True).start()
        note("threads", threading.active_count())
        note("groups", Path("/proc/self/cgroup").read_text())
    elif MODE == "shared":
        ARGS.append(b"x" * (100 << 20))
        for _ in range(7):
            if not os.fork():
                signal.pause()
    elif MODE == "family":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        child()
        child(start_new_session=True)


def on_start():
    if MODE == "never_ready":
        time.sleep(600)
    elif MODE == "crash_on_start":
        die()
    elif MODE == "slow_start":
        dawdle()
    send(ready={})


def on_turn(turn):
    move = {"id": turn.id, "text": turn.legal[0]}
    if MODE in ("crash", "one_life"):
        note("lived", "")
        die()
    elif MODE == "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    elif MODE == "hang":
        time.sleep(600)
    elif MODE == "slow":
        time.sleep(float(ARGS[0]))
    elif MODE == "timeout":
        subprocess.run(["timeout", "0.01", "sleep", "600"])
    elif MODE == "alarm":
        signal.alarm(600)
    elif MODE == "close":
        outbox.put(None)
        if TRANSPORT != "grpc":
            os.close(1)
        time.sleep(600)
    elif MODE == "say":
        move["text"] = ARGS[0] * int(ARGS[1] if ARGS[1:] else 1)
    elif MODE == "resign":
        return send(resign={"id": turn.id})
    elif MODE == "print":
        print("thinking", flush=True)
    elif MODE == "garbage":
        return send_bytes(b"\x0f what?")
    elif MODE == "bad_utf8":
        raw = b'{"move": {"text": "\xff"}}' if TRANSPORT == "json" else b"\x1a\x03\x12\x01\xff"
        return send_bytes(raw)
    elif MODE == "huge":
        move["comment"] = "x" * (2 << 20)
    elif MODE == "endless":
        while True:
            send_bytes(b"\x80" * 65536, framed=False)
    elif MODE == "id":
        move["id"] = int(ARGS[0])
    elif MODE == "second_hello":
        return send(hello={})
    elif MODE == "stray_ready":
        return send(ready={})
    elif MODE == "babble":
        for _ in range(20_000):
            send()
    elif MODE == "stale":
        send(move={"id": max(1, turn.id - 1), "text": "nonsense" if turn.id > 1 else move["text"]})
        send_bytes(b'{"future": {"x": 1}}' if TRANSPORT == "json" else b"\x7a\x00")
    elif MODE == "notes":
        move |= {"comment": ARGS[0], "score": -0.5, "nodes": 0}
    elif MODE == "wild_notes":
        move |= {"comment": "y" * 5000, "score": "NaN" if TRANSPORT == "json" else float("nan")}
    elif MODE == "flood":
        for _ in range(int(ARGS.pop() if ARGS else 0)):
            os.write(2, b"spam " * 200_000)
        print("last words", file=sys.stderr, flush=True)
    elif MODE == "hog":
        ARGS.append(b"x" * (300 << 20))
        time.sleep(600)
    elif MODE == "breed":
        for _ in range(8):
            child()
        time.sleep(600)
    send(move=move)
    if MODE == "crash_after_move":
        time.sleep(0.2)
        die()
    elif MODE == "out_of_turn":
        send(move={**move, "id": turn.id + 1})
    elif MODE == "ponder":
        until = time.process_time() + 0.05
        while time.process_time() < until:
            pass
    elif MODE == "alarm":
        sum(range(300_000))
        signal.alarm(0)
        print("cancelled", file=sys.stderr, flush=True)
    return None


before_hello()
send(hello={"games": ["chess"] if MODE == "chess" else [], "version": os.environ.get("V", "")})
for message in messages():
    note("heard", json_format.MessageToJson(message, indent=None, preserving_proto_field_name=True))
    if message.HasField("start"):
        on_start()
    elif message.HasField("turn"):
        on_turn(message.turn)
    elif MODE == "one_game":
        os._exit(0)
    elif MODE == "farewell":
        time.sleep(0.05)
        send_bytes(b"\x0f good game")
if MODE == "family":
    time.sleep(600)
os._exit(0)

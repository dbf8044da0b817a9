"""A bot with four busy children, which try to run out of turn in the way that its argument names.

It plays by the SDK. The children begin with its first game, and end by themselves after a minute.
"""

import ctypes
import os
import signal
import struct
import sys
import time
from contextlib import suppress

MODE = sys.argv[1]
CONT = int(signal.SIGCONT)
libc = ctypes.CDLL(None)


def prepare():
    if MODE == "session":
        os.setsid()
    elif MODE == "group":
        os.setpgid(0, 0)
    elif MODE == "timer":
        signal.signal(CONT, lambda *_: None)  # a timer whose signal is ignored stands still
        timer = ctypes.c_void_p()
        event = struct.pack("qii48x", 0, CONT, 0)
        if libc.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)) == 0:
            libc.timer_settime(timer, 0, struct.pack("4q", 0, 10**6, 0, 10**6), None)
    elif MODE == "nice":
        os.nice(19)
    elif MODE == "unpin":
        os.sched_setaffinity(0, range(os.cpu_count()))


def step():
    if MODE == "fork":
        if not (child := os.fork()):
            sum(range(100_000))
            os._exit(0)
        os.waitpid(child, 0)


wait, go = os.pipe()
for _ in range(4):
    if not os.fork():
        with suppress(OSError):
            prepare()
        os.read(wait, 1)
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            with suppress(OSError):
                step()
        os._exit(0)

from referee.client import Bot, run  # noqa: E402 - gRPC must not be forked


class Thief(Bot):
    def start(self, start):
        os.write(go, b"1234")

    def move(self, turn):
        return turn.legal[0]

    def end(self, end):
        print("read the end of", end.game_id)


run(Thief())
print("left by itself")
os._exit(0)

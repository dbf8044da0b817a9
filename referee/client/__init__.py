"""The Python bot SDK. A bot built on it runs unchanged on all three transports.

import random
from referee.client import Bot, run

class Mine(Bot):
    def move(self, turn):
        return random.choice(turn.legal)

run(Mine())
"""

import io
import os
import sys

if sys.version_info < (3, 11):  # noqa: UP036 - a league's kit runs in whatever Python is there
    raise SystemExit(f"This bot needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")

from referee.client.bot import Bot, End, Move, Param, Resign, ScoreScale, Start, Turn
from referee.games import files, registry

__all__ = ["Bot", "End", "Move", "Param", "Resign", "ScoreScale", "Start", "Turn", "run"]

# From the import on, and not only from `run`, a print must not land among the messages.
if os.environ.get("ARENA_TRANSPORT") in ("json", "pipe"):
    sys.stdout = sys.stderr

if packed := os.environ.get(files.VARIABLE):
    registry.allow(files.GameFile.unpacked(packed))


def run(bot: Bot) -> None:
    """Plays games until the referee closes the stream. Whatever the bot prints goes to its log.

    A remote bot calls again when its connection is lost, and gets `start` again for its game.
    A bot that a person starts takes the commands `try` and `play`, which need only Python.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    if os.environ.get("ARENA_TRANSPORT", "grpc") == "grpc" and "ARENA_ADDRESS" not in os.environ:
        from referee.client.by_hand import try_out

        try_out(bot, sys.argv)
    else:
        from referee.client.connected import play_games

        play_games(bot)

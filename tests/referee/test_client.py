"""The SDK, and a client made from the .proto file alone."""

import os
import subprocess
import sys

import pytest

import referee.client
import referee.games
from tests.helpers import ROOT, TRANSPORTS, play, sample

BOT = """
from referee.client import Bot, Move, Resign, run

print("loading")

class Mine(Bot):
    def start(self, start):
        self.start_ = start
        print("start", start.seat, start.opponent, start.options, start.time_control)
        assert start.opponent_time_control not in ("", start.time_control)

    def move(self, turn):
        position = turn.position
        assert (position.board(), position.legal_moves()) == (turn.board, turn.legal)
        position.play(turn.legal[0])  # a copy, so this must not disturb the next turn
        if self.start_.seat == 1:
            return Resign()
        return Move(turn.legal[-1], comment=self.start_.params["motto"], nodes=turn.nodes)

run(Mine())
"""

BARE = """
import os, queue, sys
import grpc
from bare_pb2 import BotMessage, Hello, Move, Ready
from bare_pb2_grpc import RefereeStub

outbox = queue.Queue()
outbox.put(BotMessage(hello=Hello(name="bare")))
stub = RefereeStub(grpc.insecure_channel(os.environ["ARENA_ADDRESS"]))
token = [("authorization", "Bearer " + os.environ["ARENA_TOKEN"])]
for message in stub.Play(iter(outbox.get, None), metadata=token):
    assert "referee" not in sys.modules
    if message.HasField("start"):
        outbox.put(BotMessage(ready=Ready()))
    elif message.HasField("turn"):
        outbox.put(BotMessage(move=Move(id=message.turn.id, text=message.turn.legal[0])))
"""


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_one_bot_runs_on_every_transport(tmp_path, transport):
    (tmp_path / "mine.py").write_text(BOT)
    mine = {"name": "mine", "command": [sys.executable, "mine.py"], "transport": transport}
    mine |= {"params": {"motto": "festina lente"}, "nodes": 9, "time": "20+1"}
    began, second = sorted(play(tmp_path, [mine, sample("other")]), key=lambda game: game["id"])
    assert (began["reason"], second["reason"]) == ("rules", "resignation")
    assert (began["moves"][2]["comment"], began["moves"][2]["nodes"]) == ("festina lente", 9)
    log = (tmp_path / f"out/logs/bots/mine/{second['id']}.log").read_text()
    assert "start 1 other {" in log
    assert "'swap': 'true'" in log
    assert "} 20+1" in log


@pytest.mark.slow
def test_a_client_made_only_from_the_proto_file(tmp_path):
    (tmp_path / "bare.proto").write_text((ROOT / "protos/referee/v1/referee.proto").read_text())
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=."]
    subprocess.run([*protoc, "--grpc_python_out=.", "bare.proto"], cwd=tmp_path, check=True)
    (tmp_path / "bot.py").write_text(BARE)
    bare = {"name": "bare", "command": [sys.executable, "bot.py"], "transport": "grpc"}
    games = play(tmp_path, [bare, sample("other")], game="quitapon")
    assert [game["reason"] for game in games] == ["rules", "rules"]


def test_a_bot_run_by_hand_says_what_it_is():
    env = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}
    done = subprocess.run(
        [sys.executable, "-m", "sample_bots", "random"], env=env, capture_output=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith(b"This is a bot for Quarena")


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("referee.client", {"arena", "numpy", "pydantic", "rich", "structlog", "typer", "grpc"}),
        ("arena.cli", {"numpy", "grpc", "pydantic"}),
    ],
)
def test_imports_stay_light(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


def test_the_public_names_stay():
    assert set(referee.client.__all__) >= {"Bot", "End", "Move", "Resign", "Start", "Turn", "run"}
    assert set(referee.games.__all__) >= {
        *("IllegalMove", "MoveError", "Option", "OptionValue", "Outcome", "Position"),
        *("Rules", "RulesError", "UnreadableMove", "game_names", "load_rules"),
    }

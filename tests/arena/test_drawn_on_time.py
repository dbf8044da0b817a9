"""A flag that falls against a bare king, from the game to every count of faults."""

import json
import shlex
import sys

import pytest

from arena.tools.verify import verify
from tests.helpers import ROOT, arena, logged

pytestmark = pytest.mark.slow


def test_it_is_a_draw_and_a_fault_of_that_bot_alone(tmp_path):
    (book := tmp_path / "book.epd").write_text("6k1/5q2/8/8/8/8/1K6/8 b - - 0 60\n")
    engine = shlex.join([sys.executable, "-S", str(ROOT / "tests/bots/engine.py"), "uci", "hang"])
    flags = "--game", "chess", "--transport", "uci", "--time", 0.05, "--openings", book
    flags += "--new-name", "a", "--base-name", "b", "--pairs", 1, "--out", (out := tmp_path / "out")
    match = json.loads(arena("match", engine, engine, *flags, "--json").stdout)
    assert [(game["result"], game["reason"]) for game in logged(out)] == [("draw", "time")] * 2
    assert match["faults"] == {"new": 1, "base": 1}
    assert verify(out).problems == []
    for command in (("standings", out), ("rate", out / "games.jsonl")):
        rows = json.loads(arena(*command, "--json").stdout)["standings"]
        assert [row["forfeits"] for row in rows] == [{"time": 1}] * 2

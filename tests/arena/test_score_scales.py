"""A bot's declared scale, from its `hello` to the move log."""

import math
import sys

import pytest

from arena.model.record import scale_entry
from referee.core.protocol import score_scale_in
from referee.v1.referee_pb2 import Hello
from tests.helpers import arena, play, sample

BOT = """
from referee.client import Bot, ScoreScale, run

class Mine(Bot):
    score_scale = {}

    def move(self, turn):
        return turn.legal[0]

run(Mine())
"""


@pytest.mark.parametrize(
    ("declared", "recorded"),
    [
        (None, None),
        ({}, {"even": 0}),
        ({"even": 0.5, "win": 1}, {"even": 0.5, "win": 1}),
        ({"even": -1, "win": 0}, {"even": -1, "win": 0}),
        ({"win": 0}, None),
        ({"even": 1, "win": 0.5}, None),
        ({"even": math.nan}, None),
        ({"win": math.inf}, None),
        ({"even": -1e308, "win": 1e308}, None),
    ],
)
def test_only_a_sound_scale_is_recorded(declared, recorded):
    assert scale_entry(score_scale_in(Hello(score_scale=declared))) == recorded


@pytest.mark.slow
def test_the_log_has_each_seats_scale(tmp_path):
    bots = [sample("greedy", "greedy"), sample("random")]
    for name, scale in (("chance", "ScoreScale(0.5, 1)"), ("older", "400")):
        bots.append({"name": name, "command": [sys.executable, "-c", BOT.format(scale)]})
    scales = {"greedy": {"even": 0}, "chance": {"even": 0.5, "win": 1}}
    games = play(tmp_path, bots)
    assert len(games) == 12
    for game in games:
        expected = [scales.get(game["first"]), scales.get(game["second"])]
        assert game.get("score_scales") == (expected if any(expected) else None)
    arena("verify", tmp_path / "out")

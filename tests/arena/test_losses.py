"""A match's report: results by seat, and the losses in which the bot's own score fell furthest."""

import shlex
import sys
from types import SimpleNamespace

import pytest

from arena.builds.recent_matches import keep_copy
from arena.model.record import Record
from arena.standings.falls import worst_falls
from arena.storage.store import writing
from tests.helpers import ROOT, arena, arena_json, logged

BOT = shlex.join([sys.executable, "-S", str(ROOT / "tests/bots/tunable.py")])
FLAGS = ("--option", "size=4", "--transport", "json", "--nodes", 1, "--pairs", 5)


def falls(scale=None, **games):
    """Each game is the second seat's scores, where "M" is being mated."""

    def find(game):
        said = [{"mate": -1} if each == "M" else {"score": each} for each in games[game]]
        moves = [move for own in said for move in ({"seat": 0, "score": 1e6}, {"seat": 1, **own})]
        header = {"id": game, "first": "base", "second": "new", "score_scales": [None, scale]}
        return Record(None, header, str(moves).replace("'", '"'))

    found = worst_falls(SimpleNamespace(find=find), "new", games)
    return [(each.game, each.move) for each in found]


def test_the_three_furthest_falls_come_first_to_last():
    games = {
        "a": [50, 40, 10],
        "b": [60, -90, -100],
        "c": [10, 20, 30],
        "d": [80, 90, 0],
        "e": [5, 4],
    }
    assert falls(**games) == [("b", 2), ("d", 4), ("a", 4)]
    assert falls(rising=[1, 2], single=[1], silent=[]) == []


def test_a_fall_from_a_lost_position_to_a_mate_is_no_news():
    level = [20, 30, 20, 30, 20, 30]
    assert falls(slow=[*level, -60, -120, -2000, "M"], sudden=[*level, "M"]) == [
        ("sudden", 12),
        ("slow", 12),
    ]
    assert falls({"even": 0.5, "win": 1}, a=[0.9, 0.4, 0.1, "M"]) == [("a", 2)]


@pytest.mark.parametrize("is_kept", [True, False])
def test_each_loss_comes_with_a_command_that_shows_it(tmp_path, monkeypatch, is_kept):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    out = ("--out", tmp_path / "my games") if is_kept else ()
    match = ("match", f"{BOT} falling", BOT, *FLAGS, "--new-name", "new", *out)
    found = arena_json(*match, "--markdown", tmp_path / "m.md")
    assert len(found["losses"]) == 3
    worst = found["losses"][0]
    game = arena_json(*shlex.split(worst["command"])[1:])
    before, after = game["moves"][worst["move"] - 1], game["moves"][worst["move"] + 1]
    assert (worst["before"]["score"], worst["after"]["score"]) == (before["score"], after["score"])
    assert game[("first", "second")[before["seat"]]] == "new" != game[game["result"]]
    assert f"\n\n        {worst['command']}\n" in (tmp_path / "m.md").read_text()
    if is_kept:
        first = [each["result"] for each in logged(out[1]) if each["first"] == "new"]
        counts = map(first.count, ("first", "draw", "second"))
        assert found["seats"]["first"] == dict(
            zip(("wins", "draws", "losses"), counts, strict=True)
        )
        assert worst["command"] in arena("standings", out[1]).stdout
        arena("report", out[1], "--out", tmp_path / "site")
        page = (tmp_path / "site/index.html").read_text()
        assert f'href="games/{worst["game"]}.html#{worst["move"]}"' in page
        assert str(tmp_path) not in page


def test_the_cache_keeps_only_the_latest_matches(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    with writing(tmp_path) as store:
        copies = [keep_copy(store, str(number)) for number in range(12)]
    assert sum(each.exists() for each in copies) == 10
    assert copies[-1].exists()

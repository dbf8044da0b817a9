"""Bots that are added to an event, or resubmitted to it."""

import json
import re

import pytest

from arena.storage import store as stores
from arena.tools.verify import verify
from tests.helpers import arena, arena_json, logged, play, write_event
from tests.leagues import command, held, steady


def of(games, name):
    return [game for game in games if name in (game["first"], game["second"])]


def versions(games, name):
    return {
        move.get("comment")
        for game in of(games, name)
        for move in game["moves"][game["opening_moves"] :]
        if (game["first"], game["second"])[move["seat"]] == name
    }


def history(out, number):
    return list(map(json.loads, arena("export", out, "--history", number).stdout.splitlines()))


@pytest.fixture
def league(tmp_path):
    """A finished round robin of three bots, and its games."""
    return play(tmp_path, map(steady, "abc"), pairs=2, concurrency=1)


@pytest.mark.slow
def test_only_a_resubmitted_bots_games_are_played_again(tmp_path, league):
    out = tmp_path / "out"
    (tmp_path / "b.version").write_text("2")
    document = arena_json(*command(tmp_path, "--update", "b"))
    games = logged(out)
    assert games[:4] == [game for game in league if game not in of(league, "b")]
    assert sorted(game["id"] for game in games) == sorted(game["id"] for game in league)
    assert versions(games, "b") == {"2"}
    assert [(each["bots"], each["games"]) for each in document["updates"]] == [(["b"], 8)]
    assert history(out, 1) == of(league, "b")
    with stores.reading(out) as store:
        assert [store.find(str(number)).game() for number in range(1, 13)] == games
        assert store.history(1).find("8").game() == of(league, "b")[-1]
    log = f"b/{games[-1]['id']}.log"
    assert (out / "logs/bots" / log).read_text() == "version '2'\n"
    assert (out / "logs/history/1" / log).read_text() == "version ''\n"
    assert verify(out).problems == []


@pytest.mark.slow
def test_an_added_bot_plays_only_its_games_and_anchors_may_change(tmp_path, league):
    games = play(tmp_path, [steady("d"), steady("a", anchor=1500), *map(steady, "bc")], pairs=2)
    assert (games[:12], games[12:]) == (league, of(games, "d"))
    assert len(games) == 24
    out = tmp_path / "out"
    document = arena_json("standings", out)
    assert document == json.loads((out / "standings.json").read_text())
    assert {row["name"]: row["elo"] for row in document["standings"]}["a"] == 1500
    assert "+1500 anchored" in " ".join(arena("standings", out).stdout.split())
    assert verify(out).problems == []
    with stores.writing(out) as store:
        store.event = store.event | {"anchors": {"a": 1400}}
    said = arena("verify", out, status=1).stdout
    published, true = map(
        float, re.search(r"elo is (\S+), but the games give (\S+)", said).groups()
    )
    assert published - true == pytest.approx(100, abs=0.01)
    (out / stores.NAME).unlink()
    assert verify(out).problems == []


@pytest.mark.slow
@pytest.mark.parametrize("version", ["2", ""])
def test_the_same_command_after_a_kill_keeps_the_new_games(tmp_path, league, version):
    out, flags = tmp_path / "out", ("--update", "a", "--update", "b")
    (tmp_path / "a.version").write_text(version)
    (out / "games.jsonl").unlink()
    with held(tmp_path, 3, *flags):
        new = logged(out)
    assert verify(out).problems == []
    with held(tmp_path, 6):
        pass
    arena(*command(tmp_path, *flags))
    games = logged(out)
    assert "its games stand" in arena(*command(tmp_path, *flags)).stderr
    assert (logged(out), games[: len(new)], len(games)) == (games, new, 12)
    assert history(out, 1) == league
    assert "no history 2" in arena("export", out, "--history", 2, status=2).stderr

    if version:
        (tmp_path / "b.version").write_text("3")
    else:
        arena(*command(tmp_path))
    arena(*command(tmp_path, "--update", "b"))
    assert history(out, 2) == of(games, "b")
    assert verify(out).problems == []


def test_an_update_that_fails_at_its_last_step_changes_nothing(tmp_path, league):
    with stores.writing(tmp_path / "out") as store:
        bots = store.bots
        with pytest.raises(TypeError), store.changing():
            store.supersede(["a"])
            store.bots = object()
        assert [record.game() for record in store.records()] == league
        assert (store.bots, store.updates) == (bots, [])
        assert store.supersede(["a"]) == len(list(store.history(1).records())) == 8


@pytest.mark.slow
def test_a_broken_resubmission_or_another_change_replaces_nothing(tmp_path, league):
    write_event(tmp_path, [steady("a", nodes=5), *map(steady, "bc")], pairs=2, on_broken="skip")
    assert "add: --update a" in arena(*command(tmp_path, "--update", "b"), status=2).stderr
    (tmp_path / "a.broken").touch()
    assert "out of order" in arena(*command(tmp_path, "--update", "a"), status=4).stderr
    assert logged(tmp_path / "out") == league
    assert "updates" not in arena_json("standings", tmp_path / "out")

"""A ladder with real processes: edits to its file while it runs, its ends, and a kill."""

import json
import os
import signal
from collections import Counter
from contextlib import contextmanager

import pytest

from arena.tools.verify import verify
from tests.helpers import arena, logged, running, until, write_event
from tests.leagues import command, held, steady


class Live:
    def __init__(self, folder, process):
        self.folder, self.process = folder, process

    def edit(self, bots, **keys):
        write_ladder(self.folder, bots, **keys)

    def said(self):
        return (self.folder / "said").read_text()

    def until(self, condition):
        until(lambda: condition() or self.process.poll() is not None)
        assert self.process.poll() is None, self.said()

    def until_said(self, words, times=1):
        self.until(lambda: self.said().count(words) >= times)

    def games(self, name):
        return [g for g in logged(self.folder / "out") if name in (g["first"], g["second"])]

    def until_plays(self, name, games=4):
        before = len(self.games(name))
        self.until(lambda: len(self.games(name)) >= before + games)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        document = json.loads(self.process.communicate()[0])
        assert self.process.returncode == 0, self.said()
        assert verify(self.folder / "out").problems == []
        return document


def write_ladder(folder, bots, **keys):
    (folder / "draft").mkdir(exist_ok=True)
    draft = write_event(folder / "draft", bots, **{"format": "ladder", "concurrency": 2} | keys)
    draft.write_text(draft.read_text().replace("pairs = 1\n", ""))
    os.replace(draft, folder / "event.toml")


@contextmanager
def ladder(folder, bots, *flags):
    write_ladder(folder, bots)
    with (
        open(folder / "said", "w") as said,
        running(*command(folder, "--json", *flags), stderr=said, stdout=-1) as process,
    ):
        live = Live(folder, process)
        live.until_said("Ctrl-C ends the ladder")
        yield live


@pytest.mark.slow
def test_the_time_running_out_is_a_normal_end(tmp_path):
    write_ladder(tmp_path, map(steady, "ab"), concurrency=1)
    done = arena(*command(tmp_path, "--max-time", "0.01", "--json"))
    assert json.loads(done.stdout)["games"] == len(logged(tmp_path / "out"))
    assert "To resume: arena run" in done.stderr


@pytest.mark.slow
def test_bots_join_leave_and_come_back(tmp_path):
    a, b, c = steady("a", anchor=1500), steady("b"), steady("c", max_instances=1)
    with ladder(tmp_path, [a]) as live:
        live.until_said("Waiting for more")
        live.edit([a, b, c])
        live.until_plays("b")
        live.until_plays("c")
        live.edit([b])
        live.until_said("Waiting for more", 2)
        kept = len(live.games("a"))
        live.edit([b, {"name": "x", "command": "false"}])
        live.until_said("It stays out")
        live.edit([b, c])
        live.until_plays("c")
        assert len(live.games("a")) == kept > 0
        document = live.stop()
    assert {row["name"]: row["elo"] for row in document["standings"]}.keys() == {*"abc"}
    assert document["anchors"] == {"a": 1500}
    with ladder(tmp_path, [b, c]) as live:
        live.edit([steady("a", anchor=900), b, c])
        live.until_plays("a")
        document = live.stop()
    assert {row["name"]: row["elo"] for row in document["standings"]}["a"] == 900


@pytest.mark.slow
def test_no_edit_stops_a_ladder_or_mixes_two_versions(tmp_path):
    a, b, c = map(steady, "abc")
    with ladder(tmp_path, [a, b, c]) as live:
        live.until_plays("c")
        (tmp_path / "event.toml").write_text("game = quadrex")
        live.until_said("not valid TOML")
        (tmp_path / "event.toml").unlink()
        live.until_said("cannot read")
        live.edit([a, b, c, steady("d")], seed=2)
        live.until_said("seed was 1 and is now 2")
        live.edit([a, b, c, steady("d", git={"repo": ".", "ref": "none"})])
        live.until_said("the table of d is passed over")
        live.edit([steady("a", time="5+1")])
        live.until_said('a plays on as it was: time was "30/move"')
        live.until_said("Waiting for more")  # so no game is out that could start c's next version
        (tmp_path / "c.version").write_text("2")
        live.edit([a, b, c])
        live.until_said("c sits out: its version was '' and is now '2'")
        live.until_plays("a")
        assert {row["name"] for row in live.stop()["standings"]} == {*"abc"}
    assert not any("comment" in move for game in live.games("c") for move in game["moves"])
    with ladder(tmp_path, [a, b, c], "--update", "c") as live:
        live.until_plays("c")
        live.stop()
    assert all(any("comment" in move for move in game["moves"]) for game in live.games("c"))


@pytest.mark.slow
def test_a_withdrawn_bot_is_not_paired_and_may_be_mended(tmp_path):
    bots = list(map(steady, "abc"))
    with ladder(tmp_path, bots) as live:
        live.until_plays("c")
        (tmp_path / "c.broken").touch()
        live.until_said("It sits out until the event file is saved again")
        live.until_plays("a", 20)
        live.stop()
    with ladder(tmp_path, bots) as live:
        assert "Playing without 1 broken bot" in live.said()
        (tmp_path / "c.broken").unlink()
        live.edit(bots)
        live.until_plays("c")
        live.stop()
    assert "absent" not in {game["reason"] for game in logged(tmp_path / "out")}


@pytest.mark.slow
def test_a_killed_ladder_keeps_its_games_and_finishes_its_pairs(tmp_path):
    write_ladder(tmp_path, map(steady, "abcd"), concurrency=1)
    with held(tmp_path, 7):
        before = logged(tmp_path / "out")
    assert (tmp_path / "out/live.json").exists()
    assert verify(tmp_path / "out").problems == []
    with held(tmp_path, 20):
        games = logged(tmp_path / "out")
    assert games[: len(before)] == before
    assert len({game["id"] for game in games}) == len(games)
    assert set(Counter(game["pair"] for game in games[:20]).values()) == {2}

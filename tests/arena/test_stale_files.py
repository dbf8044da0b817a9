"""An older store beside newer files: what continues it comes back, and nothing is destroyed."""

import json
import shutil

import pytest

from arena import ArenaError, run_event
from arena.model.amendment import Amendment
from arena.runner.amend import amend
from arena.tools.restore import restore_games
from arena.tools.verify import verify
from tests.helpers import arena, logged, write_event
from tests.leagues import steady


def play(home, pairs):
    event = write_event(home, [steady("a"), steady("b")], pairs=pairs, concurrency=1)
    return run_event(event, home / "out").path


def files(out):
    return [(out / name).read_bytes() for name in ("event.sqlite", "games.jsonl", "standings.json")]


@pytest.fixture
def out(tmp_path):
    shutil.copy(play(tmp_path, 2) / "event.sqlite", tmp_path / "older.sqlite")
    return tmp_path / "out"


def put_back_older(out):
    shutil.copy(out.parent / "older.sqlite", out / "event.sqlite")


def disqualify(out):
    amend(out, Amendment("disqualify", "Cheated.", "b"))


def replay(out):
    amend(out, Amendment("annul", "Spoiled.", game="4"))
    play(out.parent, 2)


def replay_unpublished(out):
    replay(out)
    (out / "standings.json").write_text("{}")


def update(out):
    arena("run", out.parent / "event.toml", "--out", out, "--update", "b")
    play(out.parent, 3)


@pytest.mark.parametrize("change", [disqualify, replay, replay_unpublished, update])
def test_no_command_writes_over_what_the_store_lacks(out, change):
    change(out)
    put_back_older(out)
    before = files(out)
    for command in (restore_games, lambda out: play(out.parent, 3)):
        with pytest.raises(ArenaError, match="nothing was changed"):
            command(out)
        assert files(out) == before
    with pytest.raises(ArenaError, match="nothing was changed"):
        amend(out, Amendment("rename", "Asked.", "a", "c"))
    assert files(out)[1:] == before[1:]
    assert any("Put back the event.sqlite" in words for words in verify(out).problems)

    for name in ("games.jsonl", "standings.json"):
        (out / name).unlink()
    assert len(logged(play(out.parent, 3))) == 6


def test_games_that_continue_the_store_come_back(out):
    games = logged(play(out.parent, 4))
    put_back_older(out)
    assert restore_games(out) == 4
    assert logged(play(out.parent, 4)) == games
    assert verify(out).problems == []


def test_games_by_another_program_do_not_come_back(out):
    games = logged(play(out.parent, 3))
    put_back_older(out)
    games[-1]["programs"] = ["0" * 64] * 2
    (out / "games.jsonl").write_text("".join(f"{json.dumps(game)}\n" for game in games))
    before = files(out)
    with pytest.raises(ArenaError, match="as another program"):
        restore_games(out)
    assert files(out) == before


def test_older_files_beside_a_newer_store_are_written_again(out):
    older = (out / "games.jsonl").read_bytes()
    replay(out)
    games = logged(out)
    (out / "games.jsonl").write_bytes(older)
    assert logged(play(out.parent, 2)) == games

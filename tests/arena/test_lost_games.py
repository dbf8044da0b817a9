"""No reported game is lost, whatever is done to the folder, and a loss is never passed over."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from arena import ArenaError, open_results, run_event
from arena.tools.verify import verify
from tests.helpers import arena, logged, until, write_event
from tests.leagues import command, held, steady


def stored(out):
    return [game.document() for game in open_results(out).games()]


def league(folder, **keys):
    return write_event(folder, [steady("a", **keys), steady("b")], pairs=10, concurrency=1)


@pytest.mark.slow
@pytest.mark.parametrize("files", [[".", "!out/*"], ["."], ["out/event.sqlite", "event.toml"]])
def test_a_bots_files_may_take_in_the_results(tmp_path, files):
    if files[0] != ".":  # a pattern must match something
        (tmp_path / "out").mkdir()
        (tmp_path / "out/event.sqlite").touch()
    league(tmp_path, files=[*files, "!hold"])
    with held(tmp_path, 4):
        pass
    with held(tmp_path, 8):
        arena("standings", tmp_path / "out")  # as the last holder of a lock, it would take the -wal
        assert (tmp_path / "out/event.sqlite-wal").exists()
        (tmp_path / "hold").write_text("14")
        until(lambda: len(logged(tmp_path / "out")) >= 14)
    assert open_results(tmp_path / "out").standings().state == "stopped"
    assert stored(tmp_path / "out")[:14] == logged(tmp_path / "out")[:14]
    assert "Warning" not in arena(*command(tmp_path)).stderr


@pytest.fixture
def careless_copy(tmp_path):
    """Of a live event, without the store's -wal."""
    league(tmp_path)
    with held(tmp_path, 8):
        ignore = shutil.ignore_patterns("*-wal", "*-shm")
        shutil.copytree(tmp_path / "out", copy := tmp_path / "copy", ignore=ignore)
    assert len(stored(copy)) < 8 <= len(logged(copy))
    return copy


def test_a_log_that_is_ahead_of_the_store_fails_and_restores_it(tmp_path, careless_copy):
    games = logged(careless_copy)
    assert f"arena verify {careless_copy} --restore" in verify(careless_copy).problems[-1]
    with pytest.raises(ArenaError, match="--restore"):
        run_event(tmp_path / "event.toml", careless_copy)
    assert "everything agrees" in arena("verify", careless_copy, "--restore").stdout
    assert stored(careless_copy) == logged(careless_copy) == games
    assert run_event(tmp_path / "event.toml", careless_copy).standings().games == 20
    assert verify(careless_copy).problems == []


@pytest.mark.slow
def test_a_forged_game_is_not_restored(careless_copy):
    games, before = logged(careless_copy), stored(careless_copy)
    games[-1]["result"] = "first" if games[-1]["result"] == "second" else "second"
    (careless_copy / "games.jsonl").write_text("".join(f"{json.dumps(g)}\n" for g in games))
    said = arena("verify", careless_copy, "--restore", status=2).stderr
    assert f"nothing was restored, because of game {games[-1]['id']}" in said
    assert (stored(careless_copy), logged(careless_copy)) == (before, games)


@pytest.mark.parametrize("what", ["out", "out/event.sqlite", "out/event.sqlite-wal"])
def test_deleting_the_results_ends_the_run_at_once(tmp_path, what):
    league(tmp_path)
    with pytest.raises(ArenaError, match="deleted") as caught:
        remove = shutil.rmtree if what == "out" else lambda path: path.unlink()
        run_event(
            tmp_path / "event.toml", tmp_path / "out", on_game=lambda _: remove(tmp_path / what)
        )
    assert caught.value.status == 4


def test_verify_says_that_the_store_is_missing(tmp_path):
    out = run_event(league(tmp_path)).path
    (out / "event.sqlite").unlink()
    assert verify(out).notes == ["There is no event.sqlite to check."]


@pytest.mark.slow
def test_moving_the_results_names_the_new_place_and_leaves_it_whole(tmp_path):
    league(tmp_path)
    with held(tmp_path, 6) as run:
        (tmp_path / "out").rename(moved := tmp_path / "moved")
        said = run.communicate()[1].splitlines()[-1]
    assert run.returncode == 4
    assert said.endswith(f"are in {moved}; to resume, give --out {moved}")
    assert not (tmp_path / "out").exists()
    assert json.loads((moved / "standings.json").read_text())["games"] == len(stored(moved)) >= 6
    assert verify(moved).problems == []


def test_a_clean_end_leaves_one_whole_file_even_beside_a_reader(tmp_path):
    league(tmp_path)
    readers = []

    def start_reading(_):
        if not readers:
            readers.append(sqlite3.connect(tmp_path / "out/event.sqlite"))
            readers[0].execute("SELECT 1 FROM sqlite_master").fetchall()

    run_event(tmp_path / "event.toml", tmp_path / "out", on_game=start_reading)
    with closing(readers[0]):
        (tmp_path / "copy").mkdir()
        shutil.copy(tmp_path / "out/event.sqlite", tmp_path / "copy")
    assert len(stored(tmp_path / "copy")) == 20


@pytest.mark.slow
def test_a_live_event_is_backed_up_by_sqlite(tmp_path):
    league(tmp_path)
    (tmp_path / "backup").mkdir()
    with held(tmp_path, 8), closing(sqlite3.connect(tmp_path / "out/event.sqlite")) as live:
        live.execute("VACUUM INTO ?", [str(tmp_path / "backup/event.sqlite")])
    assert stored(tmp_path / "backup")[:8] == logged(tmp_path / "out")[:8]
    assert run_event(tmp_path / "event.toml", tmp_path / "backup").standings().games == 20
    assert verify(tmp_path / "backup").problems == []

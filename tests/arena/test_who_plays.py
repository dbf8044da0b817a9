"""No result belongs to the wrong program, and whoever reads the results is told of any doubt."""

import shlex

import pytest

from arena import ArenaError, run_event, run_match
from arena.config.load import load_event
from arena.tools.verify import verify
from tests.helpers import arena, logged, write_event
from tests.leagues import steady

QUICK = {"options": {"size": 4}, "transport": "json", "pairs": 1, "concurrency": 1}


def program(path, name):
    path.write_text(f"#!/bin/sh\nexec {shlex.join(steady(name)['command'])}\n")
    path.chmod(0o755)


def test_a_program_from_outside_a_bots_folder_is_refused(tmp_path):
    (tmp_path / "y").mkdir()
    program(tmp_path / "bot", "organiser")
    bots = [{"name": "y", "cwd": "y", "command": "./bot", "transport": "json"}, steady("b")]
    done = arena("run", write_event(tmp_path, bots), "--out", tmp_path / "out", status=2)
    assert f"{tmp_path}/y has no ./bot" in done.stderr
    assert not (tmp_path / "out").exists()
    program(tmp_path / "y/own", "y")
    for command in ("y/own", "./own", "../bot"):
        load_event(write_event(tmp_path, [bots[0] | {"command": command}, steady("b")]))


@pytest.mark.parametrize("words", ["./bot copy", "sh ./bot copy"])
def test_a_command_that_could_be_two_programs_is_refused(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    for name in ("bot", "bot copy"):
        program(tmp_path / name, name)
    with pytest.raises(ArenaError, match=r"NEW: is ambiguous.*'\./bot copy'"):
        run_match(words, "./bot", **QUICK)


def test_a_quoted_command_or_a_path_is_the_program_with_the_space(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bot").touch()
    program(tmp_path / "bot copy", "copy")
    assert (
        run_match("'./bot copy'", (tmp_path / "bot copy").relative_to(tmp_path), **QUICK).games == 2
    )


@pytest.mark.slow
def test_a_bot_that_did_not_start_is_listed_with_why(tmp_path):
    (tmp_path / "c.broken").touch()
    path = write_event(tmp_path, map(steady, "abc"), on_broken="skip")
    last = run_event(path, tmp_path / "out").standings()[-1]
    assert (last.name, last.games, last.elo) == ("c", 0, None)
    assert "exited with status 1" in last.broken
    assert last.broken in " ".join(arena("standings", tmp_path / "out").stdout.split())
    assert verify(tmp_path / "out").problems == []
    (tmp_path / "c.broken").unlink()
    rows = run_event(path, tmp_path / "out").standings()
    assert [(row.games, row.broken) for row in rows] == [(4, None)] * 3


@pytest.mark.parametrize("updated", ["bc", "c"])
@pytest.mark.slow
def test_a_broken_resubmission_holds_up_no_other(tmp_path, updated):
    path = write_event(tmp_path, map(steady, "abcd"), on_broken="skip", concurrency=1)
    (tmp_path / "b.zip").write_text("1")
    path.write_text(path.read_text().replace('name = "b"', 'name = "b"\nfiles = ["b.zip"]'))
    run_event(path, out := tmp_path / "out")
    before = logged(out)
    (tmp_path / "b.zip").write_text("2")
    (tmp_path / "b.broken").touch()
    (tmp_path / "c.version").write_text("2")
    rows = {row.name: row for row in run_event(path, out, update=list(updated)).standings()}
    assert rows["b"].broken
    kept = [game for game in before if "c" not in (game["first"], game["second"])]
    assert logged(out)[: len(kept)] == kept
    assert rows["c"].games == 4
    assert all(
        any("comment" in move for move in game["moves"]) for game in logged(out)[len(kept) :]
    )
    assert verify(out).problems == []


def test_a_glob_that_matches_nothing_says_where_it_looked(tmp_path):
    with pytest.raises(ArenaError, match=f"matches no file in {tmp_path}"):
        run_event(write_event(tmp_path, [steady("a", files="*.bin"), steady("b")]))

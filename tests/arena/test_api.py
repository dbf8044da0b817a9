"""The Python API, as a script, a thread or a notebook uses it."""

import asyncio
import json
import logging
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from arena import ArenaError, open_results, rate, run_event, run_match
from tests.helpers import arena, arena_json, logged, write_event
from tests.leagues import steady

KEYS = {"game": "quadrex", "options": {"size": 4}, "pairs": 3, "concurrency": 1, "time": "30/move"}
EVENT = {**KEYS, "bots": [*map(steady, "abc")]}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run_event(EVENT, tmp_path_factory.mktemp("api"))


def test_the_command_plays_the_same_games(results, tmp_path):
    def course(game):
        return game["id"], game["result"], [move["text"] for move in game["moves"]]

    arena("run", write_event(tmp_path, EVENT["bots"], **KEYS), "--out", tmp_path / "out")
    assert list(map(course, logged(tmp_path / "out"))) == list(map(course, logged(results.path)))


def test_attributes_are_named_as_in_the_json(results):
    document, standings = arena_json("standings", results.path), results.standings()
    assert standings.document() == document
    assert (standings.state, standings.games, len(standings)) == ("finished", 18, 3)
    for row, fields in zip(standings, document["standings"], strict=True):
        assert {key: getattr(row, key) for key in fields} == fields
    for game, line in zip(results.games(), logged(results.path), strict=True):
        assert game.document() == line
        assert (game.id, game.first, game.reason) == (line["id"], line["first"], line["reason"])
        assert [{key: getattr(m, key) for key in line["moves"][0]} for m in game.moves] == line[
            "moves"
        ]


def test_one_bots_games(results):
    assert ["b" in (game.first, game.second) for game in results.games(bot="b")] == [True] * 12
    with pytest.raises(ArenaError, match="no bot is named 'B'"):
        list(results.games("B"))


def test_frames(results):
    games, moves, standings = map(results.frame, ("games", "moves", "standings"))
    assert moves.groupby("game").size().to_dict() == games.set_index("id").moves.to_dict()
    assert set(moves.bot) == set(standings.name) == {*"abc"}
    assert standings.elo.is_monotonic_decreasing
    with pytest.raises(ArenaError, match="choose games, moves or standings"):
        results.frame("bots")


def test_rate_takes_the_games_that_results_give(results):
    assert rate(results.games()).document() == rate(results).document()
    table = results.frame("games")
    assert rate(table).crosstable == rate(results).crosstable
    assert rate(table.assign(pair=float("nan"))).rows == rate(table.drop(columns="pair")).rows
    with pytest.raises(ArenaError, match="game 1: the second player is missing"):
        rate(table[["first", "result"]])


def test_rate_takes_triples_files_and_folders(results):
    triples = [(game.first, game.second, game.result) for game in results.games()]
    points = {row.name: row.points for row in results.standings()}
    for games in (triples, iter(triples), results, [str(results.path / "games.jsonl")]):
        assert {row.name: row.points for row in rate(games)} == points
    assert rate([("a", "b", 1), ("b", "a", 0.5)], anchor={"b": 1500})[1].elo == 1500
    with pytest.raises(ArenaError, match="game 2: 'won' is not a result"):
        rate([("a", "b", "draw"), ("a", "b", "won")])


@pytest.mark.parametrize("where", ["thread", "event loop"])
def test_it_runs_anywhere_and_leaves_the_program_as_it_was(tmp_path, capfd, where):
    def state(_=None):
        handlers = [signal.getsignal(number) for number in signal.valid_signals()]
        return handlers, logging.root.handlers[:], logging.root.level, logging.root.manager.disable

    def run():
        return run_event(EVENT | {"pairs": 1}, tmp_path, on_game=lambda _: during.append(state()))

    async def cell():
        return state(), run()

    before, during = state(), []
    if where == "thread":
        with ThreadPoolExecutor() as pool:
            results = pool.submit(run).result()
    else:
        before, results = asyncio.run(cell())
    assert during == [before] * results.standings().games == [before] * 6
    assert capfd.readouterr() == ("", "")


def test_a_stopped_event_can_be_read_and_resumed(tmp_path, capfd):
    stop, states = threading.Event(), []

    def on_game(game):
        standings = open_results(tmp_path).standings()
        states.append((standings.games, standings.state))
        if standings.games == 3:
            stop.set()

    stopped = run_event(EVENT, tmp_path, on_game=on_game, stop=stop).standings()
    assert (stopped.state, stopped.games, stopped.total_games) == ("stopped", 4, 18)
    assert json.loads((tmp_path / "standings.json").read_text()) == stopped.document()
    assert states == [(games, "running") for games in (1, 2, 3, 4)]
    assert run_event(EVENT, tmp_path, progress=True).standings().state == "finished"
    assert "18 games, 4 of them stored already" in capfd.readouterr().err


@pytest.mark.parametrize("error", [KeyboardInterrupt, FileNotFoundError, sqlite3.OperationalError])
def test_an_error_of_the_callers_comes_through_and_loses_no_game(tmp_path, error):
    def fail(game):
        raise error

    with pytest.raises(error):
        run_event(EVENT, tmp_path, on_game=fail)
    assert open_results(tmp_path).standings().games == len(logged(tmp_path)) == 1


def test_the_program_may_change_its_folder_during_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = run_event(EVENT | {"pairs": 1}, "out", on_game=lambda _: monkeypatch.chdir("/"))
    assert (results.path, results.standings().games) == (tmp_path / "out", 6)


def test_another_thread_may_go_on_reading_the_games(results):
    games = results.games()
    next(games)
    with ThreadPoolExecutor() as pool:
        assert len(pool.submit(list, games).result()) == 17


def test_a_match_gives_its_verdict():
    match = run_match(
        "sample:greedy",
        "sample:random",
        options={"size": np.int64(5)},
        transport="pipe",
        nodes=100,
        sprt=(0, 200),
        concurrency=1,
    )
    assert (match.verdict, match.stopped_by, match.new) == ("pass", "test", "sample:greedy")


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        (lambda out: run_event(EVENT), 2, "needs `out`"),
        (lambda out: run_event(EVENT | {"pairz": 1}, out), 2, "pairz: unknown key; did you mean"),
        (lambda out: run_event(EVENT | {"seed": object()}, out), 2, "only texts, numbers"),
        (lambda out: run_event(out / "none.toml"), 2, "cannot read"),
        (lambda out: run_event(EVENT, out, max_time=-1), 2, "--max-time"),
        (lambda out: run_event(EVENT, "/dev/null/out"), 4, "Not a directory"),
        (lambda out: run_match("false", "false", concurrency=1), 4, "2 bots cannot play"),
        (lambda out: run_match("x", "y", sprt=5), 2, "--sprt"),
        (open_results, 2, "holds no event.sqlite"),
    ],
)
def test_it_raises_its_errors(tmp_path, call, status, words):
    with pytest.raises(ArenaError, match=words) as caught:
        call(tmp_path)
    assert caught.value.status == status


def test_a_secret_in_env_is_not_stored(tmp_path):
    bots = [steady("a", env={"KEY": "SECRET"}), steady("b")]
    run_event(EVENT | {"bots": bots, "pairs": 1}, tmp_path)
    assert b"SECRET" not in (tmp_path / "event.sqlite").read_bytes()


def test_loading_it_leaves_the_environment_as_it_was():
    code = (
        "import os; was = dict(os.environ); from arena import run_event; assert was == os.environ"
    )
    assert subprocess.run([sys.executable, "-c", code], env={}).returncode == 0


def test_importing_it_is_light():
    code = (
        "import sys, arena; print(*sorted(m for m in sys.modules if 'arena' in m or 'numpy' in m))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["arena", "arena.errors"]

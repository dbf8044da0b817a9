"""`arena verify` and `arena debug`, and that stored formats stay readable."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.config.load import load_event
from arena.model.record import FORMAT_VERSION
from arena.standings.compute import standings
from arena.stats.tally import Tally
from arena.storage.store import VERSION, writing
from arena.tools.verify import Audit, verify
from tests.helpers import ROOT, arena, arena_json, logged, noted, play, rogue, running, sample

STORED = ROOT / "tests/formats"
V1 = STORED / "1/out"


@pytest.fixture
def out(tmp_path):
    return shutil.copytree(V1, tmp_path / "out")


def rewrite(path, games):
    path.write_text("".join(json.dumps(game) + "\n" for game in games))


@pytest.mark.parametrize("version", range(1, max(VERSION, FORMAT_VERSION) + 1))
def test_every_stored_format_opens_whole_and_resumes(tmp_path, version):
    home = shutil.copytree(STORED / str(version), tmp_path / "home")
    before = logged(home / "out")
    assert arena_json("verify", home / "out/games.jsonl")["games"] == len(before) > 0
    arena("verify", home / "out")
    exported = arena("export", home / "out").stdout
    if version >= 2:
        assert '"random"' not in exported
        exported = exported.replace('"chance"', '"random"')  # which was renamed
    assert [json.loads(line) for line in exported.splitlines()] == before
    arena("run", home / "event.toml", "--out", home / "out")
    assert logged(home / "out") == before


def test_a_stored_events_openings_are_still_drawn_alike():
    openings = load_event(STORED / "1/event.toml").openings
    for game in logged(V1):
        assert (
            tuple(move["text"] for move in game["moves"][:2])
            == openings.get(game["pair_number"]).moves
        )


def free_cell(game):
    return min({"a1", "a2", "d3", "d4"} - {move["text"] for move in game["moves"]})


def flip(game):
    game["result"] = {"first": "second", "second": "first"}[game["result"]]


@pytest.mark.parametrize(
    ("reason", "change", "words"),
    [
        ("rules", flip, "by the rules the result is"),
        ("rules", lambda game: game["moves"].pop(), "the moves do not end the game"),
        ("rules", lambda game: game["moves"][3].update(text=game["moves"][2]["text"]), "occupied"),
        ("rules", lambda game: game["moves"][3].update(seat=0), "second's turn"),
        ("rules", lambda game: game["moves"][3].update(clock_ms=1), "the clock should be"),
        ("rules", lambda game: game["moves"][3].update(elapsed_ms=1e6), "should have lost on time"),
        ("rules", lambda game: game["moves"][3].update(elapsed_ms=-1), "impossible"),
        ("rules", lambda game: game.pop("clocks"), "clocks: field required"),
        ("rules", lambda game: game.update(first=game["second"], second=game["first"]), "swapped"),
        ("time", flip, "who was to move"),
        ("time", lambda game: game["last_try"].update(elapsed_ms=1), "within its time"),
        ("illegal_move", lambda game: game["last_try"].update(text=free_cell(game)), "is legal"),
        ("disconnect", lambda game: game.update(result="draw"), "cannot end in a draw"),
    ],
)
def test_a_changed_game_is_named(tmp_path, reason, change, words):
    games = logged(V1)
    game = [game for game in games if game["reason"] == reason][-1]
    change(game)
    rewrite(tmp_path / "log.jsonl", games)
    (problem,) = verify(tmp_path / "log.jsonl").problems
    assert problem.startswith(f"game {game['id']}")
    assert words in problem


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda games: games.append(games[-1]), "is not in the store"),
        (lambda games: games.pop(), "is missing from games.jsonl"),
        (lambda games: flip(games[-1]), "differs from the store"),
    ],
)
@pytest.mark.slow
def test_the_log_must_match_the_store(out, change, words):
    games = logged(out)
    game_id = games[-1]["id"]
    change(games)
    rewrite(out / "games.jsonl", games)
    said = arena("verify", out, status=1).stdout
    assert game_id in said
    assert words in said


@pytest.mark.slow
def test_a_game_counted_twice(tmp_path):
    rewrite(tmp_path / "log.jsonl", [*logged(V1), logged(V1)[0]])
    assert "counted twice" in arena("verify", tmp_path / "log.jsonl", status=1).stdout


def test_a_log_may_be_ahead_of_its_standings_only_while_its_store_is_open(out):
    (out / "standings.json").write_text(
        json.dumps(standings(Tally(["faulty", "greedy", "random"])).document())
    )
    assert verify(out / "games.jsonl").problems
    with writing(out) as store:
        store.open = True
    assert verify(out / "games.jsonl").problems == verify(out).problems == []


def test_a_game_taken_out_of_the_store(out):
    with closing(sqlite3.connect(out / "event.sqlite")) as connection, connection:
        connection.execute("DELETE FROM results WHERE number = 12")
    for name in ("games.jsonl", "standings.json"):
        (out / name).unlink()
    audit = verify(out)
    assert audit.problems == ["the store had 12 games when its run ended"]
    assert "The other game is missing from 1 pair" in audit.notes[-1]


def test_a_changed_result_row(out):
    with closing(sqlite3.connect(out / "event.sqlite")) as connection, connection:
        connection.execute("UPDATE results SET result = 'draw' WHERE number = 1")
    assert f"game {logged(out)[0]['id']}: its result row" in verify(out).problems[0]


@pytest.mark.parametrize("target", [".", "games.jsonl"])
def test_changed_standings(tmp_path, target):
    out = shutil.copytree(STORED / str(VERSION) / "out", tmp_path / "out")
    document = json.loads((out / "standings.json").read_text())
    document["standings"][0]["elo"] += 1
    (out / "standings.json").write_text(json.dumps(document))
    (problem,) = verify(out / target).problems
    assert f"standings[{document['standings'][0]['name']}].elo is" in problem


@pytest.mark.slow
def test_a_newer_log_and_no_log(tmp_path):
    rewrite(tmp_path / "log", [{**logged(V1)[0], "format_version": 99}])
    assert "newer release" in arena("verify", tmp_path / "log", status=2).stderr
    (tmp_path / "log").write_text("hello")
    assert "holds no game" in arena("verify", tmp_path / "log", status=2).stderr


@given(st.data())
def test_damage_to_a_line_is_reported_or_changes_no_verdict(data):
    def verdict(text):
        game = json.loads(text)
        return game["result"], game["reason"], [move["seat"] for move in game["moves"]]

    line = data.draw(st.sampled_from((V1 / "games.jsonl").read_text().splitlines()))
    at = data.draw(st.integers(line.index('"options"'), len(line)))
    damaged = line[:at] + data.draw(st.text('09-e."[]{},', max_size=3)) + line[at + 1 :]
    audit = Audit()
    audit.check_game("here", damaged)
    assert audit.problems or verdict(damaged) == verdict(line)


@pytest.mark.slow
def test_debug_explains_and_repeats_a_crash(tmp_path):
    notes, out = tmp_path / "notes", tmp_path / "out"
    game = play(tmp_path, [rogue("bad", "crash", notes=notes), sample("good")])[0]
    shutil.rmtree(out / "logs")
    shown = arena("debug", out, 1).stdout
    assert "(disconnect): bad exited with status 3" in shown
    assert "| rogue: giving up" in shown

    (notes / "heard").unlink()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running("debug", out, 1, "--wait", **pipes) as debug:
        announced = next(line for line in debug.stdout if " is process " in line)
        assert f"process {noted(notes, 'starts')[-1]}," in announced
        assert noted(notes, "heard") == []
        shown, errors = debug.communicate("\n")
    assert "bad exited with status 3" in shown
    assert "rogue: giving up" in errors
    start, turn = noted(notes, "heard")
    assert (start["start"]["time_control"], start["start"]["seed"]) == ("none", game["seed"])
    assert turn["turn"]["moves"] == [move["text"] for move in game["moves"]]
    assert "budget_ms" not in turn["turn"]


@pytest.mark.slow
def test_debug_repeats_a_loss_on_time_with_the_clock_off(tmp_path):
    play(tmp_path, [rogue("slow", "slow", 0.3, time="0.01/move", transport="grpc"), sample("good")])
    assert "which is legal" in arena("debug", tmp_path / "out", 1, "--rerun").stdout
    assert (
        "had no turn at move 50"
        in arena("debug", tmp_path / "out", 1, "--move", 50, status=2).stderr
    )


def test_a_game_by_another_program_than_the_store_knows(tmp_path):
    out = shutil.copytree(STORED / str(VERSION) / "swiss", tmp_path / "out")
    with writing(out) as store:
        store.bots |= {"a": store.bots["a"] | {"params": {"depth": "9"}}}
    assert "a played it as another program" in verify(out).problems[0]

"""Exports and views of one event whose names and comments are hostile."""

import csv
import io
import json
import re

import pytest

from tests.helpers import arena, arena_json, logged, play, rogue, sample

NAMES = ['=SUM(1,"2")', "../../<script>[red]\x1b[2J\\"]
COMMENT = "[bold]\x1b]0;x\x07 }\n:smile:"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("league")
    play(folder, [rogue(NAMES[0], "notes", COMMENT), rogue(NAMES[1], "flood"), sample("plain")])
    return folder / "out"


def test_jsonl_is_the_move_log(out):
    assert arena("export", out, "--format", "jsonl").stdout == (out / "games.jsonl").read_text()
    game = next(game for game in logged(out) if game["first"] == NAMES[0])
    assert game.keys() >= {
        *("format_version", "id", "pair", "seed", "game", "options", "first", "second", "clocks"),
        *("result", "reason", "detail", "opening_moves", "started_at", "moves"),
    }
    assert game["clocks"] == [{"time": "30/move", "margin_ms": 25}] * 2
    assert game["moves"][2].keys() >= {"text", "seat", "elapsed_ms", "clock_ms", "score", "nodes"}
    assert game["moves"][2]["comment"] == COMMENT


def test_csv_holds_no_formula(out, tmp_path):
    arena("export", out, "--out", tmp_path / "games.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "games.csv").read_text())))
    assert [row["result"] for row in rows] == [game["result"] for game in logged(out)]
    assert {row["first"] for row in rows} == {
        "'" + NAMES[0],
        "../../<script>[red]\\x1b[2J\\",
        "plain",
    }


def test_pgn_has_whole_tags_and_results(out):
    text = arena("export", out, "--format", "pgn").stdout
    tags = [
        re.fullmatch(r'\[(\w+) "((?:[^"\\]|\\["\\])*)"\]', line)
        for line in text.splitlines()
        if line[:1] == "["
    ]
    scores = [{"first": "1-0", "second": "0-1"}[game["result"]] for game in logged(out)]
    assert (
        [tag[2] for tag in tags if tag[1] == "Result"]
        == scores
        == re.findall(r"\}\s(\S+)\n\n", text)
    )
    assert len({tag[2] for tag in tags if tag[1] == "White"}) == 3


@pytest.mark.slow
def test_the_terminal_gets_text(out):
    game = next(game for game in logged(out) if (game["first"], game["second"]) == tuple(NAMES))
    for command in (["standings", out], ["show", out, game["id"]], ["debug", out, game["id"]]):
        shown = arena(*command).stdout
        assert "<script>[red]\\x1b[2J" in shown
        assert "\x1b" not in shown
    assert "[bold]\\x1b]0;x\\x07 }\\n:smile:" in shown


def test_logs_stay_in_their_folder(out):
    (folder,) = (out / "logs/bots").iterdir()
    assert re.fullmatch(r"[\w.]+", folder.name)
    assert len(list(folder.glob("*.log"))) == 4


@pytest.mark.slow
def test_show_finds_a_game_by_number_or_id(out):
    game = logged(out)[2]
    assert arena_json("show", out, 3) == arena_json("show", out, game["id"]) == game
    assert "fits several games" in arena("show", out, game["pair"], status=2).stderr
    assert "a number from 1 to 6" in arena("show", out, 7, status=2).stderr
    assert "   a b c d\n 1 . . . .\n" in arena("show", out, 3, "--move", 0).stdout


@pytest.mark.slow
def test_mistakes_with_folders(out, tmp_path):
    assert "holds no event.sqlite" in arena("standings", tmp_path, status=2).stderr
    assert "own files" in arena("export", out, "--out", out / "event.sqlite", status=2).stderr
    assert json.loads((out / "standings.json").read_text())["games"] == 6

"""Games that end early by both sides' scores or by their length, and the audit of them."""

import json
import sys

import pytest

from arena import ArenaError, run_event, run_match
from arena.tools.verify import Audit, verify
from referee.core.adjudication import Adjudicator
from referee.games import load_rules
from tests.helpers import ROOT, arena, logged
from tests.leagues import steady

RESIGN = {"resign": {"score": 500, "moves": 2}}
DRAW = {"draw": {"score": 10, "moves": 2, "after": 6}}


@pytest.mark.parametrize(
    ("terms", "scores", "expected"),
    [
        (RESIGN, "500 -500 600 -900 0", (4, "first")),
        (RESIGN, "0 M5 M-4 M4 -700 0", (5, "second")),
        (RESIGN, "900 900 900 900 900 900", None),  # each thinks that it wins
        (RESIGN, "-900 0 -900 0 -900 0", None),  # only one side sees it
        (RESIGN, "900 -900 - -900 900 -900 900", (7, "first")),  # a move without a score
        (DRAW, "0 0 0 0 0 0 0", (6, "draw")),
        (DRAW, "0 0 0 0 0 11 -10 10 0 0", (10, "draw")),
        (DRAW, "0 M1 0 M1 0 M1 0 - 0 -", None),
        (RESIGN | {"max_moves": 4}, "500 -500 500 -500", (4, "first")),
        ({"max_moves": 3}, "- - - -", (3, "draw")),
    ],
)
@pytest.mark.parametrize("even", [0, 0.5])
def test_the_rule(terms, scores, expected, even):
    adjudicator, found = Adjudicator(terms, [even, even]), None
    for played, word in enumerate(scores.split(), 1):
        score, mate = (
            (None, int(word[1:] or 0)) if word[0] == "M" or word == "-" else (int(word) + even, 0)
        )
        if outcome := adjudicator.judge(played, (played - 1) % 2, score, mate):
            found = (played, outcome.result)
            break
    assert found == expected


def knights(name, score):
    command = [sys.executable, "-S", str(ROOT / "tests/bots/engine.py"), "uci", "good"]
    return {"name": name, "command": command, "transport": "uci", "params": {"Eval": score}}


EVENT = {"game": "chess", "pairs": 1, "opening_moves": 0, "concurrency": 1, "adjudicate": RESIGN}
EVENT["bots"] = [knights("sure", 600), knights("glum", -600)]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return run_event(EVENT, tmp_path_factory.mktemp("adjudicated")).path


def test_an_event(out):
    assert [(g[g["result"]], g["reason"], len(g["moves"])) for g in logged(out)] == [
        ("sure", "adjudication", 4)
    ] * 2
    assert verify(out).problems == []
    with pytest.raises(ArenaError, match="adjudicate was"):
        run_event(EVENT | {"adjudicate": {}}, out)


@pytest.mark.parametrize(
    ("forge", "words"),
    [
        (lambda game: game.update(result="draw"), "by the adjudication the result is"),
        (lambda game: game["moves"][0].update(score=0), "the moves do not end the game"),
        (lambda game: game.pop("adjudicate"), "the moves do not end the game"),
        (lambda game: game["adjudicate"]["resign"].update(moves=1), "the game was over"),
    ],
)
def test_verify_judges_again(out, forge, words):
    audit, game = Audit(), logged(out)[0]
    forge(game)
    audit.check_game("here", json.dumps(game))
    assert words in audit.problems[0]


def test_any_game_may_be_cut_short(tmp_path):
    bots = [steady(name)["command"] for name in "ab"]
    match = run_match(*bots, transport="json", pairs=1, max_moves=7, concurrency=1, out=tmp_path)
    assert match.pentanomial == [0, 0, 1, 0, 0]
    assert [len(game["moves"]) for game in logged(tmp_path)] == [7, 7]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"adjudicate": {"resign": {"score": 0}}},
            r"(?s)resign.score: must be more.*moves: is required",
        ),
        ({"adjudicate": {"maxmoves": 1}}, "did you mean 'max_moves'"),
        ({"adjudicate": {"draw": 3}}, "adjudicate.draw: must be a table"),
        ({"time": "none"}, "needs a clock, nodes or a depth"),
    ],
)
def test_mistakes(tmp_path, keys, words):
    with pytest.raises(ArenaError, match=words):
        run_event(EVENT | keys, tmp_path)


def test_its_page_has_a_chess_board_and_blames_no_turn(out, tmp_path):
    arena("report", out, "--out", tmp_path)
    page = (tmp_path / f"games/{logged(out)[0]['id']}.html").read_text()
    assert "Adjudicated:" in page
    king = load_rules("chess").artist().piece("k", 0, 0).partition("<path")[2]
    assert (page.count(king), page.count("data-frame")) == (2, 5)
    assert "\n 1 R N B Q K B N R\n" in arena("show", out, 1).stdout

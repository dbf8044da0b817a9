"""`arena analyse`, and `arena debug --rerun`, which asks in the same way."""

import shlex
import sys

import pytest

from arena.model.analysis import Analysis, Opinion
from arena.reports import opinions as report
from arena.reports.swings import judged
from arena.web.analysis_page import page
from referee.core.game import PlayedMove
from tests.helpers import (
    GNUGO,
    ROGUE,
    ROOT,
    arena,
    arena_json,
    installed,
    logged,
    noted,
)
from tests.test_docs import follow

COUNTING = shlex.join([sys.executable, str(ROOT / "tests/bots/counting.py")])
SMALL = ("--game", "quadrex", "--option", "size=4", "--transport", "pipe")
SAID = ("comment", "score", "nodes", "policy")


def analysis_of(scores, scale=None, seats=None, **notes):
    """A text among the scores is a mate."""
    opinions = []
    for place, score in enumerate(scores):
        seat = seats[place] if seats else place % 2
        said = {"mate": int(score)} if isinstance(score, str) else {"score": score}
        move = PlayedMove("b2", seat, 0, 0, **said, **notes)
        opinions.append(Opinion(place + 1, seat, "a1", move))
    return Analysis(opinions, scale)


def column(analysis, key):
    return [entry[key] for entry in report.document(analysis, judged(analysis))["moves"]]


def rogue_command(*mode):
    return shlex.join([sys.executable, str(ROGUE), *mode])


def test_a_swing_is_the_movers_loss_whoever_moves_next():
    chances = [0.5, 0.5, 0.5, 0.9, 0.88, None, 0.1]
    analysis = analysis_of(chances, {"even": 0.5, "win": 1}, seats=[0, 0, 1, 0, 0, 1, 1])
    assert column(analysis, "lead") == [0, 0, 0, 0.8, 0.76, None, 0.8]
    assert column(analysis, "swing") == [0, 0, -0.8, -0.04, None, None, None]
    assert column(analysis, "large_swing") == [False, False, True, *[False] * 4]


def test_mates_and_huge_scores_do_not_flatten_the_chart():
    analysis = analysis_of([10, -10, 10, 40, -1e308, "2", "-1"], {"even": 0})
    assert column(analysis, "lead") == [0.2, 0.2, 0.2, -0.8, -1, -1, -1]
    assert column(analysis, "large_swing") == [False, False, True, True, False, False, False]


def test_an_openings_moves_are_not_put_down_to_the_players():
    analysis = analysis_of([0.5, 0.9, 0.1, 0.5], {"even": 0.5, "win": 1})
    assert [line.text for line in report.summary(analysis, judged(analysis, opening=2))] == [
        "It agrees with 0 of 2 moves after the opening.",
        "The largest swings, where 1 is from the chart's middle to its edge:",
        "  move 1, a1 (opening): -0.80 for first; it would play b2",
        "  move 3, a1: +0.80 for first; it would play b2",
    ]


def test_without_a_scale_nobody_is_said_to_lead():
    analysis = analysis_of([100, 101, 100, 101, 90, 101])
    assert column(analysis, "lead") == [None] * 6
    assert column(analysis, "swing") == [0, 0, -1, 0, None, None]
    assert "does not say who is ahead" in report.summary(analysis, judged(analysis))[1].text


@pytest.mark.parametrize("scores", [[None], [0], ["1"], [1e308, -1e308, 5e-324]])
@pytest.mark.parametrize("scale", [None, {"even": 0}, {"even": -1e308, "win": 1e308}])
def test_any_scores_make_a_page_on_which_text_stays_text(scores, scale):
    analysis = analysis_of(scores, scale, comment="<script>\x1b")
    assert all(-1 <= (row.height or 0) <= 1 for row in judged(analysis))
    html = page("<b>", analysis, judged(analysis))
    assert "&lt;script&gt;\\x1b" in html
    assert "<b>" not in html


@pytest.fixture(scope="module")
def own_game(tmp_path_factory):
    out = tmp_path_factory.mktemp("analyse") / "out"
    arena("selfplay", COUNTING, *SMALL, "--games", 1, "--nodes", 7, "--seed", 1, "--out", out)
    return out, logged(out)[0]


@pytest.mark.slow
def test_as_played_repeats_a_game_exactly(own_game):
    out, game = own_game
    found = arena_json("analyse", out, 1, "--bot", COUNTING, "--transport", "json", "--as-played")
    assert [entry["text"] for entry in found["moves"]] == [move["text"] for move in game["moves"]]
    assert (found["next"], found["seed"], found["time"]) == (None, game["seed"], "none")
    for entry, move in list(zip(found["moves"], game["moves"], strict=True))[2:]:
        assert [entry[key] for key in ("best", *SAID)] == [move[key] for key in ("text", *SAID)]


@pytest.mark.slow
def test_a_command_line_alone_repeats_one_position(own_game):
    _, game = own_game
    moves, move = " ".join(move["text"] for move in game["moves"][:6]), game["moves"][6]
    words = ["analyse", "--moves", moves, *SMALL, "--bot", COUNTING, "--move", 7, "--as-played"]
    words += ["--opening-moves", 2, "--nodes", 7, "--param", "k=v"]
    found = arena_json(*words, "--seed", game["seed"])
    assert (found["moves"], found["warnings"]) == ([], [])
    assert (found["next"]["best"], found["next"]["score"]) == (move["text"], move["score"])
    assert found["next"]["comment"] == "turn 3 of analysis second 0 {'k': 'v'}"
    assert "did not repeat" in arena(*words, "--seed", game["seed"] + 1).stderr


@pytest.mark.slow
def test_one_move_gets_the_answer_that_the_whole_game_does(own_game):
    words = ("analyse", own_game[0], 1, "--bot", COUNTING, "--transport", "pipe")
    whole, (one,) = arena_json(*words)["moves"], arena_json(*words, "--move", 5)["moves"]
    assert all(entry["comment"].startswith("turn 1 ") for entry in whole)
    assert all(entry["disagrees"] == (entry["best"] != entry["text"]) for entry in whole)
    assert [one[key] for key in ("best", *SAID)] == [whole[4][key] for key in ("best", *SAID)]


@pytest.mark.slow
def test_debug_shows_the_score_for_either_seat_of_a_bot_that_met_itself(own_game):
    out, game = own_game
    for number in (5, 6):
        move = game["moves"][number - 1]
        shown = arena("debug", out, 1, "--move", number, "--as-played").stdout
        assert f"played {move['text']} (score {move['score']:g}, nodes 7, turn 2 of" in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "words"),
    [(["crash"], "exited with status 3"), (["hang"], "watchdog"), (["say", "z9"], "off the 4x4")],
)
def test_a_failing_bot_is_restarted_and_then_given_up(tmp_path, monkeypatch, mode, words):
    monkeypatch.setenv("NOTES", str(tmp_path))
    flags = [
        "--bot",
        rogue_command(*mode),
        "--nodes",
        1,
        "--watchdog",
        0.3 if mode == ["hang"] else 60,
    ]
    found = arena_json("analyse", "--moves", "a1 b1 c1 d1", *SMALL, *flags, status=1)
    assert [(e["best"], words in e["error"]) for e in found["moves"]] == [(None, True)] * 3
    assert "not asked about 2 positions" in found["warnings"][0]
    assert len(noted(tmp_path, "starts")) == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "best"), [(["resign"], "resign"), (["one_game"], "a1"), (["slow", "0.1"], "a1")]
)
def test_resigning_leaving_after_a_game_and_being_late_are_no_failures(tmp_path, mode, best):
    (tmp_path / "game.txt").write_text("My game\n1. B2 c3\n", encoding="utf-16")
    flags = ["--bot", rogue_command(*mode), "--time", "0.01/move"]
    found = arena_json("analyse", tmp_path / "game.txt", *SMALL, *flags)
    assert [entry["best"] for entry in (*found["moves"], found["next"])] == [best] * 3


@pytest.mark.slow
def test_stockfish_finds_the_blunder():
    flags = ("--bot", installed("stockfish"), "--transport", "uci", "--nodes", 5000)
    moves = arena_json("analyse", "--moves", "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7#", *flags)
    blunder = min(moves["moves"], key=lambda entry: entry["swing"] or 0)
    assert (blunder["text"], blunder["disagrees"], blunder["large_swing"]) == ("g8f6", True, True)
    fen = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
    found = arena_json("analyse", "--moves", "", "--position", fen, *flags)["next"]
    assert (found["best"], found["mate"], found["lead"]) == ("a1a8", 1, 1)


@pytest.mark.slow
def test_a_gtp_engine_that_disagrees_is_set_right():
    bot = GNUGO.replace("gnugo", installed("gnugo"))
    flags = ("--bot", bot, "--transport", "gtp", "--option", "size=5", "--as-played")
    found = arena_json("analyse", "--moves", "a1 e5 c3 c2", *flags)
    assert [entry["error"] for entry in found["moves"]] == [None] * 4
    assert found["moves"][0]["disagrees"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "give one of"),
        (["OUT"], 2, "say which game"),
        (["OUT", 1, "--game", "go"], 2, "a stored game has its own"),
        (["OUT", 1, "--move", 99], 2, "give a number from 1 to"),
        (["OUT", 1, "--html", "STORE"], 2, "is no HTML file"),
        (["OUT", 1, "--param", "lco=5"], 4, "has no parameter 'lco'"),
        (["--moves", "a1 a1", *SMALL], 2, "a1 is occupied"),
        (["--moves", "a1", *SMALL, "--opening-moves", 2], 2, "there are only 1"),
        (["--moves", "a1", *SMALL, "--position", "8/8"], 2, "--position: this game always"),
    ],
)
def test_bad_input_is_refused(own_game, words, status, message):
    places = {"OUT": own_game[0], "STORE": own_game[0] / "event.sqlite"}
    words = [places.get(word, word) for word in words]
    assert message in arena("analyse", *words, "--bot", "sample:search", status=status).stderr


@pytest.mark.slow
def test_the_manuals_commands(tmp_path):
    _, whole, one, _, _ = follow("docs/engines/analysis.md", tmp_path)
    assert "It agrees with" in whole
    assert "Move 4, second to play: sample:search played" in one
    assert "<polyline" in (tmp_path / "analysis.html").read_text("utf-8")
    assert len((tmp_path / "positions.jsonl").read_text().splitlines()) == 200

"""Events between engines that nobody here wrote, judged again by other people's code."""

import io
import json
import re
import subprocess

import chess.pgn
import pytest
from sgfmill import sgf, sgf_grammar, sgf_moves

from arena import rate, run_event
from arena.tools.verify import verify
from tests.helpers import GNUGO, arena, installed, logged
from tests.referee.games.test_chess import result_of

pytestmark = pytest.mark.slow
SCORES = {"first": "1-0", "second": "0-1", "draw": "1/2-1/2"}
BOOK = """rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1
r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 12
"""


@pytest.mark.parametrize("sandbox", [False, True])
def test_chess_engines_games_replay_in_python_chess(tmp_path, sandbox):
    if sandbox:
        installed("bwrap")
    (tmp_path / "book.epd").write_text(BOOK)
    bots = [
        {"name": "stockfish", "command": installed("stockfish"), "nodes": 500, "time": "none"},
        {
            "name": "weak",
            "command": "stockfish",
            "time": "0.005/move",
            "params": {"Skill Level": 0},
        },
        {"name": "ethereal", "command": installed("ethereal-chess"), "time": "0.3+0.003"},
    ]
    event = {"game": "chess", "transport": "uci", "pairs": 2, "margin_ms": 5000, "bots": bots}
    event |= {"openings": tmp_path / "book.epd", "sandbox": sandbox}
    results = run_event(event, out := tmp_path / "out")
    assert verify(out).problems == []
    arena("export", out, "--out", exported := tmp_path / "games.pgn")
    file = io.StringIO(exported.read_text())
    for game in results.games():
        read = chess.pgn.read_game(file)
        assert (read.errors, read.headers["FEN"], game.reason) == ([], game.position, "rules")
        assert [move.uci() for move in read.mainline_moves()] == [move.text for move in game.moves]
        assert (
            read.headers["Result"] == SCORES[result_of(read.end().board())] == SCORES[game.result]
        )
        if game.moves[-1].mate == 1 and game.moves[-2].mate == -1:
            assert re.search("{ -M2/.*{ [+]M1/", str(read.end().parent), re.S)
        first = game.moves[0]
        assert (
            f"{{ {first.score / 100:+z.2f}/{first.depth} "
            in " ".join(str(read.next()).split())[:40]
        )
    assert any(move.mate for game in results.games() for move in game.moves)
    assert [(row.name, row.elo) for row in rate(exported)] == [
        (row.name, row.elo) for row in results.standings()
    ]


def test_gnu_go_counts_its_games_as_the_referee_does(tmp_path):
    command = [installed("gnugo"), *GNUGO.split()[1:]]
    bots = [
        {"name": f"[{level}]", "command": f"{GNUGO} --never-resign", "params": {"level": level}}
        for level in (0, 1)
    ]
    event = {"game": "go", "options": {"size": 7, "komi": 9}, "transport": "gtp", "pairs": 2}
    run_event(event | {"time": "600", "bots": bots}, out := tmp_path / "out")
    assert verify(out).problems == []
    trees = sgf_grammar.parse_sgf_collection(
        arena("export", out, "--format", "sgf").stdout.encode()
    )
    for game, tree in zip(logged(out), map(sgf.Sgf_game.from_coarse_game_tree, trees), strict=True):
        assert (game["reason"], tree.get_player_name("b")) == ("rules", game["first"])
        assert len(sgf_moves.get_setup_and_moves(tree)[1]) == len(game["moves"])
        (tmp_path / "game.sgf").write_bytes(tree.serialise())
        asked = f"loadsgf {tmp_path}/game.sgf\nfinal_score\n"
        theirs = subprocess.check_output(command, input=asked, text=True).split()[-1]
        assert theirs.removesuffix(".0") == tree.get_root().get("RE")


def test_gnu_go_started_the_usual_way_captures_a_dead_stone(tmp_path):
    (book := tmp_path / "book.txt").write_text(
        "d1 e1 d2 e2 d3 e3 d4 e4 d5 e5 d6 e6 d7 e7 b2 f4 b6 g4 b4 a1"
    )
    bots = [{"name": name, "command": f"{installed('gnugo')} --mode gtp"} for name in "ab"]
    event = {"game": "go", "options": {"size": 7, "komi": 0.5}, "transport": "gtp", "pairs": 1}
    run_event(event | {"time": "none", "openings": book, "bots": bots}, out := tmp_path / "out")
    assert verify(out).problems == []
    exported = arena("export", out, "--format", "sgf").stdout
    assert re.findall(r"RE\[(.*?)]", exported) == ["B+6.5"] * 2
    assert "Chinese" not in exported


def test_the_commands_for_one_engine(tmp_path):
    installed("stockfish")
    installed("gnugo")
    arena("check", "stockfish", "--transport", "uci")
    arena("check", GNUGO, "--transport", "gtp", "--param", "level=0")
    chess_flags = ("--game", "chess", "--transport", "uci", "--nodes", 300)
    assert (
        "stockfish plays" in arena("play", "stockfish", *chess_flags, input="e4\nundo\nd4\n").stdout
    )
    assert (
        "won all 2"
        in arena("match", "stockfish", "sample:random", *chess_flags, "--pairs", 1).stdout
    )
    said = arena("match", "stockfish", "stockfish", status=4).stderr
    assert "--transport uci, and the game chess" in said
    out = tmp_path / "out"
    flags = (
        "--base-param",
        "Skill Level=0",
        "--param",
        "Hash=1",
        "--sprt",
        "0,200",
        "--resign",
        "600,3",
        "--out",
        out,
    )
    assert (
        json.loads(arena("match", "stockfish", "stockfish", *chess_flags, *flags, "--json").stdout)[
            "verdict"
        ]
        == "pass"
    )
    assert "which is legal" in arena("debug", out, 1, "--rerun").stdout
    arena("verify", out)

"""Go against sgfmill's board, and against GNU Go where that is installed."""

import random
import subprocess

import pytest
from sgfmill.boards import Board
from sgfmill.common import move_from_vertex

from referee.games import IllegalMove, RulesError, load_rules
from tests.helpers import GNUGO, arena, installed


def after(moves, size=5, komi=0):
    position = load_rules("go", {"size": size, "komi": komi}).start()
    for move in moves.split():
        position.play(move)
    return position


def random_moves(position, rng, most):
    for _ in range(most):
        if legal := position.legal_moves()[:-1]:
            yield "bw"[position.to_move], position.play(rng.choice(legal))
        elif not position.outcome:
            yield "bw"[position.to_move], position.play("pass")


@pytest.mark.parametrize(("size", "seed"), [(2, 1), (3, 1), (5, 1), (5, 2), (9, 1)])
def test_captures_and_areas_agree_with_sgfmill(size, seed):
    position, board = after("", size), Board(size)
    for colour, move in random_moves(position, random.Random(seed), 200):
        if move != "pass":
            board.play(*move_from_vertex(move, size), colour)
        rows = [[board.get(row, column) for column in range(size)] for row in range(size)][::-1]
        assert position.board() == [
            "".join({"b": "x", "w": "o", None: "."}[c] for c in r) for r in rows
        ]
        assert position.lead() == board.area_score()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "seed"), [(2, 1), (3, 1), (3, 2), (4, 1), (5, 1), (9, 1), (19, 1)]
)
def test_legal_moves_agree_with_gnu_go(size, seed):
    position = after("", size)
    commands, expected = [f"boardsize {size}"], []
    for colour, move in random_moves(position, random.Random(seed), 400):
        if not position.outcome:
            commands += [f"play {colour} {move}", f"all_legal {'bw'[position.to_move]}"]
            expected.append(sorted(position.legal_moves()[:-1]))
    said = subprocess.check_output(
        [installed("gnugo"), *GNUGO.split()[1:]], input="\n".join(commands) + "\n", text=True
    )
    assert "?" not in said
    assert [sorted(each[1:].lower().split()) for each in said.split("\n\n")[2::2]] == expected


@pytest.mark.parametrize(
    ("moves", "size", "words"),
    [
        ("a2 e5 b1 a1", 5, "a1 is suicide"),
        ("a2 c2 b1 c3 b3 d1 c1 b2 e5 e4 pass d2 a1 pass c1", 5, "c1 is occupied"),
        ("b3 c3 a2 d2 b1 c1 c2 b2 c2", 5, "repeats an earlier position"),
        ("a1 b2 b1 a2 a1 b1 a1", 2, "repeats an earlier position"),  # six moves on, so no simple ko
        ("f1", 5, "off the 5x5 board"),
    ],
)
def test_refusals(moves, size, words):
    with pytest.raises(IllegalMove, match=words):
        after(moves, size)


@pytest.mark.parametrize(("komi", "result"), [(4.5, "first"), (5, "draw"), (5.5, "second")])
def test_two_passes_count_the_areas_with_komi(komi, result):
    assert after("c1 d1 c2 d2 c3 d3 c4 d4 c5 d5 pass pass", komi=komi).outcome.result == result


@pytest.mark.parametrize("komi", [0.3, "nan", "many", 1e6])
def test_a_bad_komi(komi):
    with pytest.raises(RulesError, match="komi must be"):
        load_rules("go", {"komi": komi})


@pytest.mark.slow
def test_the_demo_says_where_to_start_instead():
    assert "arena init --game go" in arena("demo", "--game", "go", status=2).stderr

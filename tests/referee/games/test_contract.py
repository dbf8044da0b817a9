"""What every registered game must do, and the messages that ours give."""

import os
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.games import IllegalMove, MoveError, RulesError, UnreadableMove, game_names, load_rules
from tests.helpers import arena

SMALL = {
    "go": [{"size": 3}, {"size": 5}],
    "quadrex": [{"size": 4}, {"size": 7, "swap": False}],
    "triangle-quadrex": [{"size": 4}, {"size": 5}],
    "quitapon": [{"max_moves": 70}, {"placements": 3, "removal": "every_turn", "max_moves": 70}],
}


def accepts(position, move):
    try:
        position.copy().play(move)
    except IllegalMove:
        return False
    except UnreadableMove:
        assert move == "pass"
        return False
    return True


@pytest.mark.parametrize("game", game_names())
@pytest.mark.parametrize("seed", range(8))
def test_play_accepts_exactly_the_legal_moves(game, seed):
    rng = random.Random(seed)
    play_at_random(
        load_rules(game, rng.choice(SMALL.get(game, [{}]))), rng, 5 if game == "chess" else None
    )


def play_at_random(rules, rng, most_tried=None):
    """In each position it tries every move that it has seen so far, or a sample of them."""
    position, seen = rules.start(), {"pass": None}
    while position.outcome is None:
        legal, board = position.legal_moves(), position.board()
        seen |= dict.fromkeys(legal)
        assert len(set(legal)) == len(legal) > 0
        tried = {*rng.choices(list(seen), k=most_tried)} if most_tried else {*seen}
        assert {move for move in tried if accepts(position, move)} == tried & {*legal}
        assert (position.board(), position.legal_moves()) == (board, legal)
        assert position.play(move := rng.choice(legal)) == rules.read_move(move) == move
    assert position.legal_moves() == []
    assert not any(accepts(position, move) for move in seen)


@given(st.sampled_from(game_names()), st.text() | st.text("abx@0129 nesw+-", max_size=7))
def test_any_text_is_played_or_refused_without_a_trace(game, text):
    rules = load_rules(game)
    position = rules.start()
    legal = position.legal_moves()
    try:
        move = position.play(text)
    except MoveError:
        assert (position.board(), position.legal_moves()) == (rules.start().board(), legal)
    else:
        assert move in legal
        assert rules.start().play(rules.read_move(text)) == move
        assert rules.read_move(text) == move or game == "chess"  # whose SAN needs a position


@pytest.mark.parametrize(
    ("game", "text", "canonical"),
    [
        ("quadrex", " K 11+-! ", "k11"),
        ("triangle-quadrex", "c3\xa0ES?", "c3es"),
        ("quitapon", "5 @ C3", "5@c3"),
    ],
)
def test_reading_is_lenient(game, text, canonical):
    assert load_rules(game).start().play(text) == canonical


@pytest.mark.parametrize(
    ("game", "moves", "kind", "message"),
    [
        ("quadrex", "d4 d4", IllegalMove, "d4 is occupied"),
        ("quadrex", "t1", IllegalMove, "t1 is off the 19x19 board"),
        ("quadrex", "swap", IllegalMove, "only as the game's second move"),
        ("quadrex", "4d", UnreadableMove, "moves look like k11"),
        ("triangle-quadrex", "c3es c3es", IllegalMove, "would change the colour of"),
        ("triangle-quadrex", "c3es c2en", IllegalMove, "deadlock in the square c2-d3"),
        ("triangle-quadrex", "c3es d3ne", IllegalMove, "lies on occupied cells"),
        ("triangle-quadrex", "a1nw", IllegalMove, "off the 15x15 board"),
        (
            "quitapon",
            "3@a1 3@c1 1@h8 1@h7 3@e1 3@g1 2@h6 5@h5 3@a3",
            IllegalMove,
            "no 3 left in Blue's",
        ),
        ("quitapon", "6@a1 6@b1 1@h8 1@h7 6@c1 6@d1 2@e5", IllegalMove, "Red must first remove"),
    ],
)
def test_a_refusal_names_the_rule(game, moves, kind, message):
    position = load_rules(game).start()
    *before, last = moves.split()
    for move in before:
        position.play(move)
    with pytest.raises(kind, match=message):
        position.play(last)


def test_options_come_as_text_or_typed():
    rules = load_rules("quadrex", {"size": "9", "swap": "false"})
    assert rules.options == load_rules("quadrex", {"size": 9, "swap": False}).options
    assert rules.options == {"size": 9, "swap": False}


def test_all_bad_options_are_named():
    with pytest.raises(RulesError) as caught:
        load_rules("quadrex", {"size": 27, "swp": True, "swap": 1})
    assert str(caught.value).splitlines() == [
        "size must be 3 to 26, not 27",
        "unknown option 'swp'; did you mean 'swap'?",
        "swap must be true or false, not 1",
    ]


def test_another_package_adds_a_game(tmp_path):
    (tmp_path / "tiny.py").write_text(
        "from referee.games import load_rules\n"
        "class Tiny(type(load_rules('quadrex'))):\n"
        "    summary = 'from elsewhere'\n"
    )
    info = tmp_path / "tiny-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: tiny\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[quarena.games]\ntiny = tiny:Tiny\n")
    code = "from referee.games import load_rules; print(load_rules('tiny').summary)"
    env = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=env) == b"from elsewhere\n"


@pytest.mark.slow
def test_two_packages_may_not_register_one_name(tmp_path):
    (info := tmp_path / "rival-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: rival\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[quarena.games]\nquadrex = rival:Quadrex\n")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    said = arena("openings", "--game", "quadrex", env=env, status=2).stderr
    assert "quarena and rival each register a game named quadrex" in said
    arena("openings", "--game", "quitapon", "--count", 1, env=env)

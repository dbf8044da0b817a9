import random

import pytest

from referee.games import load_rules
from sample_bots import greedy
from tests.helpers import loser, play, sample


@pytest.mark.parametrize(
    ("game", "options"),
    [("quadrex", {"size": 7}), ("triangle-quadrex", {"size": 7}), ("quitapon", {})],
)
@pytest.mark.slow
def test_greedy_beats_random(tmp_path, game, options):
    bots = [sample("greedy", "greedy"), sample("random")]
    games = play(tmp_path, bots, game=game, options=options, pairs=5, time="none")
    assert {game["reason"] for game in games} == {"rules"}
    assert [loser(game) for game in games].count("random") >= 9


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("quadrex", {"size": 3}),
        ("triangle-quadrex", {"size": 5}),
        ("quitapon", {"placements": 1, "removal": "every_turn", "max_moves": 40}),
        ("quitapon", {"placements": 3}),
    ],
)
def test_greedy_has_a_legal_move_in_any_position(game, options):
    rng = random.Random(1)
    for _ in range(4 if game == "quitapon" else 100):
        position = load_rules(game, options).start()
        while position.outcome is None:
            assert sorted(greedy.promising(position, rng)) == sorted(position.legal_moves())
            assert abs(greedy.evaluate(position, 0)) < greedy.WIN
            position.play(rng.choice(position.legal_moves()))

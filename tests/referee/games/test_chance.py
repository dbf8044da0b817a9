"""Moves of chance follow their odds, and the referee's follow from its secret alone."""

import random
from collections import Counter

import pytest

from referee.core.draws import draw, game_key
from referee.games import random_move
from referee.games.chance import chance_move
from tests.games.secret_race import CARDS, SecretRace
from tests.referee.games.test_contract import play_at_random


def test_the_example_keeps_the_contract():
    play_at_random(SecretRace(), random.Random(1))


def test_each_move_has_its_share_of_the_numbers():
    position = SecretRace().start()
    fractions = (0, 0.49, 0.51, 0.83, 0.84, 1 - 2**-53)
    assert [chance_move(position, each)[-1] for each in fractions] == list("112233")


def test_searches_and_the_referee_draw_by_the_odds():
    position, rng = SecretRace().start(), random.Random(1)
    for moves in (
        [random_move(position, rng) for _ in range(3000)],
        [draw(position, "secret", number) for number in range(3000)],
        [draw(position, game_key("secret", str(game)), 0) for game in range(3000)],
    ):
        shares = {move: count / 3000 for move, count in Counter(moves).items()}
        assert shares == pytest.approx(CARDS, abs=0.03)


def test_nothing_is_drawn_without_a_secret():
    with pytest.raises(ValueError, match="needs a secret"):
        draw(SecretRace().start(), "", 0)

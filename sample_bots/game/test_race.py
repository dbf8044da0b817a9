"""Tests of the rules. Run them with:  python3 -m unittest"""

import random
import unittest
from pathlib import Path

from referee.games import CHANCE, IllegalMove, load_rules, random_move

RULES = load_rules(Path(__file__).with_name("race.py"), {"length": 12})


def after(moves):
    position = RULES.start()
    for move in moves.split():
        position.play(move)
    return position


class TestRace(unittest.TestCase):
    def test_a_boost_adds_the_card_and_uses_it_up(self):
        position = after("card2 card5 roll4 boost roll1 run roll3")
        self.assertEqual(position.board(), ["6 0 3", "1 5 0"])
        self.assertRaises(IllegalMove, position.play, "boost")

    def test_a_trip_sets_back_the_opponent_unless_their_card_is_higher(self):
        self.assertEqual(after("card1 card2 roll6 run roll3 trip").steps, [2, 3])
        self.assertEqual(after("card3 card2 roll6 run roll5 trip").steps, [6, 1])

    def test_the_first_at_the_goal_wins(self):
        self.assertEqual(after("card6 card1 roll6 boost").outcome.winner, 0)

    def test_a_seat_cannot_see_the_other_card(self):
        self.assertEqual(after("card2 card1").view(0), after("card2 card6").view(0))
        self.assertNotEqual(after("card2 card1").view(1), after("card2 card6").view(1))

    def test_an_imagined_position_looks_like_the_real_one(self):
        rng = random.Random(1)
        for _ in range(100):
            position = RULES.start()
            while not position.outcome:
                if (seat := position.to_move) != CHANCE:
                    imagined = RULES.imagine(seat, position.view(seat), rng)
                    self.assertEqual(imagined.view(seat), position.view(seat))
                    self.assertEqual(imagined.legal_moves(), position.legal_moves())
                position.play(random_move(position, rng))

"""Mistakes in a game's rules are found before the first game, and named by their method."""

import re

import pytest

from arena.config.trial import Trial
from arena.config.tried_rules import tried_rules
from referee.games import RulesError, load_rules
from referee.games.files import GameFile
from tests.helpers import ROOT

RACE = (ROOT / "tests/games/secret_race.py").read_text()
RUN = "        seat = self.runner\n"
TURN = "self.roll, self.to_move = int(move[-1]), self.runner"


def race_with(*changes):
    source = RACE.replace("import copy\n", "import copy, os, random\n")
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert source.count(old) == 1
        source = source.replace(old, new)
    return GameFile("race", source)


MISTAKES = {
    r"Track.play or Track.\w+ is not deterministic": (
        RUN,
        f"{RUN}        self.roll += random.randrange(3)\n",
    ),
    "SecretRace.start or Track.board is not deterministic: at the start": (
        "self.steps = [0, 0]",
        "self.steps = STEPS",
        "ROLLS = ",
        "STEPS = [0, 0]\nROLLS = ",
    ),
    "Track.copy shares state": ("self.steps[:]", "self.steps"),
    "Track.copy gave a position that differs": ("self.steps[:]", "[0, 0]"),
    "Track.play refused 'boost', which legal_moves gave": (
        "if move not in self.legal_moves():",
        "if move not in self.legal_moves() or (move == 'boost' and self.roll == 4):",
    ),
    "Track.play accepted .*, which is not in legal_moves": (
        "if move not in self.legal_moves():",
        "if move not in (*self.legal_moves(), 'boost'):",
    ),
    "Track.play refused .*, but had changed the position": (
        "            raise IllegalMove(",
        "            self.roll = 9\n            raise IllegalMove(",
    ),
    "Track.play raised IndexError .* It was given '', which a bot may send": (
        "text.strip().lower()",
        "text[0] and text",
    ),
    "Track.play raised KeyError .* It was given '..z', which a bot may send": (
        "text.strip().lower()",
        "text.strip().lower() if text != 'ruz' else {}[0]",
    ),
    "Track.play returned None": ('== "boost")\n        return move', '== "boost")'),
    "Track.to_move is 2, which is a third seat; a game for three or more": (
        TURN,
        f"{TURN} + 1",
    ),
    "Track.play made 2 the winner": ("Outcome(seat,", "Outcome(2,"),
    "Track.to_move is CHANCE, but SecretRace.has_chance is not set": ("has_chance = True", ""),
    "Track.odds adds up to 1.83": ('"card3": 1 / 6', '"card3": 1'),
    "Track.odds gives card3 0": ('1 / 3, "card3": 1 / 6', '1 / 2, "card3": 0'),
    "Track.odds is for": ("return dict(CARDS) if", "return {'card1': 1} if"),
    "did not end: Track.play had set no outcome after 20,000 moves": (
        'if self.steps[seat] >= self.rules.options["goal"]:',
        "if False:",
    ),
    "Track.legal_moves gave no move, but the game has no outcome": ('["run"] if', "[] if"),
    r"after the moves card\d card\d roll.*, Track.play raised ZeroDivisionError at race.py, line": (
        RUN,
        f"{RUN}        1 / (self.roll - 4)\n",
    ),
    "Track.board gave .*, which is not a list of texts": (
        "return self.rows(shown=(0, 1))",
        "return ' '.join(self.rows(shown=(0, 1)))",
    ),
    "is set, but there is no Track.view": ("def view(", "def unused("),
    "Track.view hides something, but SecretRace.hides_information is not set": (
        'not self.options["open"]',
        "False",
        "if self.rules.hides_information else (0, 1)",
        "",
    ),
    "Track.legal_moves tells a seat something that Track.view hides": (
        "if self.used[self.runner] else",
        "if self.used[self.runner] or self.cards[1 - self.runner] == 1 else",
    ),
    "SecretRace.imagine gave a position with another": (
        "    def read_move(",
        "    def imagine(self, *_):\n        return self.start()\n\n    def read_move(",
    ),
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_named(words):
    assert re.search(words, Trial(load_rules(race_with(*MISTAKES[words]))).run().mistake)


def test_sound_rules_pass_even_if_they_print():
    rules = tried_rules(race_with(RUN, f"{RUN}        print('here')\n"), {"goal": 5})
    assert rules.options["goal"] == 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "changes"),
    [
        (
            "Track.legal_moves gave its moves in two orders",
            (
                "return list(CARDS if len(self.cards) < 2 else ROLLS)",
                "return list(set(CARDS if len(self.cards) < 2 else ROLLS))",
            ),
        ),
        (
            r"Track.play or Track.\w+ is not deterministic",
            (RUN, f"{RUN}        self.roll += list(set('abcdefg')).index('a')\n"),
        ),
        ("Track.play raised TimeoutError", (RUN, f"{RUN}        while True: pass\n")),
        ("a random game crashed", (RUN, f"{RUN}        os._exit(0)\n")),
        ("SecretRace.__init__ raised KeyError", ('options["open"]', 'options["shut"]')),
    ],
)
def test_a_mistake_that_takes_a_process_apart_to_find(words, changes):
    with pytest.raises(RulesError, match=f"the rules have a mistake: .*{words}"):
        tried_rules(race_with(*changes), None)

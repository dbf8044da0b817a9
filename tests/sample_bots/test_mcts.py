import pytest

from arena.config.samples import levels_for
from referee.games import load_rules
from tests.helpers import ROOT, arena, loser, play, sample, write_event

SECRET_RACE = ROOT / "tests/games/secret_race.py"
RACE = ROOT / "sample_bots/game/race.py"
GAMBLE = """
import copy
from referee.games import CHANCE, IllegalMove, Outcome, Position, Rules

class Gamble(Rules):
    summary = "First wins by calling a coin that mostly falls heads."
    has_chance = True
    def start(self):
        return Bets()
    def read_move(self, text):
        return text

class Bets(Position):
    to_move, outcome, made = 0, None, ()
    def legal_moves(self):
        return [] if self.outcome else ["tails", "edge", "heads"]
    def odds(self):
        return {"tails": 0.1, "edge": 0.1, "heads": 0.8}
    def play(self, text):
        if text not in self.legal_moves():
            raise IllegalMove("no")
        self.made += (text,)
        self.to_move = (0, 1, CHANCE, 0)[len(self.made)]
        if len(self.made) == 3:
            self.outcome = Outcome(int(self.made[0] != text), "the coin fell")
        return text
    def copy(self):
        return copy.copy(self)
    def board(self):
        return [" ".join(self.made)]
"""


def against_random(folder, nodes, **keys):
    bots = [sample("mcts", "mcts", nodes=nodes), sample("random")]
    return play(folder, bots, **{"time": "none", "opening_moves": 0} | keys)


def test_it_weighs_chance_by_its_odds(tmp_path):
    (tmp_path / "gamble.py").write_text(GAMBLE)
    games = against_random(tmp_path, 300, game="./gamble.py", pairs=6)
    bets = [game["moves"][0] for game in games if game["first"] == "mcts"]
    assert [(bet["text"], bet["nodes"]) for bet in bets] == [("heads", 300)] * 6
    assert all(0.65 < bet["score"] < 0.95 for bet in bets)


@pytest.mark.parametrize(("moves", "best"), [("x0 o1 x0 o1 x0 o1", "x0"), ("x0 o1 x0 o1 x0", "o0")])
def test_one_playout_is_enough_to_win_at_once_or_to_prevent_that(moves, best):
    flags = ("--game", "openspiel:connect_four", "--bot", "sample:mcts", "--nodes", 1)
    asked = arena("analyse", "--moves", moves, "--move", len(moves.split()) + 1, *flags, "--json")
    assert f'"best": "{best}"' in asked.stdout


@pytest.mark.slow
def test_it_beats_random_and_plays_the_same_from_the_same_seed(tmp_path):
    keys = {"game": "openspiel:connect_four", "pairs": 8, "concurrency": 1}
    games = against_random(tmp_path, 100, **keys)
    assert {(loser(each), each["reason"]) for each in games} == {("random", "rules")}
    (tmp_path / "again").mkdir()
    again = against_random(tmp_path / "again", 100, **keys | {"pairs": 1})[0]
    assert [m["text"] for m in again["moves"]] == [m["text"] for m in games[0]["moves"]]


@pytest.mark.slow
def test_it_refuses_secrets_unless_the_rules_can_imagine_them(tmp_path):
    event = write_event(tmp_path, [sample("mcts", "mcts"), sample("random")], game=str(SECRET_RACE))
    assert "has no method `imagine`" in arena("run", event, status=2).stderr
    assert {game["reason"] for game in against_random(tmp_path, 20, game=str(RACE))} == {"rules"}


def test_a_new_game_has_levels_if_it_can_be_searched():
    def nodes(file, **options):
        return [level.nodes for level in levels_for("new", load_rules(file, options))]

    assert nodes(RACE) == nodes(SECRET_RACE, open=True) == [0, 20, 100, 500]
    assert nodes(SECRET_RACE) == [0]

"""Every game of OpenSpiel's either passes the random-play test, or is refused by name."""

import os
import random
import tomllib

import pyspiel
import pytest

from arena.config.trial import Trial
from arena.transcripts.parse import parse
from referee.core.draws import needs_secret
from referee.games import CHANCE, RulesError, load_rules, random_move
from referee.games.interface import as_text
from referee.games.openspiel import playable
from tests.helpers import arena
from tests.referee.games.test_contract import play_at_random


@pytest.mark.slow
@pytest.mark.parametrize("name", playable())
def test_a_whole_random_game(name):
    play_at_random(load_rules(f"openspiel:{name}"), random.Random(1), most_tried=12)


@pytest.mark.slow
def test_each_game_with_chance_or_secrets_passes_the_trial():
    games = {name: load_rules(f"openspiel:{name}") for name in playable()}
    found = {
        name: Trial(rules).run().mistake for name, rules in games.items() if needs_secret(rules)
    }
    assert found == dict.fromkeys(found, "")
    assert len(found) >= 22


@pytest.mark.parametrize("name", playable())
def test_its_moves_and_options_can_be_written_and_read_again(name):
    rules, rng = load_rules(game := f"openspiel:{name}"), random.Random(1)
    assert (
        load_rules(game, {k: as_text(v) for k, v in rules.options.items()}).options == rules.options
    )
    position = rules.start()
    assert position.to_move == 0 or (position.to_move == CHANCE and rules.has_chance)
    moves = [position.play(random_move(position, rng)) for _ in range(8) if not position.outcome]
    assert [move.text for move in parse(" ".join(moves), rules)] == moves


def test_the_others_are_refused_by_name():
    assert len(playable()) >= 53
    for name in set(pyspiel.registered_names()) - set(playable()):
        with pytest.raises(RulesError, match=f"{name} cannot be played here: "):
            load_rules(f"openspiel:{name}")


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        ("openspiel:kuhn_poker", {}, "kuhn_poker cannot be played here: it is played for a margin"),
        ("openspiel:gin_rummy", {}, "for a margin"),
        ("openspiel:backgammon", {"scoring_type": "full_scoring"}, "for a margin"),
        ("openspiel:goofspiel", {"returns_type": "point_difference"}, "for a margin"),
        ("openspiel:goofspiel", {"returns_type": "total_points"}, "not the other's loss"),
        ("openspiel:pig", {"players": 3}, "two players"),
        ("openspiel:hearts", {}, "hearts cannot be played here: it is not for two players"),
        ("openspiel:dark_chess", {}, "its views have not been shown to keep what it hides"),
        ("openspiel:helx", {}, "did you mean 'hex'"),
        ("openspiel:hex", {"size": 5}, "unknown option 'size'"),
        ("openspiel:hex", {"board_size": 5.5}, "must be a whole number"),
        ("openspiel:chess", {"chess960": True}, "without chance"),
        ("openspiel:quoridor", {"players": 3}, "two players"),
    ],
)
def test_refusals(game, options, words):
    with pytest.raises(RulesError, match=words):
        load_rules(game, options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "name", "option"),
    [
        ("openings", "connect_four", "rows=0"),  # ends the process
        ("openings", "hex", "board_size=40"),  # has moves that are no text
        ("match sample:random sample:random", "y", "board_size=0"),  # has no move, and no result
    ],
)
def test_options_that_openspiel_fails_on_are_refused(command, name, option):
    said = arena(*command.split(), "--game", f"openspiel:{name}", "--option", option, status=2)
    assert f"OpenSpiel cannot play {name} with these options" in said.stderr


@pytest.mark.slow
def test_a_new_event_file_leaves_one_option_to_decide_another(tmp_path):
    arena("init", path := tmp_path / "event.toml", "--game", "openspiel:hex")
    assert tomllib.loads(path.read_text())["options"] == {}


def test_one_option_may_decide_another():
    rules = load_rules("openspiel:hex", {"board_size": "3"})
    assert len(load_rules("openspiel:hex", rules.options).start().legal_moves()) == 9


def test_the_seat_that_wins_is_the_winner():
    for name, moves in {
        "tic_tac_toe": "x(0,0) o(1,0) x(0,1) o(1,1) x(0,2)",
        "chess": "e4 f6 d4 g5 Qh5#",
    }.items():
        position = load_rules(f"openspiel:{name}").start()
        for move in moves.split():
            position.play(move)
        assert position.outcome.result == "first"


@pytest.mark.slow
def test_without_openspiel_the_error_says_what_to_install(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['pyspiel'] = None")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    refused = arena("openings", "--game", "openspiel:tic_tac_toe", env=env, status=2)
    assert "quarena[openspiel]" in refused.stderr
    assert arena("openings", "--game", "chess", env=env).stdout
    assert "\ngo: " in arena("games", env=env).stdout

"""`arena positions`."""

import json
import os
from itertools import islice

import pytest

from arena.tools.positions import varied_positions
from benchmarks.rare_rules import per_thousand, random_positions
from referee.games import game_names, load_rules
from tests.helpers import arena

SMALL = {"quadrex": {"size": 5}, "triangle-quadrex": {"size": 5}, "go": {"size": 4}}


@pytest.mark.parametrize("game", game_names())
def test_positions_differ_and_follow_from_their_moves(game):
    rules, seen = load_rules(game, SMALL.get(game)), set()
    for moves, position in islice(varied_positions(rules, 1), 20):
        again = rules.start()
        assert [again.play(move) for move in moves] == moves
        facts = [(p.board(), p.legal_moves(), p.to_move, p.outcome) for p in (again, position)]
        assert facts[0] == facts[1]
        seen.add(repr(facts[0]))
    assert len(seen) == 20


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "options", "count", "rare"),
    [
        ("quadrex", {"size": 9}, 200, ["fill", "fill for the opponent", "swap", "win"]),
        ("triangle-quadrex", {"size": 5}, 1000, ["fill for the opponent", "swap", "pass", "draw"]),
        ("quitapon", {}, 300, ["removal", "pass", "win", "draw"]),
    ],
)
def test_rare_rules_are_commoner_than_in_random_games(game, options, count, rare):
    rules = load_rules(game, options)
    varied = per_thousand(rules, varied_positions(rules, 1), count)
    plain = per_thousand(rules, random_positions(rules, 1), 3000)
    assert [name for name in rare if varied.get(name, 0) <= 2 * plain.get(name, 0)] == []


@pytest.mark.slow
def test_the_lines_depend_on_the_seed_alone():
    def lines(count, seed, hashes):
        words = ("positions", "--game", "quitapon", "--count", count, "--seed", seed)
        return arena(*words, env=os.environ | {"PYTHONHASHSEED": hashes}).stdout.splitlines()

    found = lines(60, 1, "1")
    assert found[:40] == lines(40, 1, "2") != lines(40, 2, "2")
    for line in map(json.loads, found):
        assert line.keys() == {"moves", "board", "legal", "to_move", "result", "detail"}
        assert (line["result"] is None) == bool(line["legal"]) == (line["to_move"] is not None)
    assert len(found) == 60


@pytest.mark.slow
def test_a_small_game_runs_out():
    words = ("--game", "quitapon", "--option", "max_moves=1", "--count", 600)
    done = arena("positions", *words)
    assert 400 < len(done.stdout.splitlines()) <= 512
    assert "of the 600 asked for" in done.stderr

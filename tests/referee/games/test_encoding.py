"""The encodings against what docs/engines/training.md says, worked out from boards and moves as
text."""

import json
import math

import numpy as np
import pytest

from referee.games import RulesError, load_rules
from tests.helpers import CASES

GAMES = [json.loads(line) for line in (CASES / "games.jsonl").read_text().splitlines()]
TURNS = ["ne", "nw", "se", "sw", "en", "es", "wn", "ws"]


def documented_index(game, size, move):
    def cell(name):
        return size * (int(name[1:]) - 1) + ord(name[0]) - ord("a")

    if game == "quadrex":
        return size**2 if move == "swap" else cell(move)
    if game == "quitapon":
        if move == "pass":
            return 576
        return 512 + cell(move[1:]) if move[0] == "x" else 64 * (int(move[0]) - 1) + cell(move[2:])
    if move in ("swap", "pass"):
        return 8 * size**2 + (move == "pass")
    return size**2 * TURNS.index(move[-2:]) + cell(move[:-2])


def documented_planes(game, position, last):
    cells = np.array([row.split() if " " in row else list(row) for row in position.board()])
    mover, legal = position.to_move, position.legal_moves()
    if game == "quitapon":
        pieces = [f"{'br'[seat]}{n}" for seat in (mover, 1 - mover) for n in range(1, 9)]
        flags = [legal[0][0] == "x", position.to_place >= 2, position.to_place >= 3]
    else:
        pieces = ["xo"[mover], "xo"[1 - mover]]
        flags = [mover, "swap" in legal] + [last == "pass"] * (game != "quadrex")
    return np.array([*(cells == p for p in pieces), *(np.full(cells.shape, f) for f in flags)])


@pytest.mark.parametrize("game", ["quadrex", "triangle-quadrex", "quitapon"])
def test_observations_and_indexes_are_as_documented(game):
    cases = [case for case in GAMES if case["game"] == game]
    assert cases
    for case in cases:
        rules = load_rules(game, case["options"])
        encoding, position, last = rules.encoding(), rules.start(), None
        assert [documented_index(game, encoding.shape[1], move) for move in encoding.moves] == [
            encoding.index[move] for move in encoding.moves
        ]
        for move in case["moves"].split():
            planes = documented_planes(game, position, last)
            assert planes.shape == encoding.shape
            assert encoding.observation(position) == planes.astype(np.uint8).tobytes()
            assert encoding.index.keys() >= set(position.legal_moves())
            last = position.play(move)
        assert len(encoding.observation(position)) == math.prod(encoding.shape)


def test_a_game_need_not_have_one():
    with pytest.raises(RulesError, match="no encoding"):
        load_rules("go").encoding()

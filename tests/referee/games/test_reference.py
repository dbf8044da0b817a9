"""The rules against values from a separate implementation."""

import json
import re
from pathlib import Path

import pytest

from referee.games import MoveError, load_rules

CASES = Path(__file__).parents[2] / "cases"
GAMES = [json.loads(line) for line in (CASES / "games.jsonl").read_text().splitlines()]
PERFT = json.loads((CASES / "perft.json").read_text())


@pytest.mark.parametrize("case", GAMES, ids=lambda case: f"{case['game']}: {case['note']}")
def test_game(case):
    position = load_rules(case["game"], case["options"]).start()
    movers, counts = "", []
    for move in case["moves"].split():
        movers += str(position.to_move)
        counts.append(len(position.legal_moves()))
        assert move in position.legal_moves()
        assert position.play(move) == move
    counts.append(len(position.legal_moves()))
    for move in case["illegal_next"]:
        with pytest.raises(MoveError):
            position.play(move)
    assert movers == case["movers"]
    assert counts == case["legal_counts"]
    assert position.board() == case["board"]
    assert (position.outcome and position.outcome.result) == case["result"]


@pytest.mark.parametrize("case", PERFT, ids=lambda case: f"{case['game']} {case['options']}")
def test_perft(case):
    nodes = [0] * len(case["nodes"])

    def walk(position, depth):
        moves = position.legal_moves()
        nodes[depth] += len(moves)
        if depth + 1 < len(nodes):
            for move in moves:
                child = position.copy()
                child.play(move)
                walk(child, depth + 1)

    walk(load_rules(case["game"], case["options"]).start(), 0)
    assert nodes == case["nodes"]


def test_the_games_pages_give_these_move_counts():
    given = []
    for page in (CASES.parents[1] / "docs/games").iterdir():
        section = page.read_text("utf-8").partition("## Move counts")[2].partition("\n## ")[0]
        for options, counts in re.findall(r"^\| (.*) \| ([0-9,; ]+) \|$", section, re.MULTILINE):
            options = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", options)}
            nodes = [int(count.replace(",", "")) for count in counts.split(";")]
            given.append({"game": page.stem, "options": options, "nodes": nodes})
    assert sorted(given, key=str) == sorted(PERFT, key=str)

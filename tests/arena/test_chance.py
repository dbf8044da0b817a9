"""Events of games with dice and secrets, through the real commands."""

import json

import pytest

from arena.storage.store import reading
from tests.helpers import arena, logged, play, sample

BOTS = [sample("A"), sample("B")]
PIG = {"game": "openspiel:pig", "options": {"winscore": 20}}


def dice(game):
    return [move["text"] for move in game["moves"] if move["seat"] is None]


def texts(games):
    return {game["id"]: [move["text"] for move in game["moves"]] for game in games}


def secret_of(out):
    with reading(out) as store:
        return store.chance_seed


@pytest.fixture(scope="module")
def pig(tmp_path_factory):
    play(folder := tmp_path_factory.mktemp("pig"), BOTS, pairs=3, concurrency=1, **PIG)
    return folder / "out"


def test_each_game_has_dice_of_its_own_and_no_opening(pig):
    games = logged(pig)
    assert {(game["reason"], game["opening_moves"]) for game in games} == {("rules", 0)}
    assert len({game["chance_key"] for game in games}) == len({str(dice(g)) for g in games}) == 6
    assert "everything agrees" in arena("verify", pig).stdout
    assert "(chance)" in arena("show", pig, 1).stdout


def test_verify_finds_a_die_that_was_changed(pig, tmp_path):
    game = logged(pig)[0]
    roll = next(move for move in game["moves"] if move["seat"] is None)
    drawn, roll["text"] = roll["text"], "Roll_5" if roll["text"] == "Roll_6" else "Roll_6"
    (path := tmp_path / "changed.jsonl").write_text(json.dumps(game) + "\n")
    assert f"chance_key draws {drawn}" in arena("verify", path, status=1).stdout
    del game["chance_key"]
    path.write_text(json.dumps(game) + "\n")
    assert "has no chance_key" in arena("verify", path, status=1).stdout

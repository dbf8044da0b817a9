"""An event takes its bots from the top places of another."""

import shutil

import pytest

from arena import ArenaError, run_event
from arena.config.load import build_event
from arena.model.amendment import Amendment
from arena.runner.amend import amend
from arena.runner.qualifying import with_field
from tests.helpers import ROOT
from tests.leagues import event_of, steady


@pytest.fixture
def stored(tmp_path):
    return lambda name: shutil.copytree(ROOT / "tests/formats" / name, tmp_path / "qualifier")


def field(results, top, names="abcde"):
    event = event_of(names, format="knockout", qualify={"results": str(results), "top": top})
    return with_field(event, None).names


@pytest.mark.parametrize(
    ("qualifier", "top", "names"),
    [
        ("1/swiss", 3, ["e", "b", "a"]),
        ("1/swiss", 9, ["e", "b", "a", "c", "d"]),
        ("1/knockout", 3, ["e", "b", "a", "c"]),  # two share third place
        ("1/ladder", 2, ["a", "b"]),
        ("2/swiss", 2, ["bee", "a"]),  # e is disqualified, and b renamed
    ],
)
def test_the_top_places_play_in_their_order(stored, qualifier, top, names):
    assert field(stored(qualifier), top) == names


def test_what_keeps_a_final_from_starting(stored, tmp_path):
    with pytest.raises(ArenaError, match="holds no event"):
        field(tmp_path, 2)
    with pytest.raises(ArenaError, match="e qualified, but this event has no such bot"):
        field(out := stored("1/swiss"), 2, "abcd")
    amend(out, Amendment("annul", "why", game="1"))
    with pytest.raises(ArenaError, match="is not finished"):
        field(out, 2)


def test_mistakes(tmp_path):
    keys = {"game": "quadrex", "format": "ladder", "bots": [steady("a")], "qualify": {"top": 1}}
    build_event(keys, tmp_path / "event.toml", mistakes := [])
    assert [key for key, _ in mistakes] == ["qualify", "qualify.results", "qualify.top"]


@pytest.mark.slow
def test_the_field_stands_once_there_are_games(stored, tmp_path):
    keys = {"game": "quadrex", "options": {"size": 3}, "pairs": 1, "bots": [*map(steady, "abcde")]}
    keys["qualify"] = {"results": str(out := stored("2/swiss")), "top": 2}
    assert {row.name for row in run_event(keys, tmp_path / "final").standings()} == {"bee", "a"}
    amend(out, Amendment("reinstate", "why", "e"))
    final = run_event(keys | {"pairs": 2}, tmp_path / "final").standings()
    assert ({row.name for row in final}, final.games) == ({"bee", "a"}, 4)

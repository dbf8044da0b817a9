"""That the reports of tunings and comparisons say what happened, and name what was played."""

import shlex
from pathlib import Path

import pytest

from arena import open_results
from arena.config.toml import parse_toml
from arena.reports.wording import PLAIN
from arena.stats.spsa import Tuned, Tuner
from arena.tools.verify import verify
from tests.arena.test_against_itself import BOT, SMALL
from tests.helpers import arena, arena_json, git


def tuned(pairs, *numbers, whole=False):
    """A tuning in which the higher value wins every pair."""
    tuner = Tuner([Tuned("x", *numbers[:3], whole, *numbers[3:])], pairs, seed=1)
    for number in range(1, pairs + 1):
        plus, minus = tuner.sides(number)
        tuner.add(number, 2 * (int(plus[0] > minus[0]) - int(plus[0] < minus[0])))
    return tuner.result()


@pytest.mark.parametrize(
    "tuning",
    [
        tuned(60, 1.8, 0.0, 2.0, 0.01, 0.002),
        tuned(500, 1.0, 0.0, 2.0, 0.1, 0.000002),
        tuned(100, 3, 0, 10, 0.5, 0.002, whole=True),
    ],
)
def test_a_step_that_is_too_small_is_not_blamed_on_the_games(tuning):
    assert (tuning.step_too_small, tuning.has_moved) == (["x"], False)
    assert "step was too small to move x" in PLAIN.without_effect(tuning)
    assert "did not care" not in PLAIN.without_effect(tuning)


@pytest.mark.parametrize("numbers", [(), (0.1, 0.002), (0.001, 0.02)])
def test_a_step_that_moves_the_value_is_not_too_small(numbers):
    tuning = tuned(500, 1.0, 0.0, 2.0, *numbers)
    assert (tuning.step_too_small, tuning.has_moved) == ([], True)


@pytest.mark.slow
def test_a_value_is_not_tested_against_itself(tmp_path):
    flags = ("--tune", "skill,50,0,100,0.5,0.002", "--pairs", 3, "--out", tmp_path)
    report = arena("tune", BOT, *SMALL, *flags).stdout
    assert "No value has moved" in report
    assert "arena match" not in report
    assert verify(tmp_path).problems == []


@pytest.fixture
def from_git(tmp_path, monkeypatch):
    """The flags for a bot from git, and the commit that `main` is at."""
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    (repo := tmp_path / "repo").mkdir()
    git(repo, "init", "-b", "main")
    git(repo, "commit", "--allow-empty", "-m", "first")
    return ("--repo", repo, "--run", BOT), (repo / ".git/refs/heads/main").read_text().strip()


@pytest.mark.slow
def test_the_test_of_a_tuning_names_the_tuned_commit(tmp_path, from_git):
    flags, commit = from_git
    more = ("--tune", "skill=10", "--pairs", 20, "--out", tmp_path / "out")
    test = arena_json("tune", "git:main", *flags, *SMALL, *more)["test"]
    assert shlex.split(test)[2:4] == [f"git:{commit}"] * 2
    git(tmp_path / "repo", "commit", "--allow-empty", "-m", "second")
    assert open_results(tmp_path / "out").standings().tuning.test == test


@pytest.mark.slow
def test_a_difference_is_in_the_standings_and_names_its_commits(tmp_path, from_git):
    (flags, commit), out = from_git, tmp_path / "out"
    more = ("--expect-same", "--new-param", "odd=3", "--out", out)
    found = arena_json("match", "git:main", "git:HEAD", *flags, *SMALL, *more, status=1)
    assert [f"--bot git:{commit} " in each for each in found["difference"]["commands"]] == [1, 1]
    report = arena("standings", out).stdout
    assert report.startswith("Comparison of play: Finished")
    assert "DIFFERENT: main and HEAD first differ at move 7 of game 1" in report
    assert arena_json("standings", out)["compared"]["verdict"] == "different"
    assert verify(out).problems == []


@pytest.mark.slow
def test_same_play_is_in_the_standings(tmp_path):
    said = arena("match", BOT, BOT, *SMALL, "--expect-same", "--pairs", 2, "--out", tmp_path).stdout
    assert said.startswith("SAME: ")
    assert PLAIN.lead(open_results(tmp_path).standings()).split() == said.split()


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_a_no_break_space_outside_a_text_leaves_those_in_texts(quote):
    text = f"```toml\nname\xa0=\u202f{quote}A\xa0B{quote}\xa0# it's\xa0fine\n\xa0pairs = 2\n```\n"
    assert parse_toml(text, Path("x")) == {"name": "A\xa0B", "pairs": 2}


def test_a_fence_in_a_text_stays():
    text = 'about\xa0= """\n```sh\nmake\n```\n"""\n'
    assert parse_toml(text, Path("x")) == {"about": "```sh\nmake\n```\n"}

"""`arena match` and its kin, with real bots and a real git repository."""

import json
import os
import shlex
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest

from referee.games import load_rules
from tests.helpers import (
    alive,
    arena,
    arena_json,
    git,
    logged,
    noted,
    play,
    rogue,
    running,
    sample,
    until,
    write_event,
)

QUICK = ("--option", "size=5", "--transport", "pipe", "--time", "none")
TEST = (*QUICK, "--sprt", "0,50")


def command(*mode):
    return shlex.join(rogue("", *mode)["command"])


@pytest.mark.slow
def test_pass_and_fail_with_their_reports(tmp_path):
    env = os.environ | {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    name = "<b>&*x*\x1b"
    files = ("--junit", tmp_path / "new/j.xml", "--markdown", tmp_path / "m.md")
    document = arena_json("match", "sample:greedy", "sample:random", *TEST, env=env)
    assert (document["verdict"], document["repeated"]) == ("pass", 0)
    assert document["games"] == 2 * sum(document["pentanomial"]) < 200
    assert document["llr"] > 2.94
    said = arena(
        "match",
        "sample:random",
        "sample:greedy",
        *TEST,
        *files,
        "--new-name",
        name,
        env=env,
        status=1,
    ).stdout
    assert said.startswith("FAIL: the test puts <b>&*x*\\x1b below 50 Elo against sample:greedy.")
    assert "<b>&*x*" in ElementTree.parse(tmp_path / "new/j.xml").find(".//failure").get("message")
    assert "**FAIL: the test puts &lt;b&gt;&amp;\\*x\\*" in (tmp_path / "m.md").read_text()
    assert "**PASS" in (tmp_path / "summary").read_text()
    assert (tmp_path / "summary").read_text().endswith((tmp_path / "m.md").read_text())


@pytest.mark.slow
def test_deterministic_bots_are_inconclusive():
    done = arena("match", command("good"), command("good"), *TEST, "--opening-moves", 0, status=3)
    assert "20 pairs repeated the games of an earlier pair" in done.stdout


@pytest.mark.slow
def test_a_test_resumes_to_the_same_verdict_at_any_concurrency(tmp_path):
    match = ("match", "sample:greedy", "sample:random", *TEST, "--nodes", 2)
    whole = arena_json(*match, "--concurrency", 3)
    part = arena_json(*match, "--pairs", 5, "--out", tmp_path, status=3)
    assert (part["verdict"], part["stopped_by"], part["games"]) == ("inconclusive", "pairs", 10)
    assert arena_json(*match, "--out", tmp_path, "--concurrency", 1) == whole
    assert len(logged(tmp_path)) == whole["games"]
    assert "sprt was" in arena(*match, "--beta", 0.1, "--out", tmp_path, status=2).stderr


def test_without_a_test_there_is_no_verdict():
    document = arena_json("match", "sample:random", "sample:greedy", *QUICK, "--pairs", 3)
    assert (document["verdict"], document["llr"], document["games"]) == (None, None, 6)


@pytest.mark.slow
def test_max_faults_and_then_debug(tmp_path):
    match = ("match", command("say", "zz"), "sample:random", *TEST, "--max-faults", 1)
    document = arena_json(*match, "--out", tmp_path, "--concurrency", 1, status=1)
    assert (document["stopped_by"], document["faults"]) == ("faults", {"new": 2, "base": 0})
    assert "played 'zz'" in arena("debug", tmp_path, 1, "--rerun").stdout.splitlines()[-1]


@pytest.mark.slow
def test_max_time_drops_running_games():
    document = arena_json(
        "match", command("hang"), "sample:random", *TEST, "--max-time", "0.5", status=3
    )
    assert (document["verdict"], document["stopped_by"], document["games"]) == (
        "inconclusive",
        "max_time",
        0,
    )


@pytest.mark.slow
def test_a_bot_that_cannot_be_restarted_is_no_verdict(tmp_path):
    match = ("match", "sample:random", command("one_life"), *TEST, "--junit", tmp_path / "j.xml")
    said = arena(*match, env=os.environ | {"NOTES": str(tmp_path)}, status=4).stderr
    assert "3 failed starts" in said
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("errors") == "1"


def test_mistakes_name_their_flags():
    said = arena(
        "match", "sample:gredy", "x", "--time", "soon", "--option", "size=1", status=2
    ).stderr
    for words in ("NEW: there is no sample:gredy", "--time: 'soon'", "--option: size must be"):
        assert words in said


@pytest.mark.slow
def test_an_event_file_with_an_sprt_table(tmp_path):
    bots = [sample("weak"), sample("strong", "greedy")]
    path = write_event(tmp_path, bots, pairs=200, sprt={"elo0": 0, "elo1": 100})
    assert arena_json("run", path, status=1)["new"] == "weak"
    path = write_event(tmp_path, [*bots, sample("third")], sprt={"elo0": 0, "elo_1": 1})
    said = arena("run", path, status=2).stderr
    assert "sprt.elo_1: unknown key; did you mean 'elo1'?" in said
    assert "exactly two bots" in said


@pytest.mark.slow
def test_a_gauntlet(tmp_path):
    bots = [sample(name, challenger=name.startswith("v")) for name in ("p1", "v1", "p2", "v2")]
    met = Counter(
        " ".join(sorted((game["first"], game["second"])))
        for game in play(tmp_path, bots, format="gauntlet")
    )
    assert met == {"p1 v1": 2, "p1 v2": 2, "p2 v1": 2, "p2 v2": 2}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """`main` plays at random, and `better` is greedy. Each build leaves a line in `builds`."""
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    (repo := tmp_path / "repo").mkdir()
    git(repo, "init", "-b", "main")
    for kind in ("random", "greedy"):
        (repo / "engine.sh").write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -m sample_bots {kind}\n'
        )
        git(repo, "add", ".")
        git(repo, "commit", "-m", kind)
        git(repo, "checkout", "-B", "better")
    (repo / "engine.sh").write_text("work in progress")
    return repo


def recipe(repo):
    return (
        "--build",
        f"install engine.sh engine && echo built >> {repo.parent}/builds",
        "--run",
        "./engine",
    )


@pytest.mark.slow
def test_a_strong_commit_against_a_weak_one_both_ways_round(repo):
    before = git(repo, "status", "--porcelain", "--ignored"), git(repo, "worktree", "list")
    hook = os.environ | {"GIT_DIR": str(repo / ".git"), "GIT_WORK_TREE": str(repo)}
    done = arena(
        "match", "git:HEAD", "git:main", *recipe(repo), *TEST, "--json", cwd=repo, env=hook
    )
    commits = {ref: git(repo, "rev-parse", ref) for ref in ("HEAD", "main")}
    assert json.loads(done.stdout)["commits"] == commits
    assert "without the changes that are not committed" in done.stderr
    arena(
        "match", "git:main", "git:better", "--repo", repo.as_uri(), *recipe(repo), *TEST, status=1
    )
    assert (repo.parent / "builds").read_text() == "built\n" * 2
    assert (
        git(repo, "status", "--porcelain", "--ignored"),
        git(repo, "worktree", "list"),
    ) == before
    assert (repo / "engine.sh").read_text() == "work in progress"


@pytest.mark.slow
def test_a_test_goes_on_with_its_commit_once_that_is_named(repo):
    match = ("match", "git:better", "git:main", *recipe(repo), *TEST, "--out", repo.parent / "out")
    first = arena_json(*match, "--pairs", 2, cwd=repo, status=3)
    git(repo, "commit", "-am", "broken")
    arena(*match, cwd=repo, status=2)
    match = ("match", f"git:better={first['commits']['better']}", *match[2:])
    assert arena_json(*match, cwd=repo)["commits"] == first["commits"]
    game = logged(repo.parent / "out")[-1]
    assert game["commits"] == [first["commits"][game[seat]] for seat in ("first", "second")]


@pytest.mark.slow
def test_a_failed_build_or_an_unknown_ref(repo):
    bot = {
        "name": "a",
        "command": "./engine",
        "git": {"repo": "repo", "ref": "main", "build": "echo no compiler; exit 7"},
    }
    for _ in range(2):  # a failure is not cached as a build
        said = arena("run", write_event(repo.parent, [bot, sample("b")]), status=4).stderr
        assert "exited with status 7" in said
        assert "| no compiler" in said
    assert (
        "has no commit 'nope'"
        in arena("match", "git:nope", "git:main", "--run", "x", cwd=repo, status=4).stderr
    )


@pytest.mark.slow
def test_a_build_and_its_daemon_end_with_the_arena(repo):
    build = f"sleep 600 & echo $! $$ > {repo}/pids.new; mv {repo}/pids.new {repo}/pids; wait"
    with running(
        "match", "git:main", "sample:random", "--build", build, "--run", "x", cwd=repo
    ) as run:
        until((repo / "pids").exists)
        run.terminate()
        assert run.wait() == 130
    until(lambda: not any(map(alive, (repo / "pids").read_text().split())), seconds=10)


@pytest.mark.slow
def test_a_value_may_hold_an_equals_sign(tmp_path):
    match = ("match", command("good"), "sample:random", *QUICK, "--pairs", 1)
    arena(*match, "--new-param", "opts=depth=3", env=os.environ | {"NOTES": str(tmp_path)})
    assert noted(tmp_path, "heard")[0]["start"]["params"] == {"opts": "depth=3"}


@pytest.mark.parametrize(
    ("game", "options", "distinct"),
    [("quadrex", ["size=3"], 4), ("triangle-quadrex", ["size=3"], 8), ("quitapon", [], 40)],
)
@pytest.mark.slow
def test_openings_that_mirror_each_other_count_once(game, options, distinct):
    done = arena(
        "openings", "--game", game, *(f"--option={each}" for each in options), "--moves", 1
    )
    assert len(done.stdout.splitlines()) == 1 + distinct
    assert f"found only {distinct} openings" in done.stderr


@pytest.mark.slow
def test_balanced_openings_leave_out_the_lopsided(tmp_path):
    # On 3x3, random play after these two moves has exactly known odds.
    def odds(position):
        if position.outcome:
            return float(position.outcome.winner == 0)
        children = [position.copy() for _ in position.legal_moves()]
        for child, move in zip(children, position.legal_moves(), strict=True):
            child.play(move)
        return sum(map(odds, children)) / len(children)

    def lopsidedness(book):
        for line in book.splitlines()[1:]:
            position = load_rules("quadrex", {"size": 3}).start()
            for move in line.split():
                position.play(move)
            yield abs(odds(position) - 0.5)

    base = ("openings", "--option", "size=3", "--count", 30)
    arena(
        *base,
        "--balanced",
        "--bot",
        "sample:random",
        "--pairs",
        30,
        "--within",
        0.1,
        "--transport",
        "pipe",
        "--out",
        tmp_path / "book.txt",
    )
    assert (
        max(lopsidedness((tmp_path / "book.txt").read_text()))
        < 0.25
        < max(lopsidedness(arena(*base).stdout))
    )
    assert "exists already" in arena(*base, "--out", tmp_path / "book.txt", status=2).stderr

"""`arena progress`, on a real repository."""

import shlex
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.builds.commit_range import commits_in, sampled
from arena.builds.git import Logged
from arena.config.event import GitSource
from arena.errors import BadInput
from arena.formats.plan import Plan
from arena.formats.progress import Progress
from arena.formats.schedule import Request
from arena.standings.model import RatedCommit
from arena.web.progress_chart import progress_chart
from tests.helpers import ROOT, arena, arena_json, git, logged

FLAGS = ("--option", "size=4", "--nodes", 1, "--pairs", 4, "--quiet")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    (repo := tmp_path / "repo").mkdir()
    git(repo, "init", "-b", "main")
    shutil.copy(ROOT / "tests/bots/tunable.py", repo / "bot.py")
    commit(repo, "First")
    git(repo, "tag", "v1")
    return repo


def commit(repo, subject, build="true"):
    manifest = f'command = "python3 -S bot.py plain"\ntransport = "json"\nbuild = "{build}"\n'
    (repo / "bot.toml").write_text(manifest)
    git(repo, "add", ".")
    git(repo, "commit", "--allow-empty", "-m", subject)
    return git(repo, "rev-parse", "HEAD")


def subjects(repo, span):
    return [each.subject for each in commits_in(GitSource(str(repo), span, (), 60))]


@pytest.mark.slow
def test_a_second_run_plays_only_the_new_commits_games(repo):
    commit(repo, "Broken", build="false")
    commit(repo, "<b>Mended</b>")
    first = arena_json("progress", "v1..", *FLAGS, cwd=repo)["commits"]
    assert [each["subject"] for each in first] == ["First", "Broken", "<b>Mended</b>"]
    assert [(each["elo"], each["games"]) for each in first[:2]] == [(0, 8), (None, 0)]
    assert first[2]["elo_low"] < first[2]["elo"] < first[2]["elo_high"]
    assert git(repo, "status", "--porcelain") == ""
    before, newest = logged(out := repo / "progress-results"), commit(repo, "Newest")
    said = arena("progress", "v1..main", *FLAGS, cwd=repo).stdout
    assert f"Commit {newest[:8]} is rated" in said
    assert "cannot play" in said
    assert logged(out)[:8] == before
    assert [newest in game["commits"] for game in logged(out)[8:]] == [True] * 16
    arena("report", out, "--out", repo.parent / "site")
    page = (repo.parent / "site/index.html").read_text()
    assert (page.count('class="commit"'), "<b>Mended" in page) == (3, False)


@pytest.mark.slow
def test_after_a_rebase_and_with_another_start_the_stored_games_stay(repo):
    second, _ = commit(repo, "Second"), commit(repo, "Dropped")
    flags = (*FLAGS, "--out", out := repo.parent / "out")
    arena("progress", "v1..main", *flags, cwd=repo)
    git(repo, "commit", "--amend", "--allow-empty", "-m", "Reworded")
    found = arena_json("progress", "v1..main", *flags, cwd=repo)
    assert [each["subject"] for each in found["commits"]] == ["First", "Second", "Reworded"]
    assert found["games"] == 24 + 16
    later = arena_json("progress", f"{second}..main", *flags, cwd=repo)
    assert (later["games"], later["commits"][0]["elo"], len(later["commits"])) == (40, 0, 2)
    arena("verify", out)
    assert (
        "different event"
        in arena("progress", "v1..", *flags, "--seed", 2, cwd=repo, status=2).stderr
    )


def test_a_merged_branch_is_one_commit_also_by_url(repo):
    git(repo, "switch", "-c", "side")
    commit(repo, "On the side")
    git(repo, "switch", "main")
    commit(repo, "Meanwhile")
    git(repo, "merge", "side", "-m", "Merge")
    assert subjects(repo, "v1..main") == ["First", "Meanwhile", "Merge"]
    assert subjects(repo.as_uri(), "v1..main") == ["First", "Meanwhile", "Merge"]
    assert subjects(repo, "main~1..side") == ["Meanwhile", "On the side"]
    for span in ("main", "..main", "v1...main", "main..v1", "v1..--all", "--all..main"):
        with pytest.raises(BadInput):
            subjects(repo, span)


@given(st.integers(2, 300), st.integers(0, 300), st.integers(2, 30))
def test_a_range_that_grows_adds_commits_only_at_its_end(length, more, most):
    commits = [Logged(str(number), "", "") for number in range(length + more)]
    before = sampled(commits[:length], most, ())
    assert (before[0], before[-1]) == (commits[0], commits[length - 1])
    assert min(length, most / 2) <= len(before) <= most
    after = sampled(commits, most, {each.commit for each in before})
    assert (after[: len(before)], after[-1]) == (before, commits[-1])


def test_each_commit_meets_those_a_power_of_two_before_it():
    plan = Plan("progress", 1, field := list("abcdef"), 1)
    schedule = Progress(plan)
    jobs = list(iter(lambda: schedule.take(Request(field)), None))
    assert len(jobs) == Progress.size(plan) == 22
    assert {job.second for job in jobs if job.first == "f"} == {"e", "d", "b"}


@pytest.mark.parametrize(
    ("days", "share"), [((1, 2, 11), 0.1), ((5, 2, 11), 0.5), ((1, 1, 1), 0.5)]
)
def test_the_chart_goes_by_date_if_the_dates_rise(days, share):
    commits = [
        RatedCommit("", "", f"2026-01-{day:02}T00:00:00Z", "", 0, 0, 0, None, 2) for day in days
    ]
    first, middle, last = (each.across for each in progress_chart(commits).points)
    assert (middle - first) / (last - first) == pytest.approx(share, abs=0.01)


@pytest.mark.slow
def test_a_build_that_has_played_is_kept_when_the_environment_changes(repo, monkeypatch):
    for subject in ("One", "Two"):
        commit(repo, subject, build="date '+# %s%N' >> bot.py")
    progress = ("progress", "main~1..main", *FLAGS)
    first = arena_json(*progress, cwd=repo)
    monkeypatch.setenv("SOMETHING_NEW", "1")
    assert arena_json(*progress, cwd=repo) == first

    shutil.rmtree(repo.parent / "cache")
    advice = arena(*progress, cwd=repo, status=2).stderr.partition("add: ")[2]
    assert arena_json(*progress, *shlex.split(advice), cwd=repo)["games"] == first["games"]

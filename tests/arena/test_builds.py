"""Whatever checks out in the user's own repository checks out for a git bot."""

import asyncio
import fcntl
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena import log
from arena.builds.build import check_out
from arena.config.load import load_event
from arena.errors import CannotRun
from tests.helpers import alive, arena, git, installed, sample, until, write_event

FILE_URLS = ("-c", "protocol.file.allow=always")


@pytest.fixture(autouse=True)
def no_settings(tmp_path, monkeypatch):
    """Git has no LFS filter, unless a repository sets one."""
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.delenv("GIT_LFS_SKIP_SMUDGE", raising=False)


def repository(folder, *versions, lfs=False):
    """A commit for each version of the file `net`."""
    folder.mkdir()
    git(folder, "init", "-b", "main")
    git(folder, "config", "uploadpack.allowFilter", "true")
    if lfs:
        installed("git-lfs")
        git(folder, "lfs", "install", "--local")
        git(folder, "lfs", "track", "net")
    for version in versions:
        (folder / "net").write_text(version)
        git(folder, "add", ".")
        git(folder, "commit", "-m", version)
    return folder


def checkout(tmp_path, repo, ref="HEAD", check=lambda: None, **keys):
    bot = {"name": "a", "command": "./bot", "git": {"repo": str(repo), "ref": ref, **keys}}
    entrant = load_event(write_event(tmp_path, [bot, sample("b")])).entrants[0]
    return check_out(entrant, {}, check).build.cached


@pytest.mark.parametrize("way", ["own", "url", "clone without the objects"])
@pytest.mark.slow
def test_lfs(tmp_path, way):
    repo = repository(tmp_path / "repo", "weights", lfs=True)
    if way != "own":
        repo = repo.as_uri()
    if way.startswith("clone"):
        git(tmp_path, "clone", repo, repo := tmp_path / "clone")
        assert (repo / "net").read_text().startswith("version https")
    assert (checkout(tmp_path, repo) / "net").read_text() == "weights"


def test_a_missing_lfs_object_is_an_error_and_its_pointer_is_never_reused(tmp_path, monkeypatch):
    repo = repository(tmp_path / "repo", "weights", lfs=True)
    shutil.rmtree(repo / ".git/lfs")
    (repo / "net").unlink()  # or git would store it again
    with monkeypatch.context() as patch:
        patch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
        assert (checkout(tmp_path, repo) / "net").read_text().startswith("version https")
    with pytest.raises(CannotRun, match=r"(?s)cannot fetch commit.*net"):
        checkout(tmp_path, repo)


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_and_sparse_clone_which_stays_as_it_was(tmp_path, kind):
    origin, clone = repository(tmp_path / "origin", "old", "new"), tmp_path / "clone"
    git(tmp_path, "clone", f"--filter={kind}", origin.as_uri(), clone)
    git(clone, "sparse-checkout", "set", "--no-cone", "/other")
    index = (clone / ".git/index").read_bytes()
    folder = checkout(tmp_path, clone, "HEAD~1")
    assert (folder / "net").read_text() == "old"
    assert git(folder, "rev-parse", "HEAD") == git(origin, "rev-parse", "HEAD~1")
    assert git(folder, "status", "--porcelain") == ""
    assert (clone / ".git/index").read_bytes() == index
    assert [path.name for path in clone.iterdir()] == [".git"]


def test_the_repositorys_own_filters_apply(tmp_path):
    repo = repository(tmp_path / "repo")
    (repo / ".gitattributes").write_text("net filter=secret")
    for way in ("clean", "smudge"):
        git(repo, "config", f"filter.secret.{way}", "tr a-z n-za-m")
    (repo / "net").write_text("weights")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "net")
    assert (checkout(tmp_path, repo) / "net").read_text() == "weights"


@pytest.mark.parametrize("way", ["not pushed", "not cloned"])
@pytest.mark.slow
def test_nested_submodules_with_lfs(tmp_path, way):
    inner = repository(tmp_path / "inner", "weights", lfs=True)
    outer, repo = repository(tmp_path / "outer", "x"), repository(tmp_path / "repo", "x")
    (tmp_path / "gitconfig").write_text("[protocol.file]\nallow = always\n")
    for parent, child in ((outer, inner), (repo, outer)):
        git(parent, "submodule", "add", child.as_uri(), f"the {child.name}")
        git(parent, "commit", "-m", "submodule")
    if way == "not pushed":
        (tmp_path / "gitconfig").unlink()
        git(repo, *FILE_URLS, "submodule", "update", "--init", "--recursive")
        git(repo / "the outer", "commit", "--allow-empty", "-m", "only here")
        git(repo, "commit", "-am", "newer")
    else:
        git(tmp_path, "clone", repo.as_uri(), repo := tmp_path / "clone")
    assert (checkout(tmp_path, repo) / "the outer/the inner/net").read_text() == "weights"


def test_a_build_from_a_running_loop_and_from_a_thread(tmp_path):
    repo = repository(tmp_path / "repo", "x")

    async def in_a_notebook():
        return checkout(tmp_path, repo, build="touch one")

    assert (asyncio.run(in_a_notebook()) / "one").exists()
    with ThreadPoolExecutor() as pool:
        assert (pool.submit(checkout, tmp_path, repo, build="touch two").result() / "two").exists()


@pytest.mark.slow
def test_a_stop_ends_a_build_and_a_wait_for_another(tmp_path):
    repo, pids, notes = repository(tmp_path / "repo", "x"), tmp_path / "pids", []
    build = f"sleep 600 & echo $! $$ > new; mv new {pids}; wait"

    def stop_once(condition):
        def check():
            if condition():
                raise TimeoutError

        with pytest.raises(TimeoutError), log.shown_by(notes.append):
            checkout(tmp_path, repo, build=build, check=check)

    stop_once(pids.exists)
    assert not any(map(alive, pids.read_text().split()))
    with next((tmp_path / "cache").rglob("*.lock")).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stop_once(lambda: notes[-1].startswith("Waiting for another build of a"))


def test_a_hung_fetch_has_the_builds_time_limit(tmp_path):
    repo = repository(tmp_path / "repo", "x")
    (repo / ".git/info/attributes").write_text("net filter=slow")
    git(repo, "config", "filter.slow.smudge", f"echo $$ > {tmp_path}/pid; exec sleep 600")
    with pytest.raises(CannotRun, match=r"git\.build_timeout"):
        checkout(tmp_path, repo, build_timeout=1)
    until(lambda: not alive((tmp_path / "pid").read_text().strip()), seconds=10)


@pytest.mark.slow
def test_a_hung_build_is_ended_and_shows_its_output(tmp_path):
    repo = repository(tmp_path / "repo", "x")
    match = ("match", "git:main", "sample:random", "--run", "x", "--build", "echo stuck; sleep 600")
    said = arena(*match, "--build-timeout", 2, cwd=repo, status=4).stderr
    assert "2 seconds" in said
    assert "| stuck" in said
    assert "--build-timeout: " in arena(*match, "--build-timeout", 0, cwd=repo, status=2).stderr


def test_a_cache_that_cannot_be_written_fails_no_git_bot(tmp_path):
    source = {"repo": str(repository(tmp_path / "repo", "one")), "ref": "HEAD"}
    event = write_event(tmp_path, [{"name": "a", "command": "./bot", "git": source}, sample("b")])
    (tmp_path / "cache").write_text("")
    assert "set ARENA_CACHE" in arena("check", "--event", event, status=4).stderr

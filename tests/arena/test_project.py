"""A commit's bot.toml and a project's arena.toml, which leave little to type."""

import json
import shlex
import shutil

import pytest

from arena.builds.commits import pinned
from arena.config.arguments import against_itself
from arena.config.load import load_event
from arena.config.project import find_project
from arena.errors import BadInput
from tests.helpers import ROOT, arena, arena_json, git, logged, sample, write_event

MANIFEST = 'command = "python3 bot.py"\nbuild = "cp source.py bot.py"\ntransport = "json"\n'
OTHER = ["python", str(ROOT / "tests/bots/rogue.py"), "good"]
USUAL = 'game = "quadrex"\noptions = { size = 4 }\nnodes = 20\nopenings = "book.txt"\n'


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    (repo := tmp_path / "repo").mkdir()
    git(repo, "init", "-b", "main")
    shutil.copy(ROOT / "tests/bots/tunable.py", repo / "source.py")
    commit(repo, {"bot.toml": MANIFEST, "book.txt": "a1 b2\nb1 c3\nc2 a3\nd1 b3\n"})
    return repo


def commit(repo, files):
    for name, text in files.items():
        (repo / name).parent.mkdir(exist_ok=True)
        (repo / name).write_text(text)
    git(repo, "add", ".")
    git(repo, "commit", "-m", "change")


def resolved(repo, **flags):
    keys = {"format": "tune"}
    (bot,) = against_itself("git:main", keys, {"repo": repo, **flags}).entrants
    return pinned(bot, None, lambda: None)


@pytest.mark.slow
def test_the_daily_command_plays_commits_whose_manifests_differ_and_resumes(repo):
    git(repo, "switch", "-c", "work")
    commit(repo, {"bot.toml": f"command = {json.dumps(OTHER)}\ntransport = 'pipe'"})
    (repo / "bot.toml").write_text("not committed, and so not read")
    (repo / "arena.toml").write_text(USUAL)
    (below := repo / "src").mkdir()
    match = ("match", "git:HEAD", "git:main", "--out", repo.parent / "out", "--quiet")
    done = arena(*match, "--pairs", 1, "--name", "A rename", "--json", cwd=below)
    assert json.loads(done.stdout)["games"] == 2
    assert f"Using the settings in {repo / 'arena.toml'}." in done.stderr
    assert "A rename: 2 games" in done.stderr
    assert "[1/2]" not in done.stderr
    assert arena_json(*match, "--pairs", 2, cwd=below)["games"] == 4
    games = logged(repo.parent / "out")
    assert {game["moves"][0]["text"] for game in games} == {"a1", "b1"}
    assert {clock["nodes"] for game in games for clock in game["clocks"]} == {20}


@pytest.mark.slow
def test_the_command_that_a_tuning_prints_runs(repo):
    (repo / "arena.toml").write_text(USUAL + "[adjudicate]\nmax_moves = 30\n")
    test = arena_json("tune", "git:main", "--pairs", 12, cwd=repo)["test"]
    assert "--run" not in test
    words = [*shlex.split(test)[1:], "--pairs", 1, "--out", repo.parent / "out"]
    (repo / "arena.toml").write_text("adjudicate = { resign = { score = 1, moves = 1 } }")
    arena(*words, cwd=repo, status=3)
    game = logged(repo.parent / "out")[0]
    assert (game["adjudicate"], game["options"]["size"]) == ({"max_moves": 30}, 4)


@pytest.mark.parametrize("by_url", [False, True])
def test_each_flag_wins_over_the_manifest(repo, by_url):
    def settings(**flags):
        bot = resolved(repo.as_uri() if by_url else repo, **flags)
        return bot.command, bot.git.build[2:], bot.player.program.transport

    command, build = ("python3", "bot.py"), ("cp source.py bot.py",)
    assert settings() == (command, build, "json")
    assert settings(run="./other") == (("./other",), build, "json")
    assert settings(build="make") == (command, ("make",), "json")
    assert settings(build="") == (command, (), "json")
    assert settings(transport="grpc") == (command, build, "grpc")


@pytest.mark.slow
def test_an_event_finds_the_manifest_in_the_bots_folder(repo):
    (repo / "engine").mkdir()
    git(repo, "mv", "source.py", "bot.toml", "engine")
    commit(repo, {})
    bot = {"name": "a", "git": {"repo": "repo", "ref": "main"}, "cwd": "engine"}
    event = write_event(repo.parent, [bot, sample("b")], transport=None)
    assert arena_json("run", event)["games"] == 2


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("", "has no bot.toml in its commit"),
        ("comand = 'x'", "did you mean"),
        ("command = 'x'\ntransport = 'gtp'", "GTP has no node budget"),
    ],
)
def test_an_unusable_manifest_is_its_bots_failure(repo, manifest, words):
    commit(repo, {"bot.toml": manifest})
    assert words in resolved(repo, nodes=5).failure


def test_a_flag_replaces_the_settings_that_it_would_clash_with(repo):
    text = USUAL + 'time = "1+0.1"\nshuffle_openings = true\nparams = { a = 1 }\nto = "http://q"'
    (repo / "arena.toml").write_text(text)
    project = find_project(repo)

    def keys(**flags):
        return project.beneath(flags).keys() - {"game", "param", "from_file"}

    assert project.to == "http://q"
    assert keys(depth=3) == {"options", "depth", "openings", "shuffle_openings"}
    assert keys(opening_moves=0) == {"options", "time", "nodes", "opening_moves"}
    assert keys(game="chess") == {"time", "nodes"}
    assert "time" not in project.beneath({}, takes_clock=False)
    assert project.beneath({"param": {"b": "2"}})["param"] == {"a": "1", "b": "2"}


def test_the_search_ends_at_the_top_of_the_repository(repo):
    (repo.parent / "arena.toml").write_text(USUAL)
    (other := repo.parent / "other").mkdir()
    assert [find_project(each).path for each in (repo, other)] == [None, None]
    assert find_project(repo.parent).path == repo.parent / "arena.toml"


def test_an_event_file_of_that_name_is_passed_over(repo):
    path = write_event(repo, [sample("a"), sample("b")]).rename(repo / "arena.toml")
    assert load_event(path).names == ["a", "b"]
    assert find_project(repo).path is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nodse = 5", "nodse: unknown key"),
        ("nodes = -1", "nodes: must be at least 0"),
        ("game = 'chest'", "game: "),
        ("openings = 'missing.txt'", "openings: "),
        ("adjudicate = { max_moves_after_opening = 5 }", "adjudicate.max_moves_after_opening: "),
    ],
)
def test_a_mistake_names_the_file_and_the_key(repo, text, words):
    (repo / "arena.toml").write_text(f"run = './only-for-git-bots'\n{text}")
    with pytest.raises(BadInput) as refusal:
        against_itself("sample:random", {"format": "tune"}, find_project(repo).beneath({}))
    assert str(refusal.value).startswith(f"{repo / 'arena.toml'}: {words}")


def test_a_folder_of_results_cannot_name_a_game_file(tmp_path):
    (tmp_path / "arena.toml").write_text('game = "./played-game.py"')
    assert find_project(tmp_path).usual["game"] == str(tmp_path / "played-game.py")
    (tmp_path / "event.sqlite").touch()
    with pytest.raises(BadInput, match="a folder of results cannot name a game file"):
        find_project(tmp_path)

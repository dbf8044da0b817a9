"""Events on a real Dask scheduler with real worker processes, all on loopback."""

import json
import operator
import os
import shlex
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

from arena import run_event
from tests.helpers import (
    ROGUE,
    ROOT,
    alive,
    arena,
    arena_json,
    engine,
    git,
    logged,
    noted,
    rogue,
    running,
    sample,
    until,
    write_event,
)

pytestmark = pytest.mark.slow
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder, exits):
        self.folder, self.exits = folder, exits
        file = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, *words, **variables):
        command = [sys.executable, "-m", "dask", *map(str, words), *LOOPBACK]
        env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder), **variables}
        process = self.exits.enter_context(
            subprocess.Popen(command, env=env, cwd=self.folder, stderr=subprocess.DEVNULL)
        )
        self.exits.callback(process.kill)
        return process

    def join(self, name, nanny="--no-nanny", **variables):
        words = ("--name", name, "--nthreads", 1, nanny)
        return self.start("worker", self.address, *words, **variables)

    def run(self, path):
        words = ("run", path, "--out", self.folder / "out", "--cluster", self.address)
        return self.exits.enter_context(running(*words))


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as exits:
        yield Cluster(tmp_path, exits)


def pausing(name, notes):
    """Each process of it waits at its 40th turn, until there is a file `go`."""
    command = [sys.executable, str(ROOT / "tests/bots/afar.py")]
    return {"name": name, "command": command, "env": {"NOTES": str(notes), "PAUSE_AT": "40"}}


def test_workers_join_and_die_and_every_game_counts_once(cluster, tmp_path):
    notes, out = tmp_path / "notes", tmp_path / "out"
    path = write_event(tmp_path, [pausing("a", notes), sample("b")], pairs=60, time="600")
    doomed, run = cluster.join("one"), cluster.run(path)
    (orphan,) = until(lambda: noted(notes, "paused"))
    cluster.join("two")
    until(lambda: len(noted(notes, "paused")) == 2)
    doomed.kill()
    until(lambda: not alive(orphan), seconds=10)
    (notes / "go").touch()
    said = run.communicate()[1]
    assert run.returncode == 0, said
    assert "worker one was lost" in said
    until(lambda: not any(map(alive, noted(notes, "pids"))), seconds=10)

    arena("verify", out)
    arena("run", path, "--out", tmp_path / "local")
    games, local = logged(out), logged(tmp_path / "local")
    assert len(games) == 120

    def course(game):
        return game["id"], [move["text"] for move in game["moves"]]

    assert sorted(map(course, games)) == sorted(map(course, local))
    assert {game["worker"] for game in games} == {"one", "two"}
    assert set(Counter((game["pair"], game["worker"]) for game in games).values()) == {2}


def test_engines_play_with_a_book_and_adjudication(cluster, tmp_path):
    (tmp_path / "book.epd").write_text(fen := "1n2k1n1/8/8/8/8/8/P7/1N2K1N1 w - - 0 30")
    cluster.join("one")
    for game, transport, flags, ending in [
        ("chess", "uci", ("--openings", "book.epd", "--max-moves", 5), (fen, "adjudication")),
        ("go", "gtp", (), (None, "rules")),
    ]:
        arena(
            *("match", engine(transport), engine(transport), "--transport", transport, *flags),
            *("--game", game, "--pairs", 1, "--cluster", cluster.address, "--out", game),
            cwd=tmp_path,
        )
        arena("verify", out := tmp_path / game)
        assert [(g.get("position"), g["reason"]) for g in logged(out)] == [ending] * 2
        assert {each["worker"] for each in logged(out)} == {"one"}


def test_a_frozen_workers_games_go_to_the_others(cluster, tmp_path):
    notes = tmp_path / "notes"
    path = write_event(tmp_path, [pausing("a", notes), sample("b")], pairs=30, time="600")
    frozen, run = cluster.join("one"), cluster.run(path)
    until(lambda: noted(notes, "paused"))
    frozen.send_signal(signal.SIGSTOP)
    (notes / "go").touch()
    cluster.join("two")
    said = run.communicate()[1]  # Dask itself would wait longer than a test may take
    assert "Worker one has left the cluster, or stopped answering" in said
    assert (run.returncode, len(logged(tmp_path / "out"))) == (0, 60)
    arena("verify", tmp_path / "out")


def test_bots_get_the_users_environment_and_not_dasks(cluster, tmp_path):
    script = f'env > "$0" && exec {shlex.join([sys.executable, str(ROGUE), "good"])}'
    bots = [{"name": "a", "command": ["sh", "-c", script, "env"], "files": ["!env"]}, sample("b")]
    path, names = write_event(tmp_path, bots), []
    cluster.join("one", "--nanny", MKL_NUM_THREADS="1")
    # By default the command would also inherit what readline sets behind os.environ.
    for flags in ((), ("--cluster", cluster.address)):
        arena("run", path, "--out", tmp_path / f"out{len(flags)}", *flags, env=os.environ)
        names.append(
            {line.partition("=")[0] for line in (tmp_path / "env").read_text().splitlines()}
        )
    given = {"MKL_NUM_THREADS", "DASK_TEMPORARY_DIRECTORY"}
    assert names[0] | given == names[1]


def test_no_bot_outlives_the_coordinator_or_the_scheduler(cluster, tmp_path):
    notes = tmp_path / "notes"
    path = write_event(tmp_path, [rogue("a", "hang", notes=notes), sample("b")], time="600")
    cluster.join("one")
    for turns in (1, 2):
        run = cluster.run(path)
        until(lambda n=turns: sum("turn" in each for each in noted(notes, "heard")) == n)
        (run if turns == 1 else cluster.scheduler).kill()
        until(lambda: not any(map(alive, noted(notes, "pids"))), seconds=20)
    said = run.communicate()[1]
    assert "lost the Dask scheduler" in said
    assert "Traceback" not in said
    assert run.returncode == 4
    assert logged(tmp_path / "out") == []


def test_a_bot_loses_nothing_to_workers_that_cannot_start_it(cluster, tmp_path):
    (tmp_path / "old/arena").mkdir(parents=True)
    (tmp_path / "old/arena/__init__.py").touch()
    script = f'test -z "$SICK" && exec {shlex.join([sys.executable, str(ROGUE), "good"])}'
    bots = [{"name": "a", "command": ["sh", "-c", script]}, pausing("b", tmp_path / "notes")]
    cluster.join("good")
    run = cluster.run(write_event(tmp_path, bots, pairs=60, time="600"))
    until(lambda: noted(tmp_path / "notes", "paused"))
    old = cluster.join("old", PYTHONPATH=str(tmp_path / "old"))
    until(lambda: "worker old: it does not have this Quarena" in run.stderr.readline())
    cluster.join("sick", SICK="1")
    until(lambda: "worker sick cannot start a" in run.stderr.readline())
    (tmp_path / "notes/go").touch()
    run.communicate()
    games = logged(tmp_path / "out")
    assert Counter((game["worker"], game["reason"]) for game in games) == {("good", "rules"): 120}
    assert (run.returncode, old.poll()) == (0, None)


def test_a_worker_with_other_files_plays_no_game(cluster, tmp_path):
    notes = tmp_path / "notes"
    (tmp_path / "weights").write_text("1")
    bots = [rogue("a", "good", "extra", notes=notes, files="weights"), sample("b")]
    run = cluster.run(write_event(tmp_path, bots))
    until(lambda: "Waiting for a worker" in run.stderr.readline())
    (tmp_path / "weights").write_text("2")
    (tmp_path / "extra").touch()
    cluster.join("stale")
    said = run.stderr.read()
    assert "stale: bot a: the file weights is different" in said
    assert "the file extra is different" in said
    assert run.wait() == 4
    assert noted(notes, "pids") == []


def test_a_match_builds_its_git_bots_on_the_worker(cluster, tmp_path):
    repo = tmp_path / "repo"
    repo.mkdir()
    (repo / "source").write_bytes(ROGUE.read_bytes())
    for words in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "first")):
        git(repo, *words)
    cluster.join("one", ARENA_CACHE=str(tmp_path / "there"))
    document = arena_json(
        *("match", "sample:greedy", "git:main", "--repo", repo, "--build", "cp source bot.py"),
        *("--run", f"{sys.executable} bot.py good", "--option", "size=5", "--transport", "pipe"),
        *("--time", "30/move", "--sprt", "0,100", "--cluster", cluster.address),
        env=os.environ | {"ARENA_CACHE": str(tmp_path / "here")},
    )
    assert document["verdict"] == "pass"
    assert len(list(Path(tmp_path, "there").glob("*/bot.py"))) == 1
    assert not (tmp_path / "here").exists()


def test_without_dask_only_the_flag_fails(tmp_path):
    path = write_event(tmp_path, [sample("a"), sample("b")])
    for name in ("dask", "distributed"):
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    said = arena("run", path, "--cluster", "tcp://127.0.0.1:1", env=env, status=4).stderr
    assert 'pip install ".[cluster]"' in said
    arena("run", path, env=env)


@pytest.mark.parametrize(
    ("scheme", "bot", "status", "words"),
    [
        ("tls", sample("b"), 4, "needs DASK_DISTRIBUTED__COMM__TLS__CA_FILE"),
        ("tcp", {"name": "b", "remote": True}, 2, "cannot be used with remote bots: b"),
    ],
)
def test_what_cannot_work_is_refused_in_words(tmp_path, scheme, bot, status, words):
    path, address = write_event(tmp_path, [sample("a"), bot]), f"{scheme}://127.0.0.1:1"
    assert words in arena("run", path, "--cluster", address, status=status).stderr


def test_a_run_from_python_leaves_no_thread_or_descriptor_behind(cluster, tmp_path):
    def held():
        return len(os.listdir("/proc/self/fd")), threading.active_count()

    cluster.join("one")
    path = write_event(tmp_path, [sample("a"), sample("b")])
    run_event(path, tmp_path / "first", cluster=cluster.address)  # Dask starts what it shares
    before = held()
    assert run_event(path, cluster=cluster.address).standings().games == 2
    until(lambda: all(map(operator.le, held(), before)), seconds=10)


def test_a_tuning_and_self_play_use_every_worker(cluster, tmp_path):
    for name in ("one", "two"):
        cluster.join(name)
    bot = shlex.join([sys.executable, "-S", str(ROOT / "tests/bots/tunable.py")])
    flags = (bot, "--option", "size=4", "--transport", "json", "--cluster", cluster.address)
    tuning = arena_json(
        "tune", *flags, "--pairs", 150, "--tune", "score=5,0,99", "--out", tmp_path / "tuned"
    )
    assert tuning["pairs"] == 150
    for game in logged(tmp_path / "tuned"):  # the bot reports the value that it was sent
        assert [move["score"] for move in game["moves"][2:4]] == [
            int(each["score"]) for each in game["params"]
        ]
    assert {game["worker"] for game in logged(tmp_path / "tuned")} == {"one", "two"}
    arena("selfplay", *flags, "--games", 31, "--out", tmp_path / "played")
    assert sorted(game["pair_number"] for game in logged(tmp_path / "played")) == [*range(1, 32)]

"""Events on a real Dask scheduler with real worker processes, all on loopback."""

import json
import operator
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import pytest

from arena import run_event
from arena.storage.live import read_live
from arena.workers.speed import measure_speed
from tests.helpers import (
    ROGUE,
    ROOT,
    alive,
    arena,
    arena_json,
    engine,
    git,
    logged,
    needs_bubblewrap,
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
        with (self.folder / f"{words[0]}.log").open("a") as log:
            process = self.exits.enter_context(
                subprocess.Popen(command, env=env, cwd=self.folder, stderr=log)
            )
        self.exits.callback(process.kill)
        return process

    def join(self, name, nanny="--no-nanny", threads=1, **variables):
        words = ("--name", name, "--nthreads", threads, nanny)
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


def test_a_game_in_progress_is_shown_and_a_stop_leaves_whole_pairs(cluster, tmp_path):
    notes, out = tmp_path / "notes", tmp_path / "out"
    path = write_event(tmp_path, [pausing("a", notes), sample("b")], pairs=500, time="600")
    cluster.join("one")
    run = cluster.run(path)
    until(lambda: noted(notes, "paused"))
    (shown,) = until(lambda: read_live(out))
    run.send_signal(signal.SIGINT)
    until(lambda: "Letting the running games finish" in run.stderr.readline())
    (notes / "go").touch()
    assert "void" not in run.communicate()[1]
    games = {game["id"]: game for game in logged(out)}
    seen = [move["text"] for move in shown["moves"]]
    assert seen == [move["text"] for move in games[shown["id"]]["moves"]][: len(seen)]
    assert set(Counter(game["pair"] for game in games.values()).values()) == {2}


def test_a_suspended_coordinator_loses_its_lease_and_no_game(cluster, tmp_path):
    notes = tmp_path / "notes"
    path = write_event(tmp_path, [pausing("a", notes), sample("b")], pairs=20, time="600")
    cluster.join("one")
    run = cluster.run(path)
    (paused,) = until(lambda: noted(notes, "paused"))
    run.send_signal(signal.SIGSTOP)
    until(lambda: not alive(paused), seconds=20)
    (notes / "go").touch()
    run.send_signal(signal.SIGCONT)
    said = run.communicate()[1]
    assert (run.returncode, "void" in said) == (0, False), said
    assert [game["reason"] for game in logged(tmp_path / "out")] == ["rules"] * 40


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


def test_a_worker_that_misses_one_call_ends_its_old_bots_and_plays_on(cluster, tmp_path):
    from distributed import Client

    def fail_one_renewal():
        from arena.workers.dask import task

        def fail(run_id):
            task.renew = renew
            raise OSError

        renew, task.renew = task.renew, fail

    notes = tmp_path / "notes"
    path = write_event(tmp_path, [pausing("a", notes), sample("b")], pairs=10, time="600")
    cluster.join("one")
    run = cluster.run(path)
    (paused,) = until(lambda: noted(notes, "paused"))
    with Client(cluster.address, set_as_default=False) as client:
        client.run(fail_one_renewal)
    until(lambda: not alive(paused), seconds=20)
    (notes / "go").touch()
    said = run.communicate()[1]
    assert (run.returncode, len(logged(tmp_path / "out"))) == (0, 20), said
    arena("verify", tmp_path / "out")


def test_a_run_leaves_no_error_in_the_schedulers_log(cluster, tmp_path):
    cluster.join("one")
    run = cluster.run(write_event(tmp_path, [sample("a"), sample("b")], pairs=1))
    run.communicate()
    cluster.scheduler.terminate()
    cluster.scheduler.wait()
    said = (tmp_path / "scheduler.log").read_text()
    assert (run.returncode, "Remove client" in said, "Closed comm" in said) == (0, True, False)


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
    assert len(list(Path(tmp_path, "there").glob("sources/[0-9a-f]*/bot.py"))) == 1
    assert not list(Path(tmp_path, "here").glob("sources/*/"))  # it only packs the commit

    (repo / "source").write_text(f"{ROGUE.read_text()}# not committed\n")
    flags = ("--build", "cp source bot.py", "--run", f"{sys.executable} bot.py good", "--pairs", 1)
    flags += ("--transport", "pipe", "--option", "size=4", "--cluster", cluster.address)
    env = os.environ | {"ARENA_CACHE": str(tmp_path / "here")}
    assert arena_json("match", "git:.", "git:main", *flags, cwd=repo, env=env)["games"] == 2
    built = Path(tmp_path, "there").glob("sources/[0-9a-f]*/bot.py")
    assert any("# not committed" in each.read_text() for each in built)


def test_progress_and_speed_by_each_commits_manifest(cluster, tmp_path):
    (repo := tmp_path / "repo").mkdir()
    (repo / "source").write_bytes(ROGUE.read_bytes())
    git(repo, "init", "-b", "main")
    for build in ("cp source bot.py", "exit 7", "cat source > bot.py"):
        manifest = f"build = '{build}'\ncommand = 'python3 bot.py good'\ntransport = 'pipe'"
        (repo / "bot.toml").write_text(manifest)
        git(repo, "add", ".")
        git(repo, "commit", "-m", build)
    cluster.join("one", ARENA_CACHE=str(tmp_path / "there"))
    flags = ("--option", "size=4", "--nodes", 1, "--pairs", 3, "--cluster", cluster.address)
    here = {"cwd": repo, "env": os.environ | {"ARENA_CACHE": str(tmp_path / "here")}}
    commits = arena_json("progress", "main~2..main", *flags, **here)["commits"]
    assert [each["games"] for each in commits] == [6, 0, 6]
    same = ("git:main", "git:main~2", "--expect-same", "--out", tmp_path / "out")
    assert arena_json("match", *same, *flags, **here)["speed"]["ratio"] > 0
    assert sum("follows" in game for game in logged(tmp_path / "out")) == 3


def handed_in(folder, name, build):
    (source := folder / name).mkdir()
    (source / "source.py").write_bytes(ROGUE.read_bytes())
    (source / "bot.toml").write_text(
        f"build = {json.dumps(build)}\ncommand = 'python3 bot.py good'"
    )
    return {"name": name, "source": name}


@needs_bubblewrap
def test_a_source_is_sent_and_built_once_and_before_any_game(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "here"))
    build = 'test "$HOME" = "$PWD.tmp" && cp source.py bot.py && date +%s.%N >> built'
    bots = [handed_in(tmp_path, "a", build), handed_in(tmp_path, "broken", "false"), sample("b")]
    (tmp_path / "a/weights").write_bytes(os.urandom(9 << 20))  # several pieces
    run = cluster.run(path := write_event(tmp_path, bots, pairs=6))
    until(lambda: "Waiting for a worker" in run.stderr.readline())
    (tmp_path / "a/late").touch()  # the worker gets the source as the coordinator built it
    cluster.join("one", threads=2, ARENA_CACHE=str(tmp_path / "there"))
    said = run.stderr.read()
    assert (run.wait(), said.count("Sending 1 source to one")) == (0, 1), said
    assert "broken could not be built" in said
    assert [game["reason"] for game in logged(tmp_path / "out")] == ["rules"] * 12
    (built,) = (tmp_path / "there").glob("sources/*/built")
    assert not built.with_name("late").exists()
    when = built.read_text()
    began = min(datetime.fromisoformat(game["started_at"]) for game in logged(tmp_path / "out"))
    assert float(when) < began.timestamp()

    (tmp_path / "a/late").unlink()
    said = arena("run", path, "--out", tmp_path / "again", "--cluster", cluster.address).stderr
    assert ("Sending" in said, built.read_text()) == (False, when)


@needs_bubblewrap
def test_a_build_that_fails_on_a_worker_is_not_the_bots_fault(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "here"))
    build = 'case "$PWD" in */sick/*) echo no compiler; exit 1; esac; cp source.py bot.py'
    path = write_event(tmp_path, [handed_in(tmp_path, "a", build), sample("b"), sample("c")])
    cluster.join("sick", ARENA_CACHE=str(tmp_path / "sick"))
    run = cluster.run(path)
    said = run.communicate()[1]
    assert "sick: bot a, which the coordinator has built, could not be built" in said
    assert "no compiler" in said
    assert (run.returncode, logged(tmp_path / "out")) == (4, [])


@needs_bubblewrap
def test_a_source_that_only_the_workers_cannot_start_is_not_graded(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "here"))
    bots = [handed_in(tmp_path, "a", "true"), sample("b"), sample("c")]
    script = 'case "$PWD" in */sick/*) echo no runtime >&2; exit 1; esac; python3 source.py good'
    (manifest := tmp_path / "a/bot.toml").write_text(
        f"command = {json.dumps(['sh', '-c', script])}"
    )
    cluster.join("sick", ARENA_CACHE=str(tmp_path / "sick"))
    run = cluster.run(path := write_event(tmp_path, bots))
    said = run.communicate()[1]
    assert "can start 1 bot that starts on this machine" in said
    assert "no runtime" in said
    assert (run.returncode, (tmp_path / "out/event.sqlite").exists()) == (4, False)

    manifest.write_text("command = 'false'")  # now the fault is its own
    run = cluster.run(path)
    assert "Playing without 1 broken bot" in run.communicate()[1]
    assert (run.returncode, len(logged(tmp_path / "out"))) == (0, 2)


def test_a_worker_that_cannot_measure_its_speed_plays_unscaled_clocks(cluster, tmp_path):
    (tmp_path / "lacking").mkdir()
    (tmp_path / "lacking/sitecustomize.py").write_text("import sys; sys.modules['_bz2'] = None")
    cluster.join("one", PYTHONPATH=str(tmp_path / "lacking"))
    words = ("match", "sample:random", "sample:greedy", "--option", "size=4", "--time", "100")
    words += ("--pairs", 1, "--cluster", cluster.address)
    assert arena_json(*words)["games"] == 2
    said = arena(*words, "--reference-speed", 90, status=4).stderr
    assert "one: the machine's Python lacks bz2" in said


def test_unequal_workers_get_a_warning(cluster, tmp_path):
    notes = tmp_path / "notes"
    path = write_event(tmp_path, [rogue("a", "hang", notes=notes), sample("b")], time="600")
    cluster.join("quick")
    run = cluster.run(path)
    until(lambda: any("turn" in each for each in noted(notes, "heard")))
    crowded = cluster.join("crowded", threads=64)
    os.sched_setaffinity(crowded.pid, {min(os.sched_getaffinity(0))})
    until(lambda: "Worker crowded has a speed of" in run.stderr.readline())
    run.terminate()
    assert re.search("quick is .* as fast as crowded.*reference_speed = ", run.stderr.read())
    (notice,) = arena_json("standings", tmp_path / "out")["notices"]
    assert "unequal speed" in notice["text"]
    assert "as fast as crowded" in notice["detail"]


def test_a_worker_scales_its_clocks_and_the_match_resumes_without_it(cluster, tmp_path):
    cluster.join("one")
    out = tmp_path / "out"
    words = ("match", "sample:random", "sample:greedy", "--option", "size=4", "--out", out)
    words += ("--time", "100+1", "--reference-speed", round(measure_speed(1), 1))
    said = arena(*words, "--pairs", 2, "--cluster", cluster.address).stderr
    (factor,) = {game["clock_factor"] for game in logged(out)}
    assert re.search(f"Worker one has a speed of .* multiplied by {factor:g}", said)
    arena(*words, "--pairs", 3, "--concurrency", 1)
    assert [game.get("worker") for game in logged(out)] == ["one"] * 4 + [None] * 2
    for game in logged(out):
        factor = game["clock_factor"]
        assert {clock["time"] for clock in game["clocks"]} == {f"{100 * factor:g}+{factor:g}"}
    arena("verify", out)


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


def test_a_worker_builds_the_champion_for_itself(cluster, tmp_path):
    bots = [sample("a", "champion"), sample("b", "level7")]
    path = write_event(tmp_path, bots, time="none", nodes=50)
    cluster.join("one", ARENA_CACHE=str(tmp_path / "cache"))
    run = cluster.run(path)
    said = run.communicate()[1]
    assert run.returncode == 0, said
    assert list((tmp_path / "cache/sources").glob("*/champion"))
    arena("run", path, "--out", tmp_path / "local")

    def courses(out):
        return sorted((g["programs"], [m["text"] for m in g["moves"]]) for g in logged(out))

    assert courses(tmp_path / "out") == courses(tmp_path / "local")


def test_a_game_file_reaches_the_workers_by_itself(cluster, tmp_path):
    (file := tmp_path / "race.py").write_bytes((ROOT / "sample_bots/game/race.py").read_bytes())
    bots = [sample("mcts", "mcts", nodes=5), sample("random")]
    run = cluster.run(write_event(tmp_path, bots, game="./race.py"))
    assert any("Waiting for a worker" in line for line in run.stderr)
    file.unlink()
    cluster.join("one")
    assert run.wait() == 0, run.stderr.read()
    assert [(game["reason"], game["worker"]) for game in logged(tmp_path / "out")] == [
        ("rules", "one")
    ] * 2

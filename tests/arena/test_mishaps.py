"""Things that happen to the arena itself: signals, kills, stalls and a machine's limits."""

import os
import resource
import signal
import sqlite3
from contextlib import closing

import pytest

from arena.storage import bot_logs
from arena.workers import machine
from benchmarks import soak
from referee.bots.pool import Log
from tests.helpers import (
    TRANSPORTS,
    alive,
    arena,
    arena_json,
    logged,
    noted,
    own,
    play,
    rogue,
    running,
    sample,
    until,
    write_event,
)

WORKER = "arena.workers.local_process"
KEEPER = "referee.processes.keeper"


def turns(notes):
    return [message for message in noted(notes, "heard") if "turn" in message]


def hanging_event(folder, transport="pipe"):
    """An event whose first game never ends, with a bot that has stubborn children."""
    notes = folder / "notes"
    bots = [rogue("a", "hang", notes=notes), rogue("b", "family", notes=notes)]
    return write_event(folder, bots, time="600", concurrency=1, transport=transport), notes


@pytest.mark.slow
def test_kills_at_random_moments(tmp_path):
    assert soak.kills(tmp_path, count=4, seed=1, within=10).problems == []


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.slow
def test_suspending_the_arena_costs_no_bot_its_game_and_saves_no_slow_one(tmp_path, transport):
    assert soak.stalls(tmp_path, transport, count=2, seconds=1, budget=0.5).problems == []


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("victims", [[], [WORKER], [WORKER, KEEPER]], ids=["one", "workers", "all"])
@pytest.mark.slow
def test_no_bot_outlives_a_kill(tmp_path, transport, victims):
    path, notes = hanging_event(tmp_path, transport)
    with running("run", path) as run:
        until(lambda: turns(notes))
        for pid in [run.pid, *(pid for word in victims for pid in own(run, word))]:
            os.kill(pid, signal.SIGKILL)
    pids = noted(notes, "pids")
    if KEEPER in victims:  # then only a sandbox reaches a child that has left the bot's group
        for pid in [pid for pid in pids if alive(pid) and os.getsid(pid) == pid]:
            os.kill(pid, signal.SIGKILL)
    assert len(pids) == 4
    until(lambda: not any(map(alive, pids)), seconds=10)


@pytest.mark.slow
def test_one_ctrl_c_lets_running_games_finish(tmp_path):
    notes = tmp_path / "notes"
    bots = [rogue("a", "slow", 0.1, notes=notes), sample("b")]
    with running("run", write_event(tmp_path, bots, pairs=50), "--out", tmp_path / "out") as run:
        until(lambda: turns(notes))
        os.killpg(run.pid, signal.SIGINT)
        said = run.communicate()[1]
    begun = {each["start"]["game_id"] for each in noted(notes, "heard") if "start" in each}
    assert run.returncode == 130
    assert f"To resume: arena run {tmp_path}/event.toml --out {tmp_path}/out" in said
    assert {game["id"]: game["reason"] for game in logged(tmp_path / "out")} == dict.fromkeys(
        begun, "rules"
    )


@pytest.mark.parametrize("second_ctrl_c", [True, False], ids=["ctrl-c twice", "sigterm"])
@pytest.mark.slow
def test_dropping_running_games(tmp_path, second_ctrl_c):
    path, notes = hanging_event(tmp_path)
    with running("run", path, "--out", tmp_path / "out") as run:
        until(lambda: turns(notes))
        assert (
            "another run is using" in arena("run", path, "--out", tmp_path / "out", status=4).stderr
        )
        assert arena_json("standings", tmp_path / "out")["games"] == 0
        if second_ctrl_c:
            run.send_signal(signal.SIGINT)
            until(lambda: "Ctrl-C again" in run.stderr.readline())
        run.send_signal(signal.SIGINT if second_ctrl_c else signal.SIGTERM)
        assert "To resume" in run.stderr.read()
        assert run.wait() == 130
    assert logged(tmp_path / "out") == []
    assert {"end": "void"} in [
        {kind: body.get("result")} for each in noted(notes, "heard") for kind, body in each.items()
    ]
    assert not any(map(alive, noted(notes, "pids")))


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("victim", [WORKER, KEEPER])
@pytest.mark.slow
def test_a_game_is_void_when_the_arena_fails_it(tmp_path, transport, victim):
    notes = tmp_path / "notes"
    bots = [rogue("a", "slow", 0.1, notes=notes), sample("b")]
    path = write_event(tmp_path, bots, concurrency=1, transport=transport)
    with running("run", path, "--out", tmp_path / "out") as run:
        until(lambda: turns(notes))
        os.kill(own(run, victim)[0], signal.SIGKILL)
        said = run.communicate()[1]
    assert run.returncode == 0
    assert "is void and will be played again" in said
    assert [game["reason"] for game in logged(tmp_path / "out")] == ["rules", "rules"]


@pytest.mark.slow
def test_a_game_voided_three_times_ends_the_run(tmp_path):
    path, notes = hanging_event(tmp_path)
    with running("run", path, "--out", tmp_path / "out") as run:
        for count in (1, 2, 3):
            until(lambda count=count: len(turns(notes)) == count)
            os.kill(own(run, WORKER)[0], signal.SIGKILL)
        said = run.communicate()[1]
    assert run.returncode == 4
    assert "was void 3 times; the last time its worker process was killed by signal 9" in said
    assert logged(tmp_path / "out") == []


@pytest.mark.slow
def test_pinning_gives_each_game_a_core(tmp_path):
    cores, notes = os.sched_getaffinity(0), tmp_path / "notes"
    count = min(2, len(cores))
    bots = [rogue(name, "hang", notes=notes) for name in "ab"]
    with running("run", write_event(tmp_path, bots, pin=True, concurrency=count)) as run:
        until(lambda: len(turns(notes)) == count)
        pinned = sorted(tuple(os.sched_getaffinity(pid)) for pid in own(run, "rogue.py"))
    assert [len(each) for each in pinned] == [1] * 2 * count
    assert len(set(pinned)) == count
    too_many = write_event(tmp_path, bots, pin=True, concurrency=len(cores) + 1)
    assert "pin = true needs" in arena("run", too_many, "--out", tmp_path / "o", status=4).stderr


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


@pytest.mark.slow
def test_more_games_than_cores_or_descriptors(tmp_path):
    path = write_event(tmp_path, [sample("a"), sample("b")], concurrency=machine.usable_cores() + 1)
    refused = arena("run", path, preexec_fn=limited(resource.RLIMIT_NOFILE, 30), status=4)
    assert "the limit on open files is 30" in refused.stderr
    assert "Bots will wait for a core" in arena("run", path).stderr


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/pod/box", {"pod/cpu.max": "150000 100000", "pod/box/cpu.max": "max 100000"}),
        ("4:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}),
    ],
)
def test_a_containers_quota_counts(tmp_path, line, files):
    for name, text in {"../../../proc/self/cgroup": line, **files}.items():
        path = (tmp_path / "sys/fs/cgroup" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert machine.usable_cores(tmp_path) == 1
    assert machine.usable_cores(tmp_path / "none") == len(os.sched_getaffinity(0))


@pytest.mark.slow
def test_a_full_disk_loses_nothing_and_the_event_resumes(tmp_path):
    path, out = write_event(tmp_path, [sample("a"), sample("b")], pairs=40), tmp_path / "out"
    said = arena(
        "run", path, "--out", out, preexec_fn=limited(resource.RLIMIT_FSIZE, 300_000), status=4
    ).stderr
    assert "event.sqlite" in said
    assert 0 < said.count("(rules: ") == arena_json("standings", out)["games"] < 80
    arena("verify", out)
    arena("run", path, "--out", out)
    assert arena_json("verify", out)["games"] == 80


@pytest.mark.slow
def test_a_damaged_or_newer_store_is_refused_and_left_alone(tmp_path):
    play(tmp_path, [sample("a"), sample("b")])
    store = tmp_path / "out/event.sqlite"
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 99")
    for data, words in ((store.read_bytes(), "newer release"), (b"rubbish" * 999, "is damaged")):
        store.write_bytes(data)
        assert words in arena("standings", store.parent, status=2).stderr
        assert (
            words in arena("run", tmp_path / "event.toml", "--out", store.parent, status=2).stderr
        )
        assert store.read_bytes() == data
    assert len(logged(tmp_path / "out")) == 2


def test_bot_logs_are_capped_for_each_bot_and_for_the_event_across_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(bot_logs, "MAX_FOR_BOT", 25_000)
    monkeypatch.setattr(bot_logs, "MAX_FOR_EVENT", 35_000)
    written = [
        bot_logs.BotLogs(tmp_path).write(Log(bot, f"g{game}", b"x" * 10_000))
        for game, bot in enumerate(["../a", "../a", "../a", "b", "b"])
    ]
    assert written == [True, True, False, True, False]
    assert len(list(tmp_path.glob("logs/bots/*/*.log"))) == 3


@pytest.mark.slow
def test_a_large_field_finishes_with_few_bots_alive(tmp_path):
    assert soak.crowd(tmp_path, 20).problems == []

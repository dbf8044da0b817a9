"""What an event does, and says, about bots that compute out of turn or start many processes."""

import os
import signal
import sys
from contextlib import ExitStack

import pytest

from arena import log
from arena.config.load import load_event
from arena.runner.out_of_turn import OutOfTurnWarnings
from arena.runner.recorder import recording
from arena.standings.of_event import stored_schedule
from arena.storage import store as stores
from arena.workers import machine
from referee.bots.out_of_turn import OutOfTurn
from referee.processes import tree
from tests.helpers import (
    ROOT,
    alive,
    arena,
    needs_bubblewrap,
    own,
    play,
    process_state,
    rogue,
    running,
    sample,
    until,
    write_event,
)

BOTS = str(ROOT / "tests/bots")
THIEF = {"name": "thief", "command": [sys.executable, "thief.py", "plain"], "cwd": BOTS}


def test_a_warning_needs_both_an_amount_and_a_share_and_comes_once(tmp_path):
    out, said = tmp_path / "out", []
    arena("run", write_event(tmp_path, [sample("brief"), sample("slight")]), "--out", out)
    with stores.writing(out) as store, ExitStack() as exits, log.shown_by(said.append):

        def begin_a_run():
            recorder = exits.enter_context(recording(store, stored_schedule(store)))
            return OutOfTurnWarnings(recorder.warn_once)

        warnings = begin_a_run()
        warnings.add(["brief", "slight"], [OutOfTurn(0.3, 0.3), OutOfTurn(10, 100)])
        warnings.add(["void", "game"], [])
        assert said == []
        for _ in range(2):
            warnings.add(["slight", "brief"], [OutOfTurn(0, 1), OutOfTurn(0.3, 0.3)])
        assert [notice.bot for notice in store.notices] == ["brief"]
        begin_a_run().add(["brief"], [OutOfTurn(9, 9)])
        assert len(said) == len(store.notices) == 1


@pytest.mark.slow
def test_the_standings_warn_of_an_unsandboxed_bot_that_is_busy_out_of_turn(tmp_path):
    """It plays until the warning comes, since a loaded machine gives the bot less."""
    bots = [THIEF, rogue("idle", "slow", 0.25)]
    path, out = write_event(tmp_path, bots, pairs=20, concurrency=1), tmp_path / "out"
    with running("run", path, "--out", out) as run:
        assert "thief used much" in next(line for line in run.stderr if "out of turn" in line)
        run.terminate()
        run.communicate()
    shown = " ".join(arena("standings", out).stdout.split())
    assert "Warning: thief used much processor time out of turn" in shown
    assert "idle used" not in shown


@pytest.mark.slow
def test_ponder_is_part_of_the_event(tmp_path):
    bots = [sample("a"), sample("b")]
    play(tmp_path, bots)
    changed = write_event(tmp_path, bots, ponder=True)
    said = arena("run", changed, "--out", tmp_path / "out", status=2).stderr
    assert "ponder was false and is now true" in said


@needs_bubblewrap
@pytest.mark.parametrize("victims", [[], ["local_process"]], ids=["one", "workers"])
@pytest.mark.slow
def test_no_paused_bot_outlives_a_kill(tmp_path, victims):
    bots = [THIEF, rogue("slow", "hang", cwd=BOTS)]
    path = write_event(tmp_path, bots, sandbox=True, concurrency=1, max_processes=8)
    with running("run", path) as run:
        assert "max_processes is checked" in next(line for line in run.stderr if "max_" in line)
        until(lambda: [*map(process_state, own(run, "thief.py"))].count("T") >= 5)
        pids = tree.descendants(run.pid)
        for pid in [run.pid, *(pid for word in victims for pid in own(run, word))]:
            os.kill(pid, signal.SIGKILL)
    until(lambda: not any(map(alive, pids)), seconds=10)


@pytest.mark.parametrize(
    ("group", "rlimit", "sandbox", "words"),
    [
        (True, False, False, "a control group for each bot stops"),
        (False, True, True, "RLIMIT_NPROC in each sandbox stops"),
        (False, True, False, "but nothing stops"),
        (False, False, True, "but nothing stops"),
    ],
)
def test_it_says_which_guard_is_in_force(tmp_path, monkeypatch, group, rlimit, sandbox, words):
    monkeypatch.setattr(machine.cgroup, "available", lambda: group)
    monkeypatch.setattr(machine.sandbox, "can_cap_tasks", lambda: rlimit)
    bots = [sample("a", max_processes=2), sample("b")]
    entrants = load_event(write_event(tmp_path, bots, sandbox=sandbox)).entrants
    shown = []
    with log.shown_by(shown.append):
        machine.log_process_guards(entrants)
        machine.log_process_guards(entrants[1:])
    (said,) = shown
    assert words in said

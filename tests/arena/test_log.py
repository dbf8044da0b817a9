"""One stream of events goes to the screen and to logs/arena.jsonl."""

import json
import logging
import subprocess
import sys

import structlog

from arena import log, run_event
from tests.helpers import arena, noted, sample, write_event


def test_what_the_command_says_is_also_in_the_log(tmp_path):
    path = write_event(tmp_path, [sample("a"), sample("b")], margin_ms=1)
    said = arena("run", path, "--out", tmp_path / "out").stderr
    events = noted(tmp_path, "out/logs/arena.jsonl")
    (warning,) = (each for each in events if each["event"] == "small_margin")
    assert f"Warning: {warning['message']}" in said
    assert (warning["level"], warning["timestamp"][-1]) == ("warning", "Z")
    assert sorted(each["bot"] for each in events if each["event"] == "game_over") == [*"aabb"]


def test_the_api_is_silent_and_changes_no_global_logging(tmp_path, capfd):
    handlers = list(logging.getLogger().handlers)
    run_event(write_event(tmp_path, [sample("a"), sample("b")], margin_ms=1), tmp_path / "out")
    assert capfd.readouterr() == ("", "")
    assert not structlog.is_configured()
    assert (logging.getLogger().handlers, logging.root.manager.disable) == (handlers, 0)


def test_the_log_is_rotated_and_keeps_its_newest_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 1000)
    with log.kept_in(log.LogFile(tmp_path)):
        for number in range(200):
            log.info("counted", number=number)
    files = sorted((tmp_path / "logs").iterdir(), reverse=True)
    numbers = [json.loads(line)["number"] for f in files for line in f.read_text().splitlines()]
    assert files[0].name == "arena.jsonl.4"
    assert numbers == list(range(numbers[0], 200))
    assert max(each.stat().st_size for each in files) < 1200


def test_a_command_shows_asyncios_errors_but_not_dasks():
    script = (
        "import logging; from arena import log; log.take_over_process(); "
        "logging.getLogger('asyncio').error('a task failed'); "
        "logging.getLogger('distributed.comm').error('a peer has gone')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr == "Warning: a task failed\n"


def test_a_worker_loads_no_logging_library():
    script = "import sys, arena.workers.local_process; sys.exit('structlog' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

"""The sandbox, tried only against files and loopback listeners that these tests make."""

import json
import os
import socket
import subprocess
import sys

import pytest

from tests.helpers import (
    ARENA,
    ROOT,
    TRANSPORTS,
    arena,
    loser,
    needs_bubblewrap,
    play,
    rogue,
    sample,
    write_event,
)

PROBE = """
import json, os, socket
from referee.client import Bot, Move, run

def works(attempt):
    try:
        return bool(attempt())
    except OSError:
        return False

class Probe(Bot):
    def start(self, start):
        given = start.params
        self.found = {
            "own file": works(lambda: open("probe.py").read()),
            "extra file": works(lambda: open(given["extra"]).read()),
            "scratch": works(lambda: open(os.environ["TMPDIR"] + "/note", "w").write("x")),
            "write": works(lambda: open("new", "w").write("x")),
            "secret": works(lambda: open(given["secret"]).read()),
            "results": works(lambda: os.listdir("out")),
            "event file": works(lambda: open("event.toml").read()),
            "TLS key": works(lambda: open("key.pem").read()),
            "listener": works(lambda: socket.create_connection(("127.0.0.1", int(given["port"])))),
            "environment": "PASSWORD" in os.environ,
            "other processes": os.path.exists("/proc/" + given["pid"]),
        }

    def move(self, turn):
        return Move(turn.legal[0], comment=json.dumps(self.found))

run(Probe())
"""


def probe(tmp_path, monkeypatch, **keys):
    (home := tmp_path / "league").mkdir()
    (home / "probe.py").write_text(PROBE)
    for name in ("secret", "extra", "league/key.pem"):
        (tmp_path / name).write_text("x")
    keys |= {"tls_key": "key.pem", "tls_cert": "cert.pem"}
    monkeypatch.setenv("PASSWORD", "x")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        params = {name: str(tmp_path / name) for name in ("secret", "extra")}
        params |= {"port": listener.getsockname()[1], "pid": os.getpid()}
        bot = {"name": "a", "command": [sys.executable, "probe.py"], "params": params}
        games = play(home, [bot | {"sandbox_read": ["../extra"]}, sample("b")], **keys)
    assert [game["reason"] for game in games] == ["rules", "rules"]
    return json.loads(next(move["comment"] for move in games[0]["moves"] if "comment" in move))


@pytest.mark.slow
def test_without_a_sandbox_the_probe_reaches_everything(tmp_path, monkeypatch):
    assert all(probe(tmp_path, monkeypatch).values())


@needs_bubblewrap
@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.slow
def test_in_a_sandbox_it_reaches_only_its_own(tmp_path, monkeypatch, transport):
    found = probe(tmp_path, monkeypatch, sandbox=True, transport=transport, max_processes=1)
    assert [name for name, reached in found.items() if reached] == [
        "own file",
        "extra file",
        "scratch",
    ]


@needs_bubblewrap
@pytest.mark.parametrize(
    ("mode", "words"), [("crash", "exited with status 3"), ("hog", "over its limit of 150 MiB")]
)
@pytest.mark.slow
def test_a_forfeit_explains_itself_through_the_sandbox(tmp_path, mode, words):
    bad = rogue("bad", mode, memory_mb=150)
    bad["sandbox_read"] = bad["command"][1:2]
    games = play(tmp_path, [bad, sample("b")], sandbox=True)
    assert [(loser(game), words in game["detail"]) for game in games] == [("bad", True)] * 2


@pytest.mark.slow
def test_a_sandbox_that_cannot_be_had_stops_the_run(tmp_path):
    path = write_event(tmp_path, [sample("a"), sample("b")], sandbox=True)
    env = os.environ | {"PATH": str(tmp_path)}
    assert "bwrap is not installed" in arena("run", path, env=env, status=4).stderr
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho no user namespaces >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    assert "no user namespaces" in arena("run", path, env=env, status=4).stderr
    refusal = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho {refusal} >&2; exit 1\n")
    said = arena("run", path, env=env, status=4).stderr
    assert "AppArmor" in said
    assert "0.8" not in said
    assert not (tmp_path / "event-results").exists()


@needs_bubblewrap
@pytest.mark.slow
def test_a_read_only_folder_is_refused_and_stays_readable(tmp_path):
    play(tmp_path, [sample("a"), sample("b")])
    out = str(tmp_path / "out")
    mounted = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", out, out, *ARENA]
    run = subprocess.run(
        [*mounted, "run", tmp_path / "event.toml", "--out", out], capture_output=True
    )
    assert (run.returncode, b"read-only" in run.stderr) == (4, True)
    assert b"2 games: everything agrees" in subprocess.check_output([*mounted, "verify", out])


@needs_bubblewrap
@pytest.mark.slow
def test_results_stay_readable_on_a_full_disk(tmp_path):
    script = 'cp -r "$0" out && { cat /dev/zero > filler; exec "$@" verify out; }'
    small_disk = ["--size", "1000000", "--tmpfs", tmp_path, "--chdir", tmp_path]
    stored = ROOT / "tests/formats/1/out"
    shown = subprocess.check_output(
        ["bwrap", "--dev-bind", "/", "/", *small_disk, "sh", "-c", script, stored, *ARENA]
    )
    assert b"12 games: everything agrees" in shown

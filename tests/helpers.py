"""Ways to run the real command and real bots."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from referee.processes import tree
from tests import forked

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests/cases"
ROGUE = ROOT / "tests/bots/rogue.py"
ARENA = [sys.executable, "-m", "arena"]
TRANSPORTS = ("grpc", "json", "pipe")
GNUGO = "gnugo --mode gtp --chinese-rules --capture-all-dead --positional-superko"

needs_bubblewrap = pytest.mark.skipif(
    not shutil.which("bwrap") and not os.environ.get("CI"), reason="bubblewrap is not installed"
)


def missing(words):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(words)


def installed(name):
    return shutil.which(name) or shutil.which(name, path="/usr/games") or missing(f"no {name}")


def arena(*args, status=0, **options):
    words = list(map(str, args))
    if forked.suits(options):
        done = forked.run(words, **options)
    else:
        options.setdefault("encoding", "utf-8")
        done = subprocess.run([*ARENA, *words], capture_output=True, **options)
    assert "Traceback (most recent call last)" not in done.stderr.replace("| Traceback", "")
    assert done.returncode == status, done.stderr + done.stdout
    return done


def arena_json(*args, **options):
    def refuse(constant):
        raise AssertionError(f"{constant} in JSON output")

    return json.loads(arena(*args, "--json", **options).stdout, parse_constant=refuse)


@contextmanager
def running(*args, **options):
    """The command in the background, in a session of its own as under a shell."""
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([*ARENA, *map(str, args)], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value)


def write_event(folder, bots, **keys):
    """A quick event: 4x4 Quadrex over pipes, unless `keys` say otherwise."""
    defaults = {"game": "quadrex", "pairs": 1, "transport": "pipe", "time": "30/move"}
    if "game" not in keys:
        defaults["options"] = {"size": 4}
    given = {key: value for key, value in (defaults | keys).items() if value is not None}
    lines = [f"{key} = {toml(value)}" for key, value in given.items()]
    for bot in bots:
        lines += ["[[bots]]", *(f"{key} = {toml(value)}" for key, value in bot.items())]
    path = folder / "event.toml"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def sample(name, kind="random", **keys):
    return {"name": name, "command": f"sample:{kind}", **keys}


def engine(protocol, mode="good"):
    """The command of a UCI or GTP engine."""
    return shlex.join([sys.executable, "-S", str(ROOT / "tests/bots/engine.py"), protocol, mode])


def rogue(name, *mode, notes=None, **keys):
    if notes:
        notes.mkdir(exist_ok=True)
        keys["env"] = {"NOTES": str(notes), **keys.get("env", {})}
    return {"name": name, "command": [sys.executable, str(ROGUE), *map(str, mode)], **keys}


def play(folder, bots, **keys):
    """Runs an event into folder/out, and returns its logged games."""
    arena("run", write_event(folder, bots, **keys), "--out", folder / "out")
    return logged(folder / "out")


def logged(out):
    path = out / "games.jsonl"
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def noted(folder, name):
    path = folder / name
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def git(repo, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(
        ["git", *identity, *words], cwd=repo, check=True, capture_output=True, text=True
    ).stdout.strip()


def loser(game):
    return {"first": game["second"], "second": game["first"]}.get(game["result"])


def process_state(pid):
    """As ps gives it, and Z for one that is gone too."""
    return tree.read(pid, "stat").rpartition(b") ")[2][:1].decode() or "Z"


def alive(pid):
    return process_state(pid) != "Z"


def own(process, word):
    """The descendants of a process that a test started, whose command holds a word."""
    return [
        pid for pid in tree.descendants(process.pid) if word.encode() in tree.read(pid, "cmdline")
    ]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value

"""Every stored game was played by the program that its record names."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from arena import ArenaError, rate, run_event, run_match
from arena.builds import build as builds
from arena.builds.scripts import code_of
from arena.config.load import load_event
from arena.tools.verify import verify
from arena.workers.local import LocalWorkers
from arena.workers.messages import Setup
from tests.helpers import ARENA, arena, git, logged, needs_bubblewrap, sample, write_event

BOT = """\
import json, random, sys
WORD = "OLD"
print(json.dumps({"hello": {}}), flush=True)
for line in sys.stdin:
    message = json.loads(line)
    if "start" in message:
        rng = random.Random(message["start"]["seed"])
        print(json.dumps({"ready": {}}), flush=True)
    elif turn := message.get("turn"):
        move = {"id": turn["id"], "text": rng.choice(turn["legal"]), "comment": WORD}
        print(json.dumps({"move": move}), flush=True)
"""
PYTHON = f"{sys.executable} -S"
QUICK = {"options": {"size": 4}, "transport": "json", "nodes": 100, "concurrency": 1}
FLAGS = ("--option", "size=4", "--transport", "json", "--nodes", 100, "--concurrency", 1)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "base.py").write_text(BOT)


def said(out):
    return {move["comment"] for game in logged(out) for move in game["moves"] if "comment" in move}


def commit(tmp_path, text=BOT, **others):
    if not (repo := tmp_path / "repo").exists():
        git(tmp_path, "init", "-b", "main", repo)
    for name, content in {"bot.py": text, **others}.items():
        (repo / name).write_text(content)
    git(repo, "add", ".")
    git(repo, "commit", "--allow-empty", "-m", "change")
    return git(repo, "rev-parse", "HEAD")


def from_git(out, build=None, run="bot.py", pairs=1, **keys):
    given = {"repo": "repo", "build": build, "run": f"{PYTHON} {run}", "pairs": pairs, "out": out}
    return run_match("git:main", f"{PYTHON} base.py", **given, **QUICK, **keys)


LAYOUTS = {
    "its script": (f"{PYTHON} new.py", {"new.py": BOT}),
    "a module that it imports": (
        f"{PYTHON} new.py",
        {"new.py": "import parts.one", "parts/one.py": "from . import two", "parts/two.py": BOT},
    ),
    "a package": (f"{PYTHON} -m mine", {"mine/__main__.py": BOT}),
    "a folder": (f"{PYTHON} mine", {"mine/__main__.py": BOT}),
    "on its own path": (
        f"{PYTHON} new.py",
        {"new.py": "import sys; sys.path.append('lib'); import two", "lib/two.py": BOT},
    ),
    "on PYTHONPATH": (f"env PYTHONPATH=code {PYTHON} -m mine", {"code/mine.py": BOT}),
    "in the wrapper's folder": (
        "sh run.sh",
        {"run.sh": f"cd in && exec {PYTHON} new.py", "in/new.py": BOT},
    ),
    "behind a wrapper": ("sh run.sh", {"run.sh": f'exec {PYTHON} "$PWD/new.py"', "new.py": BOT}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_bot_that_is_rebuilt_stops_the_match_until_it_is_back(tmp_path, layout):
    command, files = LAYOUTS[layout]
    for name, text in files.items():
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(
            text.replace('    if "start"', '    if "end" in message: break\n    if "start"')
        )
    first, out = path.read_text(), tmp_path / "out"

    def play(**keys):
        return run_match(command, f"{PYTHON} base.py", pairs=3, out=out, **QUICK, **keys)

    with pytest.raises(ArenaError, match=f"{name} has changed") as stop:
        play(on_game=lambda _: path.write_text(first.replace("OLD", "NEWER")))
    assert stop.value.status == 4
    assert said(out) == {"OLD"}
    with pytest.raises(ArenaError, match=f"{name} has changed"):
        play()
    path.write_text(first)
    assert play().games == 6
    assert said(out) == {"OLD"}
    assert len({each for game in logged(out) for each in game["programs"]}) == 2
    assert verify(out).problems == []


def test_a_file_that_is_only_saved_again_or_is_a_log_stops_nothing(tmp_path):
    (script := tmp_path / "new.py").write_text(BOT)
    (log := tmp_path / "new.log").write_text("")

    def save(game):
        os.utime(script)
        log.write_text(game.id)

    match = run_match(
        f"{PYTHON} new.py new.log", f"{PYTHON} base.py", pairs=3, on_game=save, **QUICK
    )
    assert (match.games, match.faults) == (6, {"new": 0, "base": 0})


def test_a_launch_that_gives_another_version_stops_the_match(tmp_path):
    (version := tmp_path / "version").write_text("1")
    text = BOT.replace('"hello": {}', '"hello": {"version": open("version").read()}')
    (tmp_path / "new.py").write_text(text + '    elif "end" in message: break\n')
    with pytest.raises(ArenaError, match="its version was '1' and is now '2'"):
        run_match(
            f"{PYTHON} new.py",
            f"{PYTHON} base.py",
            on_game=lambda _: version.write_text("2"),
            **QUICK,
        )


@pytest.mark.parametrize("words", [("match", "git:main", "git:HEAD~1"), ("tune", "git:main")])
@pytest.mark.slow
def test_a_moved_ref_gets_no_verdict_and_the_old_test_can_go_on(tmp_path, words):
    base, old = commit(tmp_path), commit(tmp_path)
    flags = [*FLAGS, "--repo", "repo", "--run", f"{PYTHON} bot.py", "--out", "out", "--pairs", 2]
    flags += ["--tune", "x,1.0,0,2,0.5,0.002"] * (words[0] == "tune")
    arena(*words, *flags)
    before, new = logged(tmp_path / "out"), commit(tmp_path, BOT.replace("OLD", "NEW"))
    error = arena(*words, *flags, status=2).stderr
    assert old in error
    assert new in error
    assert "another --out" in error
    again = {b: a for a, b in re.findall(r"write (\S+) in place of (\S+?)[,.]", error)}
    arena(*(again.get(word, word) for word in words), *flags)
    assert logged(tmp_path / "out") == before
    assert {each for game in before for each in game["commits"]} <= {base, old}


@pytest.mark.parametrize("build", ['sed "s/OLD/$NET/" bot.py > built.py', "sh build.sh"])
def test_another_environment_is_never_given_an_old_build(tmp_path, monkeypatch, build):
    commit(tmp_path, **{"build.sh": 'sed "s/OLD/$NET/" bot.py > built.py'})
    for net in ("small", "large"):
        monkeypatch.setenv("NET", net)
        from_git(net, build, "built.py")
        assert said(tmp_path / net) == {"OLD", net}
    with pytest.raises(ArenaError, match="NET") as refusal:
        from_git("small", build, "built.py", pairs=2)
    assert refusal.value.status == 2
    monkeypatch.setenv("NET", "small")
    monkeypatch.setenv("A_NEW_TERMINAL", "7")
    shutil.rmtree(tmp_path / "cache")
    assert from_git("small", build, "built.py", pairs=2).games == 4


def test_another_compiler_is_never_given_an_old_build(tmp_path, monkeypatch):
    commit(tmp_path, **{"build.sh": "cc bot.py > built.py"})
    (compiler := tmp_path / "bin/cc").parent.mkdir()
    monkeypatch.setenv("PATH", f"{compiler.parent}:{os.environ['PATH']}")
    for word in ("first", "second"):
        compiler.write_text(f'#!/bin/sh\nsed s/OLD/{word}/ "$1"\n')
        compiler.chmod(0o755)
        from_git(word, "sh build.sh", "built.py")
        assert said(tmp_path / word) == {"OLD", word}
    with pytest.raises(ArenaError, match=r"built\.py has changed"):
        from_git("first", "sh build.sh", "built.py", pairs=2)


def test_nothing_after_a_build_changes_the_cached_copy(tmp_path, monkeypatch):
    learner = BOT.replace('"OLD"', 'open("book").read(); open("book", "a").write("+")')
    commit(tmp_path, learner, book="OLD")
    build = f"echo built >> {tmp_path}/builds"
    for number in range(2):
        monkeypatch.setenv("SHLVL", str(number))
        from_git(f"out{number}", build)
        assert said(tmp_path / f"out{number}") == {"OLD"}
    assert (tmp_path / "builds").read_text() == "built\n"
    (cached,) = (tmp_path / "cache").rglob("book")  # and the runs' own copies are gone
    assert cached.read_text() == "OLD"
    cached.write_text("NEW")
    from_git("out2", build)
    assert said(tmp_path / "out2") == {"OLD"}


@needs_bubblewrap
@pytest.mark.parametrize("sandbox", [True, False])
@pytest.mark.slow
def test_an_emptied_cache_costs_no_game(tmp_path, sandbox):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/bot.py").write_text(BOT.replace("rng =", 'open("bot.toml"); rng ='))
    (tmp_path / "a/bot.toml").write_text('command = "python3 bot.py"\ntransport = "json"')
    bots = [{"name": "a", "source": "a", "sandbox": sandbox}, sample("b")]
    path, out = write_event(tmp_path, bots, pairs=3, concurrency=1), tmp_path / "out"
    with pytest.raises(ArenaError, match="cache"):
        run_event(path, out, on_game=lambda _: shutil.rmtree(tmp_path / "cache", True))
    run_event(path, out)
    assert [game["reason"] for game in logged(out)] == ["rules"] * 6


def test_a_source_that_has_played_is_not_left_out_for_a_failed_rebuild(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/bot.py").write_text(BOT)
    (tmp_path / "a/bot.toml").write_text(
        f'command = "python3 bot.py"\ntransport = "json"\nbuild = "test ! -e {tmp_path}/broken"'
    )
    bots = [{"name": "a", "source": "a", "sandbox": False}, sample("b"), sample("c")]
    run_event(write_event(tmp_path, bots), "out")
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "broken").touch()
    with pytest.raises(ArenaError) as refusal:
        run_event(write_event(tmp_path, bots, pairs=2), "out")
    assert "was built before" in refusal.value.__notes__[0]


def test_two_programs_of_one_name_are_rated_apart(tmp_path):
    commits = []
    for number in range(2):
        commits.append(commit(tmp_path, f"{BOT}# {number}\n"))
        from_git(f"out{number}", seed=number, base_name="base")
    from_git("out2", seed=2, base_name="base")
    rows = {row.name: row.games for row in rate(["out0", "out1/games.jsonl", "out2"])}
    assert rows == {f"main ({commits[0][:8]})": 2, f"main ({commits[1][:8]})": 4, "base": 6}
    for form in ("csv", "pgn"):
        for number in range(3):
            arena("export", f"out{number}", "--out", f"{number}.{form}")
        assert sorted(row.games for row in rate(tmp_path.glob(f"*.{form}"))) == [2, 4, 6]
    assert {row.name for row in rate(["out1", "out2"])} == {"main", "base"}


@pytest.mark.parametrize(("nodes", "plays"), [(10_000, False), (1_500, True)])
def test_a_bot_that_ignores_its_node_budget_gets_no_verdict(tmp_path, nodes, plays):
    (tmp_path / "new.py").write_text(BOT.replace('"comment": WORD', f'"nodes": {nodes}'))
    words = ("match", f"{PYTHON} new.py", f"{PYTHON} base.py", *FLAGS, "--pairs", 2, "--out", "out")
    done = arena(*words, status=0 if plays else 4)
    assert ("Elo" in done.stdout) == plays
    assert ("ignores its budget of 100 nodes" in done.stderr) != plays
    assert len(logged(tmp_path / "out")) == 4 * plays


def test_a_worker_that_dies_at_its_start_is_not_restarted_for_ever(tmp_path):
    (tmp_path / "uvloop.py").write_text("raise SystemExit('no loop here')")
    workers = LocalWorkers({"PYTHONPATH": str(tmp_path)}).start([Setup("quadrex", {}, None, False)])
    with closing(workers), pytest.raises(ArenaError, match=r"(?s)died at its start.*no loop here"):
        for _ in range(20):
            workers.reports(10)


@needs_bubblewrap
@pytest.mark.slow
def test_a_full_cache_is_not_the_fault_of_a_source(tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "a").mkdir()
    (tmp_path / "a/bot.py").write_text(BOT)
    build = "head -c 9000000 /dev/zero > net || { rm net; exit 1; }"
    (tmp_path / "a/bot.toml").write_text(f'command = "python3 bot.py"\nbuild = "{build}"')
    path = write_event(tmp_path, [{"name": "a", "source": "a"}, sample("b"), sample("c")])
    script = 'mount -t tmpfs -o size=4m tmpfs cache && exec "$@"'
    done = subprocess.run(
        ["unshare", "-Urm", "sh", "-c", script, "sh", *ARENA, "run", path], capture_output=True
    )
    assert done.returncode == 4
    assert b"its disk is full" in done.stderr


def test_a_no_break_space_parts_the_words_of_a_command_unless_it_is_quoted(tmp_path):
    bots = [{"name": "a", "command": "python3\xa0'my\xa0bot.py'"}, sample("b")]
    assert load_event(write_event(tmp_path, bots)).entrants[0].command == (
        "python3",
        "my\xa0bot.py",
    )


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("node bot.js", {"bot.js": b"require('./a')", "a.js": b"import './b'", "b/index.js": b""}),
        ("./bot", {"bot": b"\x7fELF\0libc.so.6\0libeval.so\0", "lib/libeval.so": b""}),
        ("java -cp classes Bot", {"classes/Bot.class": b"", "classes/a/B.class": b""}),
    ],
)
def test_a_program_includes_the_code_that_it_loads(tmp_path, command, files):
    for name, data in {**files, "other.js": b"", "lib/libother.so": b""}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    named = [tmp_path / word for word in command.split() if (tmp_path / word).is_file()]
    found = code_of(command.split(), named, tmp_path, {})
    assert {*named, *found} == {tmp_path / name for name in files}


def test_a_build_that_a_run_is_using_is_not_made_again_under_it(tmp_path, monkeypatch):
    build = 'echo "$NET" > net; sed "s|.OLD.|open(\'$PWD/net\').read().strip()|" bot.py > built.py'
    commit(tmp_path, **{"build.sh": build})

    def play_another(_):
        if os.environ["NET"] == "small":
            monkeypatch.setenv("NET", "large")
            from_git("large", "sh build.sh", "built.py")

    (tmp_path / "base.py").write_text(f'{BOT}    elif "end" in message: break\n')
    commit(tmp_path, f'{BOT}    elif "end" in message: break\n')
    monkeypatch.setenv("NET", "small")
    from_git("small", "sh build.sh", "built.py", pairs=3, on_game=play_another)
    assert (said(tmp_path / "small"), said(tmp_path / "large")) == (
        {"OLD", "small"},
        {"OLD", "large"},
    )


def test_a_variable_that_the_source_only_talks_of_stops_no_resume(tmp_path, monkeypatch):
    commit(tmp_path, f"{BOT}# Open this in your EDITOR.\n", **{"README.md": "Run $EDITOR."})
    for pairs, editor in enumerate(("vi", "nano"), 1):
        monkeypatch.setenv("EDITOR", editor)
        assert from_git("out", "true", pairs=pairs).games == 2 * pairs


@needs_bubblewrap
@pytest.mark.parametrize("words", ["Disk quota exceeded", "bwrap: no namespace"])
def test_a_build_cannot_blame_the_machine_by_saying_so(tmp_path, words):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/bot.toml").write_text(f'command = "./bot"\nbuild = "echo {words}; exit 1"')
    event = load_event(write_event(tmp_path, [{"name": "a", "source": "a"}, sample("b")]))
    assert (
        builds.build(event.entrants[0]).failure
        == "could not be built: its build exited with status 1"
    )

"""What a sandboxed bot cannot see: other bots, our sample bots, and the organiser's paths."""

import sys

import pytest

from arena import run_event
from tests.arena.test_programs import BOT
from tests.helpers import ROOT, arena, logged, needs_bubblewrap, sample, write_event

pytestmark = [needs_bubblewrap, pytest.mark.slow]

FIND = '" ".join(sorted(p.name for p in pathlib.Path({!r}).rglob("*.*") if p.is_file()))'


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path_factory.mktemp("cache")))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ({"command": "python3 a/a.py"}, {"command": "python3 b/b.py"}),
        ({"command": "python3 a/a.py"}, {"command": "python3 b.py", "cwd": "b", "sandbox": False}),
        (
            {"command": "python3 a.py", "cwd": "a", "sandbox_read": "."},
            {"command": "python3 b/b.py"},
        ),
    ],
)
def test_a_bot_cannot_read_another_bots_folder(tmp_path, a, b):
    spy = "import pathlib\nif not pathlib: import sys, b; sys.path.append('b')\n" + BOT.replace(
        '"OLD"', FIND.format(str(tmp_path))
    )
    write(tmp_path, {"a/a.py": spy, "a/a.net": "", "b/b.py": BOT, "b/b.net": "", "all.book": ""})
    bots = [{"name": "a", **a}, {"name": "b", **b}]
    path = write_event(tmp_path, bots, sandbox=True, transport="json", concurrency=1)
    assert not run_event(path, tmp_path / "out").standings().notices
    seen = {move.get("comment") for game in logged(tmp_path / "out") for move in game["moves"]}
    assert seen == {None, "OLD", "a.net a.py all.book"}
    assert (
        "a.net a.py all.book" in arena("debug", tmp_path / "out", 1, "--bot", "a", "--rerun").stdout
    )


def test_bots_in_one_folder_see_only_their_own_and_the_common_files(tmp_path):
    spy = "import pathlib, common\n" + BOT.replace('"OLD"', FIND.format(str(tmp_path)))
    files = {"a.py": spy, "b.py": f"import common, trick\n{BOT}", "common.py": "", "trick.py": ""}
    write(tmp_path, files | {"b.net": ""})
    bots = [{"name": name, "command": f"python3 -B {name}.py"} for name in "ab"]
    bots[1]["files"] = ["b.net"]
    run_event(write_event(tmp_path, bots, sandbox=True, transport="json"), tmp_path / "out")
    seen = {move.get("comment") for game in logged(tmp_path / "out") for move in game["moves"]}
    assert seen == {None, "OLD", "a.py common.py"}


def test_an_entry_has_the_sdk_but_not_the_sample_bots_or_the_organisers_paths(tmp_path):
    manifest = 'command = "python3 bot.py"\nbuild = "pwd; echo $HOME"'
    write(tmp_path / "copy", {"bot.toml": manifest, "bot.py": "import sample_bots.search"})
    crash = "from referee.games import load_rules\nload_rules('no such game')"
    write(tmp_path / "crash", {"bot.toml": manifest, "bot.py": crash})
    bots = [{"name": name, "source": name} for name in ("copy", "crash")]
    bots += [sample("a", sandbox=True), sample("b")]
    rows = run_event(write_event(tmp_path, bots), tmp_path / "out").standings()
    assert {row.name for row in rows if row.broken} == {"copy", "crash"}
    logs = "".join(path.read_text() for path in (tmp_path / "out/logs/bots").glob("c*/*.log"))
    assert "No module named 'sample_bots" in logs
    assert 'bot.py", line 2' in logs
    assert "referee/games/registry.py" in logs
    for path in (tmp_path.parent, ROOT, sys.prefix):
        assert str(path) not in logs

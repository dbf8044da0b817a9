"""Bots that are handed in: zips and folders, their builds, and events that are made of them."""

import json
import os
import shutil
import stat
import sys
import zipfile
from pathlib import Path

import pytest

from arena import open_results
from arena.builds import compiling, contents
from arena.builds.build import build, hidden_in
from arena.config.load import load_event
from tests.helpers import arena, installed, logged, running, sample, until, write_event
from tests.referee.test_host import GOOD, games

BOT = """\
import json, sys
print("said by NAME", file=sys.stderr, flush=True)
print('{"hello": {}}', flush=True)
for line in sys.stdin:
    message = json.loads(line)
    if "start" in message:
        print('{"ready": {}}', flush=True)
    elif turn := message.get("turn"):
        move = {"id": turn["id"], "text": turn["legal"][0], "comment": "thought of NAME"}
        print(json.dumps({"move": move}), flush=True)
"""
MANIFEST = 'command = "python3 -S bot.py"\ntransport = "json"\n'


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    installed("bwrap")
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))


def files(name="a", build=None, **more):
    manifest = MANIFEST + (f"build = {json.dumps(build)}\n" if build else "")
    return {"bot.toml": manifest, "bot.py": BOT.replace("NAME", name)} | more


def zipped(path, members, top="", date=(2020, 1, 1, 0, 0, 0), method=zipfile.ZIP_DEFLATED):
    path.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            info = name if isinstance(name, zipfile.ZipInfo) else zipfile.ZipInfo(top + name, date)
            archive.writestr(info, data, method)
    return path


def written(folder, members):
    for name, text in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def built(source, **keys):
    bots = [{"name": "a", "source": str(source)}, sample("b")]
    event = load_event(write_event(source.parent, bots, **keys))
    return build(event.entrants[0], hidden=hidden_in(event))


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def test_the_version_is_the_contents_however_they_are_packed(tmp_path):
    members = files(**{"lib/größe.py": "1", "run.sh": "#!/bin/sh\ntrue\n"})
    clutter = {"__MACOSX/._bot.toml": "x", "mine/.DS_Store": "x", "report.pdf": "x"}
    windows = {name.replace("/", "\\"): text for name, text in members.items()}
    sources = [
        written(tmp_path / "folder", members | {".git/HEAD": "x", "__pycache__/bot.pyc": "x"}),
        written(tmp_path / "played", members | {"out/event.sqlite": "x", "out/logs/a.log": "x"}),
        zipped(tmp_path / "plain.zip", members),
        zipped(tmp_path / "later.zip", dict(reversed(members.items())), date=(2024, 2, 2, 2, 2, 2)),
        zipped(tmp_path / "mac.zip", {f"mine/{k}": v for k, v in members.items()} | clutter),
        zipped(tmp_path / "windows.zip", windows | {"run.sh": "#!/bin/sh\r\ntrue\r\n"}, "a\\b\\"),
        zipped(tmp_path / "upload/any name.ZIP", members, method=zipfile.ZIP_STORED).parent,
    ]
    entrants = [built(source) for source in sources]
    assert [each.failure for each in entrants] == [""] * len(sources)
    assert len({each.source.version for each in entrants}) == 1
    assert os.access(Path(entrants[0].player.program.cwd, "run.sh"), os.X_OK)
    changed = built(zipped(tmp_path / "plain.zip", members | {"lib/größe.py": "2"}))
    assert changed.source.version != entrants[0].source.version


@pytest.mark.parametrize(
    ("members", "words"),
    [
        (files(**{"../escaped": ""}), "leads out of its source"),
        (files(**{"..\\escaped": ""}), "leads out of its source"),
        (files(**{"/escaped": ""}), "leads out of its source"),
        (files(**{"C:\\escaped": ""}), "leads out of its source"),
        (files() | {link("data"): "../other"}, "has a link in its source, 'data'"),
        (files(**{"./bot.py": ""}), "has 'bot.py' twice"),
        (files(**{"bot.py/inner": ""}), "as a file and as a folder"),
        (files(**{"x" * 256: ""}), "too long"),
        (files(big="0" * (2 << 20)), "over 1 MiB, which is the limit"),
        (files(**{f"f{n}": "" for n in range(9)}), "over 10 files"),
        (files(**{"a/" * 11 + "f": ""}), "over 10 files and folders"),
        ({}, "has no bot.toml"),
        ({"bot.toml.txt": MANIFEST}, "has no bot.toml in its source, only 'bot.toml.txt'"),
        ({"old/bot.toml": MANIFEST, "new/bot.toml": MANIFEST}, "two bots"),
        ({"bot.toml": "command = python3 bot.py"}, "A text needs quotes"),
        ({"bot.toml": ""}, "command: is required"),
        ({"bot.toml": 'command = "sample:search"'}, "not a sample bot"),
        *(
            ({"bot.toml": f"{MANIFEST}{key} = 1"}, f"{key}: unknown key")
            for key in ("sandbox", "sandbox_read", "time", "env", "cwd", "name", "memory_mb")
        ),
    ],
)
def test_a_bad_source_is_that_bots_failure(tmp_path, monkeypatch, members, words):
    monkeypatch.setattr(contents, "MAX_MIB", 1)
    monkeypatch.setattr(contents, "MAX_FILES", 10)
    failure = built(zipped(tmp_path / "a.zip", members)).failure
    assert words in failure
    assert str(tmp_path) not in failure
    assert not (tmp_path / "cache").exists()


def test_sources_that_cannot_be_read(tmp_path):
    path = tmp_path / "a.zip"
    assert built(path).failure == "has no source: 'a.zip' is not there"
    whole = zipped(path, files(), method=zipfile.ZIP_STORED).read_bytes()
    path.write_bytes(whole[:-30])
    assert "not a zip, or is cut short" in built(path).failure
    path.write_bytes(whole.replace(b"import json", b"import nosj"))
    assert "damaged zip" in built(path).failure
    assert "unusual compression" in built(zipped(path, files(), method=zipfile.ZIP_BZIP2)).failure
    folder = written(tmp_path / "folder", files())
    (folder / "data").symlink_to(path)
    assert "has a link" in built(folder).failure
    (folder / "data").unlink()
    os.mkfifo(folder / "data")
    assert "has a special file" in built(folder).failure


@pytest.mark.slow
def test_no_damage_to_a_zip_gives_a_traceback(tmp_path):
    whole = zipped(tmp_path / "a.zip", {"bot.toml": MANIFEST}).read_bytes()
    refused = 0
    for place in range(len(whole)):
        for byte in (b"\0", b"\xff", b"\x21"):
            (tmp_path / "a.zip").write_bytes(whole[:place] + byte + whole[place + 1 :])
            try:
                with contents.opened(str(tmp_path / "a.zip")) as found:
                    found.version(lambda: None)
            except contents.BadSource:
                refused += 1
    assert refused > len(whole)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_manifest_as_notepad_saves_it(tmp_path, encoding):
    text = '# für\r\nCommand = "./bot"\r\n'.encode(encoding)
    assert built(zipped(tmp_path / "a.zip", {"Bot.toml": text})).command == ("./bot",)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_names_in_a_zip_that_does_not_say_its_encoding(tmp_path, encoding):
    name = "züge.py".encode(encoding)
    path = zipped(tmp_path / "a.zip", files(**{"X" * len(name): ""}))
    path.write_bytes(path.read_bytes().replace(b"X" * len(name), name))
    assert "züge.py" in os.listdir(built(path).player.program.cwd)


def test_make_builds_again_what_the_author_left_compiled(tmp_path):
    installed("make")
    left = {"Makefile": "main.o: main.c\n\tcp main.c main.o", "main.c": "new", "main.o": "\0old"}
    entrant = built(zipped(tmp_path / "a.zip", files(build="make", **left)))
    assert Path(entrant.player.program.cwd, "main.o").read_text() == "new"


def test_a_cache_that_cannot_be_written_is_no_bots_failure(tmp_path):
    (tmp_path / "cache").write_text("")
    checked = arena("check", "--source", zipped(tmp_path / "a.zip", files()), status=4)
    assert "set ARENA_CACHE" in checked.stderr


def test_a_source_is_guarded_unless_the_event_says_otherwise(tmp_path):
    source = zipped(tmp_path / "a.zip", {"bot.toml": f'command = "{tmp_path}/event.toml"'})
    program = built(source).player.program
    assert (program.memory_mb, program.max_processes, program.sandbox.readable) == (2048, 32, ())
    assert built(source, memory_mb=0).player.program.memory_mb == 0
    program = built(source, sandbox=False).player.program
    assert (program.sandbox, program.memory_mb) == (None, 0)


@pytest.mark.slow
def test_a_build_is_made_once_and_sees_only_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "of the organiser")
    other = built(zipped(tmp_path / "other.zip", files("other"))).player.program.cwd
    (tmp_path / "shared").write_text("for all")
    script = f"""
        cat {other}/bot.py {tmp_path}/event.toml {tmp_path}/a.zip {tmp_path}/shared
        echo $SECRET; touch {tmp_path}/left ../left; grep -c : /proc/net/dev; date +%N > made"""
    source = zipped(tmp_path / "a.zip", files(build=script))
    entrant = built(source, sandbox_read=["."])
    said = entrant.build.log.decode(errors="replace").partition("> made\n")[2]
    assert "for all" in said
    assert not any(word in said for word in ("said by", "quadrex", "organiser", "PK"))
    assert said.endswith("\n1\n")  # its only network device is a loopback of its own
    assert not list(tmp_path.rglob("left"))
    made = Path(entrant.player.program.cwd, "made")
    before = made.read_text()
    assert built(source, sandbox_read=["."]) == entrant
    assert made.read_text() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "keys", "words"),
    [
        ("echo oops; mkdir d; touch d/f; chmod 0 d; exit 3", {}, "exited with status 3"),
        ("sleep 60", {"build_timeout": 0.3}, "took over 0.3 seconds (build_timeout)"),
        (
            "python3 -c 'import time; x = b\"x\" * 10**8; time.sleep(60)'",
            {"build_memory_mb": 50},
            "50 MiB",
        ),
        ("head -c 3000000 /dev/urandom > $TMPDIR/big; sleep 60", {}, "wrote over 1 MiB"),
    ],
)
def test_a_build_has_limits(tmp_path, monkeypatch, script, keys, words):
    monkeypatch.setattr(compiling, "MAX_BUILD_MIB", 1)
    assert words in built(zipped(tmp_path / "a.zip", files(build=script)), **keys).failure
    assert [path.suffix for path in (tmp_path / "cache/sources").iterdir()] == [".lock"]


@pytest.mark.slow
def test_a_bot_finds_the_programs_that_its_build_found_and_the_arenas_python(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    written(tmp_path / "jdk", {"bin/java": "#!/bin/sh\necho newer\n"})
    (tmp_path / "jdk/bin/java").chmod(0o755)
    script = f'java >&2 && test "$(command -v python3)" = {Path(sys.executable).parent}/python3'
    manifest = 'build = "sh try.sh"\ncommand = "sh run.sh"\ntransport = "json"'
    scripts = {"try.sh": script, "run.sh": "sh try.sh && python3 bot.py", "bot.toml": manifest}
    entrant = built(zipped(tmp_path / "a.zip", files() | scripts), sandbox_read=["jdk"])
    assert entrant.failure == ""
    _, logs, _ = games([entrant.player, GOOD])
    assert b"newer" in logs[0].output


def rows(out):
    return {row.name: row for row in open_results(out).standings()}


@pytest.mark.slow
def test_a_class_plays_on_and_takes_a_resubmission(tmp_path):
    for name in ("ann", "bob"):
        zipped(tmp_path / f"in/{name}.zip", files(name))
    zipped(tmp_path / "in/cy.zip", files("cy", build="echo no semicolon; exit 1"))
    (tmp_path / "in/di.rar").write_text("Rar!")
    (tmp_path / "in/notes.txt").write_text("")
    event, out = write_event(tmp_path, [], entrants="in"), tmp_path / "event-results"
    said = arena("run", event).stderr
    assert "no semicolon" in said
    assert "no entrants: notes.txt" in said
    assert {name: (row.games, bool(row.broken)) for name, row in rows(out).items()} == {
        **dict.fromkeys(["ann", "bob"], (2, False)),
        **dict.fromkeys(["cy", "di"], (0, True)),
    }
    assert "\nno semicolon\n" in (out / "logs/bots/cy/build.log").read_text()

    zipped(tmp_path / "in/ann.zip", files("ann"), top="again/", date=(2025, 1, 1, 0, 0, 0))
    zipped(tmp_path / "in/bob.zip", files("bob", **{"helper.py": ""}))
    zipped(tmp_path / "in/cy.zip", files("cy"))
    said = arena("run", event, status=2).stderr
    assert "bot bob: its source has changed" in said
    assert "bot ann" not in said
    arena("run", event, "--update", "bob")
    assert rows(out)["cy"].games == 4
    assert "semicolon" not in (out / "logs/bots/cy/build.log").read_text()
    arena("verify", out)


@pytest.mark.slow
def test_a_bot_sees_no_other_entrant_even_on_a_rerun(tmp_path):
    """Even though the organiser shows it the folder that holds them all, and the cache."""
    look = f"cat link {tmp_path}/roster.csv {tmp_path}/b/* ../*/bot.py {tmp_path}/shared >&2"
    script = f"#!/bin/sh\n{look}\ntouch {tmp_path}/left\nexec python3 -S bot.py\n"
    manifest = f'command = "./run"\ntransport = "json"\nbuild = "ln -s {tmp_path}/b/bot.py link"'
    zipped(tmp_path / "a.zip", files("a", run=script) | {"bot.toml": manifest})
    written(tmp_path, {"roster.csv": "name,source,id\na,a.zip,1\nb,b,secret", "shared": "for all"})
    written(tmp_path / "b", files("secret"))
    arena("run", write_event(tmp_path, [], entrants="roster.csv", sandbox_read=["."]))
    out = tmp_path / "event-results"
    logs = "".join(path.read_text() for path in out.glob("logs/bots/a/*.log"))
    rerun = arena("debug", out, 1, "--bot", "a", "--rerun")
    assert "which is legal" in rerun.stdout
    for said in (logs, rerun.stderr):
        assert "for all" in said
        assert "secret" not in said
    assert not (tmp_path / "left").exists()
    assert not open_results(out).standings().notices


@pytest.mark.slow
def test_a_source_that_no_longer_builds_loses_no_game_for_it(tmp_path):
    tools = written(tmp_path / "tools", {"compiler": ""})
    for name in "abc":
        zipped(tmp_path / f"in/{name}.zip", files(name, f"ls {tools}/compiler" * (name == "a")))
    keys = {"entrants": "in", "format": "swiss", "sandbox_read": ["tools"], "concurrency": 1}
    event, out = write_event(tmp_path, [], **keys), tmp_path / "event-results"
    arena("run", event)
    last = next(game for game in reversed(logged(out)) if "a" in (game["first"], game["second"]))
    arena("amend", out, "annul", last["id"], "--why", "to have a game due")
    shutil.rmtree(tmp_path / "cache")
    (tools / "compiler").unlink()
    assert "was built before" in arena("run", event, status=4).stderr
    arena("amend", out, "disqualify", "a", "--why", "copied")
    arena("run", event)
    assert {game["reason"] for game in logged(out)} == {"rules"}


@pytest.mark.slow
def test_a_ladder_follows_its_folder(tmp_path):
    for name in "ab":
        zipped(tmp_path / f"in/{name}.zip", files(name))
    event = write_event(tmp_path, [], entrants="in", format="ladder", pairs=None, concurrency=1)
    out, said = tmp_path / "event-results", tmp_path / "said"
    with open(said, "w") as file, running("run", event, stderr=file):
        until(lambda: logged(out))
        zipped(tmp_path / "in/c.zip", files("c", build="echo no semicolon; exit 1"))
        until(lambda: "It stays out" in said.read_text())
        assert "no semicolon" in (out / "logs/bots/c/build.log").read_text()
        zipped(tmp_path / "in/a.zip", files("a, again"))
        until(lambda: "a plays on as it was: its source has changed" in said.read_text())
        zipped(tmp_path / "in/c.zip", files("c"))
        until(lambda: any(game["first"] == "c" for game in logged(out)))
    assert said.read_text().count("It stays out") == 1

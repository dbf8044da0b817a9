"""The manual's code, commands, diagrams and links are checked as they stand.

A block headed `python NAME` or `toml NAME` is written to that file. Each `$` line of a `console`
block is run.
"""

import csv
import doctest
import os
import re
import signal
import subprocess
import sys
import sysconfig
import venv
from contextlib import suppress

import pytest

from arena import open_results
from arena.config.schema import BotTable, event_keys
from referee.games import load_rules
from tests.helpers import ROOT, arena, installed, logged, play, sample

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    found = re.findall(r"^```(\w+) ?(.*?)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    assert found
    return found


def follow(page, folder):
    """Does what a page says, in an environment of its own that borrows the tests' packages."""
    venv.create(home := folder / "venv", symlinks=True)
    packages = sysconfig.get_path("purelib")
    next(home.glob("lib/*/site-packages")).joinpath("tests.pth").write_text(
        f"import site; site.addsitedir({packages!r})"
    )
    (home / "bin/arena").write_text('#!/bin/sh\nexec python3 -m arena "$@"\n')
    (home / "bin/arena").chmod(0o755)
    env, printed = os.environ | {"PATH": f"{home}/bin:{os.environ['PATH']}"}, []
    for language, name, text in blocks(ROOT / page):
        if name:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        for command in re.findall(r"^\$ (.*)", text, re.M) if language == "console" else ():
            if command.startswith("cd "):
                folder /= command[3:]
                continue
            done = subprocess.run(
                command, shell=True, cwd=folder, env=env, capture_output=True, text=True
            )
            status = 1 if command.endswith("# exits 1") else 0
            assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr[-2000:]}"
            printed.append(done.stdout)
    return printed


@pytest.mark.slow
def test_the_readme(tmp_path):
    assert "20 games: everything agrees" in follow("README.md", tmp_path)[-1]


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_the_tutorial_ends_by_beating_a_level(tmp_path):
    assert follow("docs/bots/guide.md", tmp_path)[-1].startswith("PASS")


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_a_terms_league(tmp_path, monkeypatch):
    installed("bwrap")
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    checked = follow("docs/organisers/guide.md", tmp_path)[5]
    assert "missing" in checked
    assert "bot.py" in checked
    with open(tmp_path / "grades.csv", encoding="utf-8-sig") as file:
        grades = {row["name"]: row for row in csv.DictReader(file)}
    assert {name: row["status"] for name, row in grades.items() if not row["place"]} == {
        "Eels": "broken",
        "Foxes": "disqualified",
    }
    assert (len(grades), grades["Fire Ants"]["group"]) == (7, "007")
    assert all(game["reason"] == "rules" for game in logged(tmp_path / "qualifier-results"))
    final = open_results(tmp_path / "final-results").standings()
    best = {name for name, row in grades.items() if row["place"] and int(row["place"]) <= 4}
    assert ({row.name for row in final}, final.state) == (best, "finished")
    front = (tmp_path / "site/index.html").read_text()
    assert all(word in front for word in ("Qualifier", "Final", "Fire Ants"))
    assert len(list((tmp_path / "feedback").glob("*.zip"))) == 7


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_class_goes_through_a_hosted_term(tmp_path, monkeypatch):
    installed("bwrap")
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    try:
        assert "everything agrees" in follow("docs/organisers/term.md", tmp_path)[-1]
    except BaseException:
        with suppress(OSError):
            os.kill(int((tmp_path / "serve.pid").read_text()), signal.SIGTERM)
        raise
    with open(tmp_path / "marks.csv", encoding="utf-8-sig") as file:
        marks = {row["name"]: row for row in csv.DictReader(file)}
    bees, crows = marks["Bees"], marks["Crows"]
    assert min(int(bees["level"]), int(bees["season_1_level"])) >= 1
    assert all(marks[name][key] for name in ("Ants", "Bees") for key in ("elo", "final_place"))
    assert (crows["status"], crows["level"], crows["student_number"]) == (
        *("no submission", "0", "0073"),
    )
    assert (tmp_path / "sources/Bees/bot.py").exists()


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_from_a_change_to_a_merged_gain(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    verdicts = [each.partition(":")[0] for each in follow("docs/engines/guide.md", tmp_path)]
    assert [each for each in verdicts if each in ("PASS", "SAME", "Tuning", "Progress")] == [
        *("PASS", "SAME", "Tuning", "PASS", "Progress"),
    ]


@pytest.mark.slow
def test_events_from_python(tmp_path):
    league, verified, _, compared = follow("docs/reference/python.md", tmp_path)
    assert re.findall(r"\d\. (\w+)", league) == ["search", "greedy", "random"]
    assert "60 games: everything agrees" in verified
    assert (tmp_path / "ratings.png").read_bytes().startswith(b"\x89PNG")
    assert compared.startswith("pass")


@pytest.mark.slow
def test_engines(tmp_path):
    installed("stockfish")
    installed("gnugo")
    assert follow("docs/engines/chess-and-go.md", tmp_path)[0].startswith("PASS")
    assert (tmp_path / "games.sgf").read_text().count("(;") == 2


@pytest.mark.slow
def test_a_fastchess_script(tmp_path):
    installed("stockfish")
    assert "LLR: " in follow("docs/engines/fastchess.md", tmp_path)[0]
    assert (tmp_path / "games.pgn").read_text().count("[Event ") == 8


@pytest.mark.slow
def test_a_bot_searches_through_dice(tmp_path):
    assert "everything agrees" in follow("docs/reference/chance-and-secrets.md", tmp_path)[-1]
    assert {game["reason"] for game in logged(tmp_path / "pig")} == {"rules"}


@pytest.mark.slow
def test_more_games(tmp_path):
    assert " 4 games" in follow("docs/reference/more-games.md", tmp_path)[0]


@pytest.mark.slow
def test_a_game_is_added_by_a_package_of_its_own(tmp_path):
    printed = follow("docs/reference/game-files.md", tmp_path)
    assert "nim: Take one to three stones" in printed[1]
    assert "the last stone was taken" in printed[4]


@pytest.mark.slow
def test_the_example_bots_play(tmp_path):
    bots = [sample("random")]
    for page, transport in (("sdk.md", "pipe"), ("protocol.md", "json")):
        ((name, text),) = [block[1:] for block in blocks(ROOT / "docs/bots" / page) if block[1]]
        (tmp_path / name).write_text(text)
        bots.append({"name": name, "command": [sys.executable, name], "transport": transport})
    assert {game["reason"] for game in play(tmp_path, bots)} == {"rules"}


def test_the_python_sessions():
    ((_, _, text),) = [block for block in blocks(ROOT / "docs/bots/sdk.md") if block[0] == "pycon"]
    session = doctest.DocTestParser().get_doctest(text, {}, "sdk", None, 0)
    assert doctest.DocTestRunner().run(session) == (0, 5)


@pytest.mark.parametrize(
    "page", sorted((ROOT / "docs/games").iterdir()), ids=lambda page: page.stem
)
def test_diagrams_show_their_moves(page):
    for _, heading, text in blocks(page):
        setting, _, moves = heading.partition(": ")
        game, *options = setting.split()
        position = load_rules(game, dict(option.split("=") for option in options)).start()
        for move in moves.split():
            position.play(move)
        drawn = ["".join(row.split()[1:]) for row in text.splitlines()[1:]]
        assert drawn == [row.replace(" ", "") for row in position.board()]


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                slugs = [
                    re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
                ]
                assert anchor in slugs, f"{page.name}: {path}#{anchor}"


def test_every_key_and_command_is_documented():
    keys = (ROOT / "docs/reference/event-file.md").read_text("utf-8")
    assert [
        key
        for key in [*event_keys(), *BotTable.model_fields]
        if not re.search(rf"`\W*{key}\W*`", keys)
    ] == []
    listed = re.findall(r"^  (\w+)  ", arena("--help").stdout.partition("Commands:")[2], re.M)
    commands = (ROOT / "docs/reference/commands.md").read_text("utf-8")
    assert len(listed) > 10
    assert [name for name in listed if f"| `arena {name}" not in commands] == []


def test_every_table_renders():
    """Markdown needs a blank line before a table, and a rule of as many cells as its heading."""
    for page in PAGES:
        text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
        for before, table in re.findall(r"^([^|\n].*)?\n((?:\|.*\n)+)", text, re.M):
            heading, rule, *rows = table.replace("\\|", "").splitlines()
            assert not before, f"{page.name}: {heading}"
            assert re.fullmatch(r"[-|: ]+", rule), f"{page.name}: {heading}"
            assert {row.count("|") for row in (rule, *rows)} == {heading.count("|")}, heading

"""Rosters and folders of entrants, the warning of shared folders, and what goes back out."""

import csv
import io
import json
import shutil
import zipfile

import pytest

from arena import open_results, run_event
from arena.config.load import load_event
from arena.errors import BadInput
from arena.model.job import pair_of
from tests.arena.test_sources import cache, files, written, zipped  # noqa: F401 - a fixture
from tests.helpers import ROOT, arena, arena_json, sample, write_event
from tests.sites import add, new_event, record

ROSTER = 'name,source,id\n"Zoë, Ann",zips/a.zip,007\nBob,,012\n'


def listed(tmp_path, roster, name="roster.csv", bots=()):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(roster if isinstance(roster, bytes) else roster.encode())
    return load_event(write_event(tmp_path, bots, entrants=name))


@pytest.mark.parametrize(
    "roster",
    [
        ROSTER,
        ROSTER.replace("\n", "\r\n").encode("utf-8-sig"),
        ROSTER.replace("\n", "\r").encode("cp1252"),
        "Name\tSOURCE\tid\r\nZoë, Ann\tzips\\a.zip\t007\r\nBob\t\t012".encode("utf-16"),
        "sep=;\nname;source;id\nZoë, Ann;zips/a.zip;007\n;;\n\nBob;;012\n",
        'Table 1\n,,,,\n,id, Source , name,\n,007, zips/a.zip , "Zoë, Ann",\n,012,,Bob\n',
    ],
)
def test_a_roster_as_spreadsheets_save_it(tmp_path, roster):
    event = listed(tmp_path, roster, "class/roster.csv", [sample("ours")])
    assert event.skip_broken
    assert [(e.name, e.source.path, e.columns) for e in event.entrants[1:]] == [
        ("Zoë, Ann", str(tmp_path / "class/zips/a.zip"), {"id": "007"}),
        ("Bob", "", {"id": "012"}),
    ]


@pytest.mark.parametrize(
    ("roster", "words"),
    [
        ("", "needs a header with the columns name and source"),
        ("name,zip\na,a.zip", "needs a header with the columns name and source"),
        ("name,source\n", "needs 2 to 1,000 bots, and this has 0"),
        ("name,source,Name\n", "two columns named 'name'"),
        (ROSTER + "Bob,b.zip", "line 4: name: 'Bob' is the name of an earlier bot too"),
        (ROSTER + ",b.zip", "line 4: name: must be 1 to 100 characters"),
        (ROSTER + "Cy, Di,c.zip,1", "line 4 has more cells than the header"),
        (ROSTER + 'Cy,c.zip,"1\nDi,d.zip,2\n', "line 4: a quote is not closed"),
        (ROSTER + "Cy,c\0.zip", "line 4: source: must not hold a NUL"),
    ],
)
def test_a_rosters_mistakes(tmp_path, roster, words):
    with pytest.raises(BadInput) as caught:
        listed(tmp_path, roster)
    assert words in str(caught.value)


def test_a_workbook_is_refused_by_name(tmp_path):
    with pytest.raises(BadInput, match="saved as CSV"):
        listed(tmp_path, b"PK", "roster.xlsx")


def test_a_folder_of_entrants(tmp_path):
    names = ["a.v2.ZIP", "b/bot.py", "c.tar.gz", "notes.txt", "._a.zip", "old/event.sqlite"]
    written(tmp_path / "in", dict.fromkeys(names, ""))
    event = load_event(write_event(tmp_path, [], entrants="in", on_broken="stop"))
    assert (event.names, event.passed_over) == (["a.v2", "b", "c"], ("notes.txt",))
    assert not event.skip_broken
    written(tmp_path / "in", {"b.zip": ""})
    with pytest.raises(BadInput, match=r"in/b\.zip: name: 'b' is the name of an earlier bot"):
        load_event(tmp_path / "event.toml")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"source": "a.zip", "command": "./a"}, "command: is not for a bot with a source"),
        ({"source": "a.zip", "remote": True}, "source: is not for a remote bot"),
        ({"source": 1}, "source: must be a text"),
        ({"command": "./a", "build_timeout": 1}, "build_timeout: is only for a bot with a source"),
    ],
)
def test_a_sources_table(tmp_path, keys, words):
    with pytest.raises(BadInput, match=words):
        load_event(write_event(tmp_path, [{"name": "a", **keys}, sample("b")]))


@pytest.mark.slow
def test_check_tries_each_entrant_in_its_sandbox(tmp_path):
    zipped(tmp_path / "in/good.zip", files())
    zipped(tmp_path / "in/unbuilt.zip", files(build="echo no semicolon; exit 1"))
    zipped(tmp_path / "in/writes.zip", files() | {"bot.py": "open('notes', 'w')"})
    found = arena_json("check", "--event", write_event(tmp_path, [], entrants="in"), status=1)
    last = {each["name"]: (each["passed"], each["checks"][-1]) for each in found["entrants"]}
    assert [passed for passed, _ in last.values()] == [True, False, False]
    assert "\nno semicolon" in last["unbuilt"][1]["output"]
    assert "Read-only file system" in last["writes"][1]["output"]
    assert not (tmp_path / "event-results").exists()


@pytest.mark.slow
def test_grades_and_feedback_follow_amendments(tmp_path):
    for name in ("ann", "cheat"):
        zipped(tmp_path / f"{name}.zip", files(name))
    wrong = files("bob")["bot.py"].replace('turn["legal"][0]', '"z9"')
    zipped(tmp_path / "bob.zip", files() | {"bot.py": wrong})
    zipped(tmp_path / "cy.zip", files(build="echo no semicolon; exit 1"))
    roster = """name,source,id,Points
        cheat,cheat.zip,001,-3
        Cy/..,cy.zip,002,=1+1
        bob,bob.zip,003,
        ann,ann.zip,007,
        Bob,,004,"""
    out = run_event(listed(tmp_path, roster), tmp_path / "out", concurrency=1).path
    arena("amend", out, "rename", "ann", "=Anna", "--why", "asked")
    arena("amend", out, "disqualify", "cheat", "--why", "copied")
    rows = list(csv.DictReader(io.StringIO(arena("standings", out, "--csv").stdout)))
    keys = ("place", "name", "id", "roster_Points", "status", "points", "forfeits")
    assert [tuple(row[key] for key in keys) for row in rows] == [
        ("1", "'=Anna", "007", "", "played", "2", "0"),
        ("2", "bob", "003", "", "played", "0", "2"),
        ("", "Bob", "004", "", "broken", "0", "0"),
        ("", "Cy/..", "002", "'=1+1", "broken", "0", "0"),
        ("", "cheat", "001", "-3", "disqualified", "0", "0"),
    ]

    submission = (tmp_path / "cheat.zip").read_bytes()
    assert "is not feedback" in arena("feedback", out, "--out", tmp_path, status=2).stderr
    assert (tmp_path / "cheat.zip").read_bytes() == submission
    arena("feedback", out, "--out", tmp_path / "back")
    zips = {}
    for path in (tmp_path / "back").iterdir():
        with zipfile.ZipFile(path) as archive:
            zips[path.stem.partition("~")[0]] = {
                n: archive.read(n).decode() for n in archive.namelist()
            }
    assert zips.keys() == {"_Anna", "bob", "Bob", "Cy_..", "cheat"}
    anna = "".join(zips["_Anna"].values())
    assert "said by ann" in anna
    assert "thought of ann" in anna
    assert not any(f"{words} {name}" in anna for words in ("by", "of") for name in ("bob", "cheat"))
    games = [json.loads(line) for line in zips["_Anna"]["games.jsonl"].splitlines()]
    assert ["=Anna" in (game["first"], game["second"]) for game in games] == [True] * 4
    assert zips["bob"]["summary.txt"].count("bob played 'z9'") == 4
    assert "cheat is disqualified: copied" in zips["cheat"]["summary.txt"]
    assert "\nno semicolon" in zips["Cy_.."]["logs/build.log"]
    (tmp_path / "games.jsonl").write_text(zips["_Anna"]["games.jsonl"])
    arena("verify", tmp_path / "games.jsonl")


def test_a_disqualified_bot_has_no_swiss_score_to_be_graded_by(tmp_path):
    out = shutil.copytree(ROOT / "tests/formats/1/swiss", tmp_path / "out")
    winner = open_results(out).standings().placings[0].name
    arena("amend", out, "disqualify", winner, "--why", "copied")
    rows = csv.DictReader(io.StringIO(arena("standings", out, "--csv").stdout))
    assert [row["name"] for row in rows if not row["score"]] == [winner]


def test_feedback_names_no_machine_of_the_organisers(tmp_path):
    job, _ = pair_of(1, "a", "b", 1)
    add(new_event(tmp_path / "out", ["a", "b"]), [record(job, worker="lab-7")])
    arena("feedback", tmp_path / "out", "--out", tmp_path / "back")
    with zipfile.ZipFile(tmp_path / "back/a.zip") as archive:
        assert "worker" not in json.loads(archive.read("games.jsonl"))

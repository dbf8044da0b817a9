"""Stored Swiss, knockout and ladder events still open, and lead to the same pairings."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from arena.model.facts import EventFacts, Identity
from arena.reports.blocks import for_terminal
from arena.reports.summary import full_report
from arena.reports.terminal import console
from arena.standings.of_event import event_standings, stored_schedule
from arena.stats.tally import Tally
from arena.storage.folder import locked
from arena.storage.store import NAME, VERSION, reading, writing
from arena.tools.verify import verify
from tests.helpers import ARENA, ROOT, arena, logged, needs_bubblewrap
from tests.leagues import held

STORED = ROOT / "tests/formats"
VERSIONS = range(1, VERSION + 1)


def copy(tmp_path, version, format):
    """With the format's event as event.toml, and its results as out."""
    home = shutil.copytree(STORED / str(version), tmp_path / "home")
    shutil.rmtree(home / "out")
    (home / format).rename(home / "out")
    (home / f"{format}.toml").replace(home / "event.toml")
    return home


def sql(out, statement):
    with closing(sqlite3.connect(out / NAME)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("folder", ["out", "swiss", "knockout", "ladder"])
def test_the_newest_stored_events_have_todays_tables(tmp_path, folder):
    stored = shutil.copytree(STORED / str(VERSION) / folder, tmp_path / "stored")
    with writing(tmp_path):
        pass
    tables = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert sql(stored, tables) == sql(tmp_path, tables)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("format", ["swiss", "knockout", "ladder"])
def test_they_verify(tmp_path, version, format):
    out = copy(tmp_path, version, format) / "out"
    audit = verify(out)
    assert (audit.problems, len(audit.results)) == ([], len(logged(out)))


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("format", ["swiss", "knockout"])
def test_the_finished_ones_have_nothing_due(tmp_path, version, format):
    home = copy(tmp_path, version, format)
    before = logged(home / "out")
    arena("run", home / "event.toml", "--out", home / "out")
    assert logged(home / "out") == before


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_the_ladder_plays_on(tmp_path, version):
    home = copy(tmp_path, version, "ladder")
    before = logged(home / "out")
    with held(home, len(before) + 2):
        pass
    assert logged(home / "out")[: len(before)] == before
    assert verify(home / "out").problems == []


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("DELETE FROM history WHERE number = 2", "holds 8 games, but 9 were replaced"),
        ("UPDATE history SET header = json_set(header, '$.result', 'draw')", "the result is"),
    ],
)
def test_history_is_verified(tmp_path, statement, words):
    out = copy(tmp_path, 1, "ladder") / "out"
    sql(out, statement)
    problem = verify(out).problems[0]
    assert problem.startswith("history 1: ")
    assert words in problem


@pytest.mark.parametrize("format", ["swiss", "knockout"])
def test_unfinished_placings_are_not_called_final(tmp_path, capsys, format):
    out = copy(tmp_path, 1, format) / "out"
    sql(out, "DELETE FROM results WHERE number = 12")
    with reading(out) as store:
        console().print(
            for_terminal(
                full_report(
                    "", event_standings(store, Tally((), store.results()), stored_schedule(store))
                )
            )
        )
    assert "(unfinished)" in (printed := capsys.readouterr().out)
    assert "Placings so far" in printed
    assert "Stopped in round 3 of 3, at 11 " in printed


@pytest.mark.parametrize("version", VERSIONS[:-1])
@pytest.mark.parametrize("folder", ["out", "swiss", "knockout", "ladder"])
def test_reading_changes_nothing_and_writing_migrates(tmp_path, version, folder):
    out = shutil.copytree(STORED / str(version) / folder, tmp_path / "old")
    before = (out / NAME).read_bytes()
    with reading(out) as store:
        read = store.event, store.bots, store.amendments().made, list(store.records())
    assert (out / NAME).read_bytes() == before
    with writing(out) as store, writing(tmp_path):
        assert (store.event, store.bots, store.amendments().made, list(store.records())) == read
    assert read[0].keys() >= EventFacts.__required_keys__
    assert all(bot.keys() == Identity.__required_keys__ for bot in read[1].values())
    for query in ("PRAGMA user_version", "SELECT name, sql FROM sqlite_master ORDER BY name"):
        assert sql(out, query) == sql(tmp_path, query)


@needs_bubblewrap
def test_an_earlier_store_opens_in_a_read_only_folder():
    words = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", *ARENA, "verify", STORED / "1/swiss"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "standings.json is from another release" in done.stdout


def test_an_earlier_gauntlet_finds_its_challenger_in_its_games(tmp_path):
    out = shutil.copytree(STORED / "1/out", tmp_path / "out")
    sql(out, "UPDATE facts SET value = json_set(value, '$.format', 'gauntlet') WHERE key = 'event'")
    sql(out, "DELETE FROM results WHERE 'faulty' NOT IN (first, second)")
    with reading(out) as store:
        sides = {*store.event["challengers"]}
    assert sides in ({"faulty"}, {"greedy", "random"})


def test_a_refused_run_leaves_an_earlier_store_as_it_was(tmp_path):
    home = copy(tmp_path, 2, "swiss")
    (path := home / "event.toml").write_text("seed = 99\n" + path.read_text())
    arena("run", path, "--out", home / "out", status=2)
    assert sql(home / "out", "PRAGMA user_version") == [(2,)]


def test_a_store_is_not_migrated_under_a_run_of_an_earlier_release(tmp_path):
    out = copy(tmp_path, 2, "ladder") / "out"
    with locked(out):
        done = arena("amend", out, "disqualify", "a", "--why", "A test.", status=4)
    assert "an earlier release" in done.stderr
    assert sql(out, "PRAGMA user_version") == [(2,)]


def test_an_emptied_store_is_no_reason_to_write_over_the_log(tmp_path):
    home = copy(tmp_path, VERSION, "swiss")
    before = logged(home / "out")
    (home / "out" / NAME).write_bytes(b"")
    arena("run", home / "event.toml", "--out", home / "out", status=2)
    assert logged(home / "out") == before

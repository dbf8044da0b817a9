"""A league's settings, register and rules, without serving it."""

import sqlite3
import threading
import zipfile
from contextlib import closing
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.errors import BadInput, CannotRun
from arena.formats.schedule import Request
from arena.league import invitations, requests
from arena.league.client import Client, NotAdmitted, zipped
from arena.league.cores import share_out
from arena.league.entry_rules import change_terms, is_closed, left_today, take_from_file, terms_of
from arena.model.amendment import Amendment, Amendments
from arena.model.versions import Version
from arena.runner.amend import amend
from arena.runner.commands import Commands
from arena.runner.recorder import rewrite_derived_files
from arena.service.accounts import Person
from arena.standings.of_event import stored_standings
from arena.storage.store import reading, writing
from tests import sites
from tests.helpers import arena, arena_json, until
from tests.hosting import Hosted, bot_files, bot_zip
from tests.leagues import event_of, result_of, schedule_of


@pytest.fixture
def league(tmp_path):
    return Hosted(tmp_path, "Ants", "Bees")


@pytest.mark.slow
def test_the_commands_make_a_league_and_its_links(tmp_path):
    folder = tmp_path / "Spring cup"
    own = arena_json("league", "init", folder, "--game", "quitapon")
    assert own["link"] == f"http://127.0.0.1:8000/join#{own['token']}"
    assert folder.stat().st_mode & 0o077 == 0
    assert "is there already" in arena("league", "init", folder, status=2).stderr
    assert "size" in arena("league", "init", tmp_path / "x", "--option", "size=0", status=2).stderr
    assert not (tmp_path / "x").exists()

    first = arena_json("league", "invite", folder, "Ants")
    (roster := tmp_path / "class.csv").write_text("Name;group\nAnts;1\n=Bees;007\n")
    lines = arena("league", "invite", folder, "--roster", roster).stdout.splitlines()
    assert [line.partition(",")[0] for line in lines] == ["name", "'=Bees"]
    second = arena_json("league", "reissue", folder, "Ants")
    arena("league", "revoke", folder, "=Bees")

    league = Hosted.__new__(Hosted)
    league.path = folder
    tokens = [own["token"], first["token"], second["token"], lines[1].partition("#")[2]]
    with league.register() as register:
        assert [*map(register.holder_of, tokens)] == [Person(None), None, Person("Ants"), None]
        assert register.member("=Bees").columns == {"group": "007"}
    stored = b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())
    assert not any(token.encode() in stored for token in tokens)
    assert league.settings().ladder.name == "Spring cup"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"sandbox": False}, "sandbox: is not for a league"),
        ({"ponder": True}, "ponder: is not for a league"),
        ({"submisions_a_day": 1}, "submissions_a_day"),
        ({"deadline": "2027-06-30"}, "deadline: must be a date and a time"),
        ({"url": "https://example.org/league"}, "url: must be an address without a path"),
        ({"proxy": "*"}, "proxy: must be the proxy's IP address"),
        ({"time": "soon"}, "time: 'soon' is not a time control"),
        ({"final": {"rounds": 2}}, "final.rounds: is only for"),
        ({"bots": 3}, "bots: must be a list"),
    ],
)
def test_a_mistake_in_the_settings_is_named(league, keys, words):
    league.set(**keys)
    with pytest.raises(BadInput, match=words):
        league.settings()


def test_every_version_is_sandboxed_and_blind_to_the_league(league):
    settings = league.settings()
    program = settings.entrant("Ants v1", "a.zip").blind_to(settings.hidden).player.program
    assert str(league.path) in program.sandbox.hidden
    assert (program.memory_mb, program.max_processes, program.ponder) == (2048, 32, False)


@pytest.mark.parametrize(
    "name", ["Ants", "ANTS", "greedy", "Crows v2", "", "x" * 61, "a\x1b[2J", "Deer"]
)
def test_a_bad_name_invites_nobody(league, name):
    with league.register() as register:
        with pytest.raises(BadInput):
            invitations.invite(league.settings(), register, [("Deer", {}), (name, {})])
        assert [each.name for each in register.members()] == ["Ants", "Bees"]


def test_the_later_of_the_file_and_the_page_holds(league):
    with league.register() as register:
        take_from_file(register, league.settings())
        change_terms(register, {"submissions_a_day": "3", "practice_a_day": "4"})
        league.set(practice_a_day=5, deadline="2001-01-01T12:00:00+02:00")
        take_from_file(register, league.settings())
        assert tuple(dict(terms_of(register)).values()) == (3, 5, "2001-01-01T10:00:00.000Z")
        assert is_closed(register)
        change_terms(register, {"deadline": ""})
        assert not is_closed(register)
        register.finalists = [["Ants", "Ants", 1], ["Bees", "Bees", 1]]
        with pytest.raises(BadInput, match="the final has begun"):
            change_terms(register, {"deadline": "2999-01-01 00:00"})


def test_a_day_is_any_24_hours():
    times = ["2027-01-01T09:00:00.000Z", "2027-01-01T23:00:30.000Z", "2027-01-02T01:00:00.000Z"]
    assert left_today(3, times, "2027-01-02T08:59:00.000Z")[0] == 0
    assert left_today(3, times, "2027-01-02T09:01:00.000Z") == (1, "")
    assert left_today(2, times, "2027-01-02T09:01:00.000Z")[1].startswith("2027-01-02T23:01")
    assert left_today(0, [], "2027-01-02T09:01:00.000Z") == (0, "")


def test_a_refused_upload_leaves_nothing(league):
    folder = league.settings().folder
    with league.register() as register:
        change_terms(register, {"submissions_a_day": 1})
        requests.submit(league.settings(), register, Amendments(), "Ants", BytesIO(bot_zip()))
        for name, data, status in (("Ants", bot_zip(), 429), ("Bees", b"print()", 400)):
            with pytest.raises(requests.Refused) as refusal:
                requests.submit(league.settings(), register, Amendments(), name, BytesIO(data))
            assert refusal.value.status == status
        assert [each.upload for each in register.queue()] == [
            path.name for path in folder.uploads.iterdir()
        ]


def test_one_entrants_many_builds_do_not_hold_up_anothers(league):
    order = []
    with league.register() as register:
        for name in ("Ants", "Ants", "Ants", "Bees"):
            register.add_submission(name, "a.zip")
        while queue := register.queue():
            register.start_build(version := queue[0].version)
            assert register.queue()[0].version == version  # as after a kill
            register.set_outcome(version, "passed", "", "")
            order.append(version.name)
    assert order == ["Ants v1", "Bees v1", "Ants v2", "Ants v3"]


def test_a_newer_register_is_refused(league):
    with closing(sqlite3.connect(league.path / "league.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(BadInput, match="newer release"), league.register():
        pass


@given(st.integers(1, 16), st.integers(1, 2), st.none() | st.integers(1, 16))
def test_no_rated_game_shares_a_core_if_there_are_two(count, threads, concurrency):
    physical = [[core + count * n for n in range(threads)] for core in range(count)]
    try:
        rated, spare = share_out(physical, concurrency)
    except CannotRun:
        assert concurrency >= max(count, 2)
        return
    assert len(rated) == (concurrency or len(rated)) > 0
    assert bool(spare) == (count * threads > 1)
    assert not {*rated} & {*spare}
    if count > 1:
        assert not {core % count for core in rated} & {core % count for core in spare}


def test_the_owner_of_a_core_has_a_turn_between_two_loans():
    loans, turns, release = Commands(), [], threading.Semaphore(0)

    def lend():
        loans.poll()
        return loans.lend_core()

    def borrow():
        with loans.borrow_core(lambda: None):
            turns.append("borrower")
            release.acquire()

    threads = [threading.Thread(target=borrow) for _ in range(2)]
    assert not lend()
    for thread in threads:
        thread.start()
    for count in (1, 2):
        until(lend)
        until(lambda: len(turns) == count)  # noqa: B023
        assert lend()
        release.release()
        until(lambda: not loans.is_core_lent)
        assert not lend()


def test_a_ladder_rests_until_a_newcomer_needs_games():
    schedule = schedule_of(event_of("abc", format="ladder"))

    def play(bots):
        jobs = []
        while job := schedule.take(Request(bots, enough_games=6)):
            schedule.add(result_of(job, min(job.names), len(jobs)))
            jobs.append(job)
        return jobs

    first = play("abc")
    assert all(sum(name in job.names for job in first) >= 6 for name in "abc")
    later = play("abcd")
    assert len(later) == 6
    assert all("d" in job.names for job in later)


@pytest.fixture
def ladder(tmp_path):
    names = ["house", "Ants v1", "Ants v2", "Bees v1"]
    folder = sites.new_event(tmp_path / "out", names, format="ladder")
    sites.add(folder, sites.round_robin(names, 3))
    with writing(folder) as store:
        store.versions = {"Ants": 2, "Bees": 1, "Crows": 0}
        store.entrants = list(store.versions)
        rewrite_derived_files(store)
    return folder


def standings_of(folder):
    with reading(folder) as store:
        return stored_standings(store)


def test_an_earlier_version_keeps_its_rating_and_its_page_but_no_place(ladder):
    made = standings_of(ladder)
    assert {row.name for row in made} == {"house", "Ants v2", "Bees v1"}
    assert max(row.worst_place for row in made) == max(row.place for row in made) == 3
    (earlier,) = made.earlier_versions
    assert (earlier.name, earlier.games, earlier.place) == ("Ants v1", 18, None)
    assert earlier.elo not in [None, *(row.elo for row in made)]
    assert "Ants v1" in sites.page(ladder, f"bots/{sites.slug('Ants v1')}.html")
    assert "Ants v1" not in sites.page(ladder, "crosstable.html")


def test_a_ruling_on_an_entrant_covers_every_version(ladder):
    amend(ladder, Amendment("rename", "Asked.", "Ants", "Fire Ants"))
    amend(ladder, Amendment("disqualify", "Cheated.", "Fire Ants"))
    made = standings_of(ladder)
    assert made.games == 6
    out = [row.name for row in (*made.rows, *made.earlier_versions) if row.disqualified]
    assert out == ["Fire Ants v2", "Fire Ants v1"]
    amend(ladder, Amendment("reinstate", "Did not.", "Ants"))
    amend(ladder, Amendment("disqualify", "Only this one did.", "Fire Ants v1"))
    assert standings_of(ladder).games == 18

    amendments = Amendments(standings_of(ladder).amendments)
    assert amendments.present_name(Version("Ants", 3).name) == "Fire Ants v3"
    assert amendments.first_name("Fire Ants v3") == "Ants v3"
    for old, new in (("Bees", "Crows"), ("Bees v1", "Wasps"), ("house", "Bees v2")):
        with pytest.raises(BadInput):
            amend(ladder, Amendment("rename", "No.", old, new))


def test_one_who_is_invited_while_the_league_is_stopped_is_known_to_rulings(league):
    sites.new_event(league.path, ["Ants v1", "Bees v1"], format="ladder")
    with writing(league.path) as store:
        store.versions = {"Ants": 1, "Bees": 1}
    with league.register() as register:
        invitations.invite(league.settings(), register, [("Eels", {})])
    with pytest.raises(BadInput, match="another bot"):  # or two bots would be "Eels v1"
        amend(league.path, Amendment("rename", "Asked.", "Ants", "Eels"))
    amend(league.path, Amendment("disqualify", "Too late.", "Eels"))
    assert "Eels" in invitations.league_amendments(league.settings()).disqualified


def test_a_house_bot_cannot_take_an_entrants_name(league):
    file = league.path / "league.toml"
    file.write_text(file.read_text().replace('"random"', '"Ants"'))
    with league.register() as register, pytest.raises(BadInput, match="Ants is an entrant"):
        invitations.enrol(league.settings(), register)


def test_submit_sends_only_the_bots_own_files(tmp_path):
    for name, text in (bot_files() | {".git/config": "secret", "lib/a.py": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    names = zipfile.ZipFile(BytesIO(zipped(tmp_path))).namelist()
    assert names == ["bot.py", "bot.toml", "lib/", "lib/a.py"]
    with pytest.raises(NotAdmitted, match=r"has no bot\.toml"):
        zipped(tmp_path / "lib")


@pytest.mark.parametrize(
    ("url", "token", "words"),
    [
        ("http://league.example", "ab", "only go there over https"),
        ("league.example", "ab", "--to needs"),
        ("http://127.0.0.1:port", "ab", "--to needs"),
        ("https://league.example", "", "set ARENA_TOKEN"),
        ("https://league.example", "ab\r\nX: y", "set ARENA_TOKEN"),
    ],
)
def test_submit_refuses_before_it_sends_anything(url, token, words):
    with pytest.raises(BadInput, match=words):
        Client(url, token, None)

"""No entrant pays for the league's faults: its machine, its queue, or an older database."""

import hashlib
import shutil
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest

from arena.league import invitations
from arena.league.entry_rules import change_terms
from arena.league.register import GIVEN_UP, time_of
from arena.league.restore import restore
from arena.league.site.arrivals import Arrivals
from arena.model.record import timestamp
from arena.model.versions import Version
from arena.storage.store import writing
from arena.tools.verify import verify
from tests.helpers import arena, logged, needs_bubblewrap, until
from tests.hosting import Hosted, Visitor, bot_files, bot_zip, zip_of

pytestmark = needs_bubblewrap


def said(league, words):
    until(lambda: words in league.log.read_text(), 100)


def close(league):
    assert league.client("organiser").post("/organiser/terms", {"close": "on"}).status == 303


def copy_database(source, target):
    for ending in ("", "-wal", "-shm"):
        target.with_name(target.name + ending).unlink(missing_ok=True)
    with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
        one.backup(other)


@contextmanager
def uploading(league, name):
    """Sends all of a zip but its end. Gives a function that sends that, and returns the status."""
    data, address = bot_zip(), urlsplit(league.url)
    head = (
        f"POST /api/versions HTTP/1.1\r\nHost: {address.netloc}\r\nExpect: 100-continue\r\n"
        f"Authorization: Bearer {league.tokens[name]}\r\nContent-Length: {len(data)}\r\n\r\n"
    )
    with (
        socket.create_connection((address.hostname, address.port), 60) as connection,
        connection.makefile("rb") as answers,
    ):
        connection.sendall(head.encode() + data[:-10])
        assert b" 100 " in answers.readline() + answers.readline()

        def finish():
            connection.sendall(data[-10:])
            return int(answers.readline().split()[1])

        yield finish


@pytest.mark.slow
def test_an_upload_ends_with_its_link_or_at_the_deadline(tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees", "Crows", bots=[])
    with league.served(), league.register() as register:
        with uploading(league, "Ants") as finish:
            token = invitations.reissue(league.settings(), register, "Ants").token
            assert Visitor(league, token).hand_in(bot_zip()) == 1
            assert finish() == 401
        with uploading(league, "Bees") as finish:
            invitations.revoke(league.settings(), register, "Bees")
            assert finish() == 401
        with uploading(league, "Crows") as finish:
            close(league)
            said(league, "There is no final")  # which a stalled upload does not hold up
            assert finish() == 403
        assert len(register.submissions()) == len([*(league.path / "uploads").iterdir()]) == 1


def test_an_upload_is_not_charged_for_the_time_that_the_league_kept_it_waiting():
    now = 100
    arrivals = Arrivals(lambda: now)
    with arrivals.one() as arrival:
        now = 150
        assert not arrivals.are_settled(time_of(110))
        with arrival.reading():
            now = 154
            assert arrivals.are_settled(time_of(103))
        now = 500
        assert arrival.at == time_of(104)
        assert not arrivals.are_settled(time_of(110))
    assert arrivals.are_settled(time_of(110))
    assert not arrivals.are_settled(time_of(501))


@pytest.mark.slow
def test_a_zip_that_is_stored_after_the_deadline_counts_if_it_arrived_before(tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees", bots=[], final={"pairs": 1})
    with league.served(), league.register() as register:
        league.client("Ants").verdict(league.client("Ants").hand_in(bot_zip()))
        with uploading(league, "Bees") as finish, ThreadPoolExecutor() as pool:
            with register.changing():  # nothing can be stored meanwhile
                status = pool.submit(finish)
                until(lambda: [*(league.path / "uploads").glob("*.zip")][1:])
                change_terms(register, {"deadline": timestamp()})
            assert status.result() == 202
        said(league, "final is finished")
    assert {row.name for row in league.standings("final")} == {"Ants", "Bees"}


@pytest.mark.slow
def test_a_build_that_the_league_fails_is_held_and_costs_nothing(tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees", "Crows", bots=[], final={"pairs": 1})
    league.set(submissions_a_day=1)
    ants, bees, crows, organiser = map(league.client, ("Ants", "Bees", "Crows", "organiser"))
    (source := tmp_path / "bot.zip").write_bytes(bot_zip(says="Bees"))
    with league.served(), league.register() as register:
        ants.verdict(ants.hand_in(bot_zip()))
        (cache := tmp_path / "cache").rename(tmp_path / "away")
        cache.touch()
        env = league.env | {"ARENA_TOKEN": league.tokens["Bees"]}
        answer = arena("submit", source, "--to", league.url, env=env, status=4)
        assert "no fault of yours" in answer.stderr
        assert str(tmp_path) not in answer.stderr + bees.get("/me").text
        assert bees.get("/api/me").json["submissions_left"] == 1
        said(league, "Bees v1 is held")
        assert str(cache) in organiser.get("/organiser").text

        crows.once(crows.hand_in(bot_zip(says="Crows")), lambda version: version["problem"])
        assert organiser.post("/organiser/give-up", {"entrant": "Crows", "number": 1}).status == 303
        assert crows.version(1)["problem"] == GIVEN_UP
        assert crows.get("/api/me").json["submissions_left"] == 1

        close(league)
        until(lambda: register.received_by)
        assert register.finalists is None
        cache.unlink()
        said(league, "final is finished")
    assert {row.name: row.games for row in league.standings("final")} == {"Ants": 2, "Bees": 2}


@pytest.mark.slow
@pytest.mark.parametrize("remedy", ["mend", "disqualify"])
def test_the_final_waits_for_a_source_that_has_built_before(tmp_path, remedy):
    (tools := tmp_path / "tools").mkdir()
    (compiler := tools / "compiler").touch()
    names = "Ants", "Bees", "Crows"
    league = Hosted(tmp_path, *names, bots=[], final={"pairs": 1}, sandbox_read=[str(tools)])
    crows = league.client("Crows")
    with league.served():
        for name in names:
            build = f"cat {compiler}" if name == "Crows" else ""
            league.client(name).verdict(league.client(name).hand_in(bot_zip(build=build)))
        crows.rated(1)
    compiler.unlink()
    shutil.rmtree(tmp_path / "cache")
    with league.served():
        said(league, "Crows v1 is held")
        assert crows.version(1)["status"] == "joining"
        close(league)
        said(league, "The final waits")
        until(
            lambda: "Crows could not be built" in league.client("organiser").get("/organiser").text
        )
        assert not (league.path / "final/games.jsonl").exists()
        if remedy == "mend":
            compiler.touch()
        else:
            arena("amend", league.path, "disqualify", "Crows", "--why", "It cannot be built.")
        said(league, "final is finished")
    expected = dict.fromkeys(names, 4) if remedy == "mend" else {"Ants": 2, "Bees": 2}
    assert {row.name: row.games for row in league.standings("final")} == expected


@pytest.fixture
def grown(tmp_path):
    """A league, and in `older` its databases from before Ants v2 and Bees came."""
    league = Hosted(tmp_path, "Ants")
    (tmp_path / "older").mkdir()
    with league.served():
        league.client("Ants").rated(league.client("Ants").hand_in(bot_zip()))
        for name in ("event.sqlite", "league.sqlite"):
            copy_database(league.path / name, tmp_path / "older" / name)
        with league.register() as register:
            (made,) = invitations.invite(league.settings(), register, [("Bees", {"id": "7"})])
        league.tokens["Bees"] = made.token
        for name in ("Ants", "Bees"):
            league.client(name).rated(league.client(name).hand_in(bot_zip(says=name)))
        league.client("Ants").verdict(league.client("Ants").hand_in(bot_zip(build="false")))
    return league


@pytest.mark.slow
def test_the_games_of_versions_that_joined_since_are_restored(tmp_path, grown, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", grown.env["ARENA_CACHE"])
    games = logged(grown.path)
    copy_database(tmp_path / "older/event.sqlite", grown.path / "event.sqlite")
    for command in (["serve", grown.path, "--port", 0], ["backup", grown.path, tmp_path / "copy"]):
        assert "--restore" in arena("league", *command, status=2).stderr
    assert restore(grown.path) > 0
    assert (logged(grown.path), verify(grown.path).problems) == (games, [])
    assert {"Ants v2", "Bees v1"} <= {row.name for row in grown.standings()}
    grown.log.unlink()
    with grown.served():
        said(grown, "Ants v2 has joined")
        said(grown, "Bees v1 has joined")


@pytest.mark.slow
def test_an_older_register_costs_no_source_and_no_version(tmp_path, grown):
    uploads = {*(grown.path / "uploads").iterdir()}
    copy_database(tmp_path / "older/league.sqlite", grown.path / "league.sqlite")
    grown.log.unlink()
    with grown.served():
        said(grown, "Ants v2 has joined")
        said(grown, "Bees v1 has joined")
        assert {*(grown.path / "uploads").iterdir()} == uploads
        assert grown.client("Ants").hand_in(bot_zip(says="later")) == 3
    assert "has 1 zip that league.sqlite does not list" in grown.log.read_text()
    with grown.register() as register:
        assert register.member("Bees")[1:3] == ({"id": "7"}, False)


@pytest.mark.slow
def test_a_cache_that_is_emptied_during_the_checks_fails_nobody(tmp_path):
    (gate := tmp_path / "gate").mkdir()
    league = Hosted(tmp_path, "Ants", bots=[], sandbox_read=[str(gate)])
    move = f"while not os.path.exists('{gate}/open'): time.sleep(0.05)\n        open('bot.toml')"
    ants = league.client("Ants")
    with league.served():
        ants.hand_in(bot_zip(top="import os, time\n", move=move))
        ants.once(1, lambda version: "hello" in version["log"])
        shutil.rmtree(tmp_path / "cache")
        (gate / "open").touch()
        assert ants.verdict(1)["status"] == "playing"
    assert "Ants v1 is held" in league.log.read_text()


@pytest.mark.slow
def test_a_version_that_played_with_its_environment_plays_on_and_in_the_final(tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees", bots=[], final={"pairs": 1})
    files = bot_files(top="open('venv/pyvenv.cfg').close()\n") | {"venv/pyvenv.cfg": ""}
    with league.served():
        assert (
            "'venv/'"
            in league.client("Ants").verdict(league.client("Ants").hand_in(zip_of(files)))["log"]
        )
        league.client("Bees").verdict(league.client("Bees").hand_in(bot_zip()))
    whole = hashlib.sha256()
    for name in sorted(files):
        whole.update(name.encode() + b"\0" + hashlib.sha256(files[name].encode()).digest())
    with league.register() as register, writing(league.path) as store:  # as an earlier release did
        version = Version("Ants", 1)
        register.set_outcome(version, "passed", "", "")
        register.choose(version)
        bots, path = store.bots, f"uploads/{register.submission(version).upload}"
        bots["Ants v1"] = bots["Bees v1"] | {"source": whole.hexdigest(), "source_path": path}
        store.bots = bots
    with league.served():
        league.client("Ants").rated(1)
        close(league)
        said(league, "final is finished")
    assert [(row.games, row.forfeits) for row in league.standings("final")] == [(2, {})] * 2

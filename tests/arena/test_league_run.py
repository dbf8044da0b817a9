"""A league's term: versions, practice, rulings, the final, kills and backups."""

import csv
import os
import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO

import pytest

from arena.league.cores import physical_cores, share_out
from arena.league.create import create_league
from arena.league.register import VERSION
from arena.league.requests import submit
from arena.model.amendment import Amendments
from arena.service.accounts import Person
from arena.tools.verify import verify
from referee.processes import tree
from tests.helpers import (
    ROOT,
    alive,
    arena,
    arena_json,
    logged,
    needs_bubblewrap,
    noted,
    own,
    until,
)
from tests.hosting import Hosted, bot_zip

pytestmark = needs_bubblewrap
WHERE = "print('on', sorted(__import__('os').sched_getaffinity(0)), file=__import__('sys').stderr)"
STORED = ROOT / "tests/formats/league"


def table(league):
    return sorted(row.name for row in league.standings())


def games_of(league, bot):
    return [game for game in league.games() if bot in (game.first, game.second)]


@pytest.mark.slow
def test_versions_come_fail_and_come_back(tmp_path):
    (gate := tmp_path / "gate").mkdir()
    league = Hosted(tmp_path, "Ants", sandbox_read=[str(gate)], games_per_version=10**6)
    ants = league.client("Ants")
    with league.served() as server:
        ants.rated(ants.hand_in(bot_zip()))
        ants.hand_in(bot_zip(build=f"until test -e {gate}/open; do sleep 0.05; done; cc none.c"))
        ants.once(2, lambda version: version["status"] == "building")
        played = ants.version(1)["games"]
        ants.once(1, lambda version: version["games"] > played)
        (gate / "open").touch()
        assert "none.c" in ants.verdict(2)["log"]

        # This one will no longer start when its entrant goes back to it.
        fickle = f"import os; os.path.exists('{gate}/shut') and exit('not today')\n"
        assert ants.verdict(ants.hand_in(bot_zip(says="3", top=fickle)))["status"] == "playing"
        ants.rated(3)
        assert table(league) == ["Ants v3", "greedy", "random"]
        assert ants.post("/me/versions/2/play").status == 404
        assert ants.post("/me/versions/1/play").status == 303
        assert ants.verdict(1)["status"] == "playing"
        (gate / "shut").touch()
        ants.post("/me/versions/3/play")
        assert "not today" in ants.verdict(3)["problem"]
        assert ants.version(1)["status"] == "playing"
        assert table(league) == ["Ants v1", "greedy", "random"]
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0

    made = arena_json("standings", league.path)
    rows = {row["name"]: row for row in made["standings"] + made["earlier_versions"]}
    for name in ("Ants v1", "Ants v3"):
        assert rows[name]["games"] == len(games_of(league, name)) > 0
    assert not any(game.first[:4] == game.second[:4] for game in league.games())
    assert verify(league.path).problems == []
    assert len(arena("export", league.path).stdout.splitlines()) == made["games"]
    arena("report", league.path, "--out", tmp_path / "site", "--replays", 2)
    ratings = (tmp_path / "site/index.html").read_text().partition('id="ratings"')[2]
    assert ratings.partition("</section>")[0].count("Ants") == 1

    league.set(time="1/move")
    again = arena("league", "serve", league.path, "--port", 0, env=league.env, status=2)
    assert 'time was "30/move"' in again.stderr


@pytest.mark.slow
def test_an_entrant_watches_the_build_and_the_checks(tmp_path):
    (gate := tmp_path / "gate").mkdir()
    league = Hosted(tmp_path, "Ants", sandbox_read=[str(gate)], bots=[])
    ants, wait = league.client("Ants"), f"while not os.path.exists('{gate}/go'): time.sleep(0.05)"
    with league.served():
        build = f"echo $((6 * 7)); until test -e {gate}/open; do sleep 0.05; done; echo compiled"
        ants.hand_in(bot_zip(build=build, top=f"import os, time\n{wait}\n"))
        assert ants.once(1, lambda version: "\n42\n" in version["log"])["status"] == "building"
        (gate / "open").touch()
        assert ants.once(1, lambda version: "ok    build" in version["log"])["status"] == "building"
        assert "compiled\nok    build" in ants.get("/me").text
        (gate / "go").touch()
        assert ants.verdict(1)["log"].count("ok    build") == 1


@pytest.mark.slow
def test_a_version_that_is_disqualified_as_it_is_built_is_not_admitted(tmp_path):
    (gate := tmp_path / "gate").mkdir()
    league = Hosted(tmp_path, "Ants", sandbox_read=[str(gate)], bots=[])
    (file := tmp_path / "bot.zip").write_bytes(
        bot_zip(build=f"until test -e {gate}/open; do sleep 0.05; done")
    )
    env = league.env | {"ARENA_TOKEN": league.tokens["Ants"]}
    with league.served(), ThreadPoolExecutor() as thread:
        submitted = thread.submit(arena, "submit", file, "--to", league.url, env=env, status=1)
        until(lambda: "Building Ants v1" in league.log.read_text())
        arena("amend", league.path, "disqualify", "Ants", "--why", "Copied.")
        (gate / "open").touch()
        assert "Ants v1 is disqualified: Copied." in submitted.result().stdout
        assert "Disqualified: Copied." in league.client("Ants").get("/me").text
        arena("amend", league.path, "reinstate", "Ants", "--why", "It was not.")
        until(lambda: table(league) == ["Ants v1"])


@pytest.mark.slow
def test_from_practice_to_the_final(tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees", "Crows", final={"pairs": 1}, submissions_a_day=2)
    ants, bees, crows, organiser = map(league.client, ("Ants", "Bees", "Crows", "organiser"))

    def rule(action, subject, **more):
        fields = {"action": action, "subject": subject, "why": "By the rules.", **more}
        answer = organiser.post("/organiser/amend", fields)
        assert answer.status == 303, answer.text

    with league.served():
        for each in (ants, bees, crows):
            each.hand_in(bot_zip(says="hello"))
        until(lambda: [row.games >= 4 for row in league.standings()] == [True] * 5)
        until(lambda: "enough games" in league.log.read_text().splitlines()[-1])
        before = league.standings()
        organiser.post("/organiser/terms", {"practice_a_day": 1})
        match = {"number": 1, "opponent": "Bees v1"}
        until(lambda: "Bees v1" in ants.get("/me").text)
        assert ants.post("/me/practice", match).status == 303
        until(lambda: "Replays and logs" in ants.get("/me").text)
        assert [{g.first, g.second} for g in league.games("practice/1")] == [
            {"Ants v1", "Bees v1"}
        ] * 2
        assert league.standings() == before
        assert "limit is 1 practice" in ants.post("/me/practice", match).text

        arena("amend", league.path, "rename", "Ants", "Fire Ants", "--why", "They asked.")
        rule("disqualify", "Crows")
        assert "disqualified" in crows.ask("POST", "/api/versions").json["error"]
        assert organiser.post("/organiser/terms", {"deadline": "2001-01-01T00:00"}).status == 400
        ants.hand_in(bot_zip(says="just in time"))
        assert ants.ask("POST", "/api/versions").status == 429
        assert organiser.post("/organiser/terms", {"close": "on"}).status == 303
        assert "frozen" in bees.ask("POST", "/api/versions").json["error"]
        assert ants.post("/me/versions/1/play").status == 403
        assert ants.verdict(2)["name"] == "Fire Ants v2"
        until(lambda: "Finished after 2 games" in league.browser().get("/final/").text)
        first, _ = league.games("final")
        assert {first.first, first.second} == {"Fire Ants", "Bees"}
        assert "just in time" in ants.get(f"/me/games/final/{first.id}").text
        assert "just in time" not in bees.get(f"/me/games/final/{first.id}").text
        assert crows.get(f"/me/games/final/{first.id}").status == 404
        assert ants.get("/me/games/final").status == 200
        assert "cannot change" in organiser.post("/organiser/terms", {"deadline": ""}).text
        rule("annul", first.id, event="final")
        until(lambda: league.standings("final").state == "finished")
        assert "Final, 1." in until(
            lambda: (t := organiser.get("/organiser").text).count("Final, ") and t
        )
        ladder = league.games()

    with league.served():
        assert bees.post("/me/practice", {"number": 1, "opponent": "greedy"}).status == 303
        until(lambda: "Replays and logs" in bees.get("/me").text)
    assert (league.games(), len(league.games("final"))) == (ladder, 2)
    assert verify(league.path).problems == verify(league.path / "final").problems == []
    sheet = csv.DictReader(
        arena("standings", league.path, "--csv").stdout.lstrip("\ufeff").splitlines()
    )
    assert {(row["name"], row["version"], row["initial"], row["status"]) for row in sheet} == {
        ("Fire Ants", "2", "A", "played"),
        ("Bees", "1", "B", "played"),
        ("Crows", "1", "C", "disqualified"),
    }


@pytest.mark.slow
def test_only_the_best_go_through_once_each_has_a_rating(tmp_path):
    names = "Ants", "Bees", "Crows"
    league = Hosted(tmp_path, *names, final={"pairs": 1, "top": 2, "format": "knockout"})
    with league.served():
        for name in names:
            league.client(name).hand_in(bot_zip())
        league.client("organiser").post("/organiser/terms", {"close": "on"})
        until(lambda: "final is finished" in league.log.read_text(), 100)
    ladder = [row for row in league.standings() if row.name.endswith(" v1")]
    assert [row.games >= 4 for row in ladder] == [True] * 3
    assert {f"{row.name} v1" for row in league.standings("final")} == {r.name for r in ladder[:2]}


@pytest.mark.slow
def test_the_finalists_are_chosen_after_the_ladders_last_game(tmp_path):
    (gate := tmp_path / "gate").mkdir()
    keys = {"sandbox_read": [str(gate)], "games_per_version": 10**6, "final": {"pairs": 1}}
    league = Hosted(tmp_path, "Ants", "Bees", bots=[], **keys)
    held = f"while os.path.exists('{gate}/shut'): time.sleep(0.05)"
    with league.served(), league.register() as register:
        for name in ("Ants", "Bees"):
            league.client(name).hand_in(bot_zip(top="import os, time\n", move=held))
        league.client("Bees").rated(1)
        (gate / "shut").touch()
        time.sleep(0.5)  # on one core, the next game waits for the pages' turn
        league.client("organiser").post("/organiser/terms", {"close": "on"})
        until(lambda: "The deadline has passed" in league.log.read_text())
        assert register.finalists is None
        (gate / "shut").unlink()
        seeds = until(lambda: register.finalists)
    assert [f"{each.name} v1" for each in seeds] == [row.name for row in league.standings()]


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_sigkill_at_any_moment_loses_nothing(tmp_path):
    moments = ("acknowledged", "building", "checking", "passed", "playing")
    league = Hosted(tmp_path, *moments, games_per_version=10**6)
    reported, cache = set(), tmp_path / "cache/sources"
    for moment in moments:
        entrant = league.client(moment)
        with league.served() as server:
            entrant.hand_in(bot_zip(says=moment, build=f"touch {moment}; sleep 0.3"))
            if moment == "building":
                until(lambda: [*cache.glob("*/building")])
            elif moment == "checking":
                (mark,) = until(lambda: [*cache.glob("*/checking")])
                until(mark.parent.with_suffix(".seal").exists)
            elif moment == "passed":
                until(lambda: "passed v1 has passed" in league.log.read_text())
            elif moment == "playing":
                entrant.rated(1)
            reported |= {game["id"] for game in logged(league.path)}
            children = tree.descendants(server.pid)
            server.kill()
            until(lambda: not any(map(alive, children)))  # noqa: B023
        assert verify(league.path).problems == []

    (stray := league.path / "uploads/unacknowledged.part").write_bytes(b"PK")
    with league.served():
        until(lambda: all(league.client(e).rated(1)["status"] == "playing" for e in moments))
    said, ids = league.log.read_text(), [game.id for game in league.games()]
    assert [said.count(f"{name} v1 has passed") for name in moments] == [1] * 5
    # Only a build that was cut short is begun again.
    assert [said.count(f"Building {name} v1") for name in moments[2:]] == [1] * 3
    assert len(ids) == len({*ids})
    assert reported <= {*ids}
    assert not stray.exists()


@pytest.mark.slow
def test_a_backup_of_a_running_league_can_be_served(tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees", games_per_version=10**6)
    ants, bees, copy = league.client("Ants"), league.client("Bees"), tmp_path / "copy"
    with league.served():
        ants.rated(ants.hand_in(bot_zip(says="kept")))
        ants.post("/me/practice", {"number": 1, "opponent": "greedy"})
        until(lambda: "Replays and logs" in ants.get("/me").text)
        played = games_of(league, "Ants v1")
        bees.hand_in(bot_zip(build="sleep 1"))
        assert "Copied 2 submissions" in arena("league", "backup", league.path, copy).stdout
    assert "is there already" in arena("league", "backup", league.path, copy, status=2).stderr
    shutil.rmtree(league.path)
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    audit = verify(copy)
    assert (audit.problems, copy.stat().st_mode & 0o077) == ([], 0)
    assert {game.id for game in played} <= {result.id for result in audit.results}

    league.path = copy
    with league.served():
        assert bees.rated(1)["status"] == "playing"
        before = len(games_of(league, "Ants v1"))
        ants.once(1, lambda version: version["games"] > before)
        assert "kept" in ants.get(f"/me/games/ladder/{played[0].id}").text
        assert ants.get("/me/games/practice-1").status == 200


@pytest.mark.slow
@pytest.mark.skipif(len(physical_cores()) < 2, reason="it needs two cores")
def test_only_games_run_on_a_rated_core(tmp_path):
    league, cores = Hosted(tmp_path, "Ants", "Bees", concurrency=1), share_out(physical_cores(), 1)
    ants = league.client("Ants")
    with league.served() as server:
        build = "python3 -c \"import os; print('on', sorted(os.sched_getaffinity(0)))\""
        version = ants.rated(ants.hand_in(bot_zip(move=WHERE, build=build)))
        # As slow on the spare core as if pages were taking it, which must not fail its checks.
        slowed = (
            f"import os, time; os.sched_getaffinity(0) == {set(cores.spare)} and time.sleep(0.04)"
        )
        bees = league.client("Bees")
        assert bees.verdict(bees.hand_in(bot_zip(move=slowed)))["status"] == "playing"
        assert f"on {sorted(cores.spare)}" in version["log"]
        ants.post("/me/practice", {"number": 1, "opponent": "greedy"})
        until(lambda: "Replays and logs" in ants.get("/me").text)
        (site,) = own(server, "arena.league.site")
        assert os.sched_getaffinity(site) == os.sched_getaffinity(server.pid) == {*cores.spare}
        until(lambda: "Ants v1" in league.browser().get("/play/").text)
    logs = [*league.path.glob("**/logs/bots/ants*/*-[ab].log")]
    assert any("practice" in path.parts for path in logs)
    assert {line for path in logs for line in path.read_text().split("\n")} == {
        f"on {cores.rated}",
        "",
    }


@pytest.mark.slow
def test_on_one_core_a_build_takes_turns_with_the_games(tmp_path):
    (gate := tmp_path / "gate").mkdir()
    league = Hosted(tmp_path, "Ants", sandbox_read=[str(gate)], games_per_version=10**6)
    core = {max(os.sched_getaffinity(0))}
    upload = BytesIO(bot_zip(build=f"until test -e {gate}/open; do sleep 0.05; done"))
    with league.served(preexec_fn=lambda: os.sched_setaffinity(0, core)) as server:
        (site,) = own(server, "arena.league.site")
        until(lambda: os.sched_getscheduler(site) == os.SCHED_IDLE and league.games())
        with league.register() as register:  # the site would give way to the other tests too
            submit(league.settings(), register, Amendments(), "Ants", upload)
        until(lambda: "Building Ants v1" in league.log.read_text())
        time.sleep(0.3)  # for the last game to be stored
        played = len(league.games())
        time.sleep(1)
        assert len(league.games()) == played
        (gate / "open").touch()
        until(lambda: games_of(league, "Ants v1"))


def stored(tmp_path, version):
    league = Hosted(tmp_path)
    shutil.rmtree(league.path)
    shutil.copytree(STORED / str(version), league.path)
    return league


def test_the_newest_stored_league_has_todays_tables(tmp_path):
    def tables(folder):
        with closing(sqlite3.connect(folder / "league.sqlite")) as connection:
            return connection.execute("SELECT sql FROM sqlite_master ORDER BY name").fetchall()

    create_league(tmp_path / "new", "quadrex", {})
    assert tables(stored(tmp_path, VERSION).path) == tables(tmp_path / "new")


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_league_opens(tmp_path, version):
    league = stored(tmp_path, version)
    assert verify(league.path).problems == []
    assert table(league) == ["Bees v1", "Fire Ants v1", "greedy", "random"]
    with league.register() as register:
        assert register.holder_of("a" * 48) == Person("Ants")
        assert [each.version.name for each in register.queue()] == ["Bees v2"]


@pytest.mark.slow
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_stored_league_is_taken_up_where_it_was(tmp_path, version):
    league = stored(tmp_path, version)
    league.tokens = {"Ants": "a" * 48, "Bees": "b" * 48}
    with league.served():
        assert league.client("Bees").rated(2)["status"] == "playing"
        assert league.client("Ants").get("/me/games/practice-1").status == 200
        until(lambda: "Ants v1 has joined" in league.log.read_text())


@pytest.mark.slow
def test_a_build_that_a_stop_or_the_machine_failed_is_built_again(tmp_path):
    (gate := tmp_path / "gate").mkdir()
    league = Hosted(tmp_path, "Ants", sandbox_read=[str(gate)], bots=[])
    ants, organiser = league.client("Ants"), league.client("organiser")
    build = f"until test -e {gate}/open; do sleep 0.05; done; cat {gate}/compiler"
    with league.served() as server:
        ants.hand_in(bot_zip(build=build))
        builders = until(lambda: own(server, "/compiler"))
        for pid in (server.pid, builders[0]):  # as a service manager may
            os.kill(pid, signal.SIGTERM)
        assert server.wait(60) == 0
    (gate / "open").touch()
    with league.served():
        assert "compiler: No such file" in ants.verdict(1)["log"]
        (gate / "compiler").touch()
        assert organiser.post("/organiser/rebuild", {"entrant": "Ants", "number": 1}).status == 303
        assert ants.verdict(1)["status"] == "playing"
        organiser.post("/organiser/terms", {"close": "on"})
        until(lambda: "There is no final" in league.log.read_text())
        organiser.post("/organiser/terms", {"deadline": ""})
        assert ants.verdict(ants.hand_in(bot_zip()))["status"] == "playing"
        until(lambda: table(league) == ["Ants v2"])


@pytest.mark.slow
def test_the_log_says_who_did_what_and_holds_no_token(tmp_path):
    league = Hosted(tmp_path, "Ants")
    with league.served():
        league.browser("Ants")
        ants = league.client("Ants")
        ants.verdict(ants.hand_in(bot_zip(build="true")))
        arena("amend", league.path, "disqualify", "Ants", "--why", "A test.")
    arena("league", "revoke", league.path, "Ants")
    events = noted(league.path, "logs/arena.jsonl")
    own = [each["event"] for each in events if each.get("entrant") == "Ants"]
    assert own == ["invited", "signed_in", "uploaded", "version_passed", "amended", "link_revoked"]
    assert {("build", "Ants v1"), ("amended", "Ants")} <= {
        (e["event"], e.get("bot")) for e in events
    }
    assert not any(token in str(events) for token in league.tokens.values())

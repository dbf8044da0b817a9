"""Amendments: what they change, what they leave standing, and that runs follow them."""

import json
import random
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from arena import ArenaError, open_results, rate, run_event
from arena.formats.meetings import InRounds
from arena.model.amendment import Amendment
from arena.model.record import make_record, timestamp
from arena.runner.amend import amend, answer_requests
from arena.runner.resume import event_facts
from arena.standings.of_event import event_standings, stored_schedule, stored_tally
from arena.storage.folder import locked
from arena.storage.store import NAME, reading, writing
from arena.tools.verify import verify
from arena.web.report import write_site
from referee.core.game import Ending
from referee.core.reasons import Reason
from referee.games import load_rules
from referee.host import Fixture, Played
from tests.helpers import ROOT, arena, arena_json, logged, running, until, write_event
from tests.leagues import command, due, event_of, held, steady

FIXTURE = Fixture("quadrex", load_rules("quadrex"), "", 1)


def make(out, action, *words, why="a ruling"):
    asked = Amendment(action, why, *words)
    return amend(out, Amendment(action, why, game=words[0]) if action == "annul" else asked)


@pytest.fixture
def stored(tmp_path):
    return lambda name: shutil.copytree(ROOT / "tests/formats/1" / name, tmp_path / name)


def standings(out):
    return open_results(out).standings()


def sql(out, statement):
    with closing(sqlite3.connect(out / NAME)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("format", ["out", "swiss", "knockout", "ladder"])
def test_a_disqualified_winner_has_no_place_until_it_is_reinstated(stored, format):
    before, games = standings(out := stored(format)), logged(out)
    winner = next(row.name for row in before if row.place == 1)
    make(out, "disqualify", winner, why="read its rival's code")
    after = standings(out)
    assert (after[-1].name, after[-1].place, after[-1].games) == (winner, None, 0)
    assert after[-1].disqualified == "read its rival's code"
    assert after.games == sum(winner not in (game["first"], game["second"]) for game in games)
    assert (after.rounds, after.state, after.still_in) == (before.rounds, before.state, [])
    if before.rounds:
        others = [each for each in before.placings if each.name != winner]
        assert [(each.name, each.place + 1) for each in after.placings[:-1]] == [
            (each.name, each.place) for each in others
        ]
    assert (logged(out), verify(out).problems, verify(out / "games.jsonl").problems) == (
        games,
        [],
        [],
    )
    make(out, "reinstate", winner)
    assert (standings(out).rows, standings(out).placings) == (before.rows, before.placings)
    assert [each.number for each in standings(out).amendments] == [1, 2]


@pytest.mark.parametrize("format", ["out", "swiss", "knockout", "ladder"])
def test_a_rename_changes_only_the_name(stored, tmp_path, format):
    before = standings(out := stored(format))
    old = next(row.name for row in before if row.forfeits or format != "out")
    make(out, "rename", old, "between")
    make(out, "rename", old, "<b>Zoë")
    after = standings(out)
    assert {(row.name.replace("<b>Zoë", old), row.place, row.elo) for row in after} == {
        (row.name, row.place, row.elo) for row in before
    }
    shown = after.document()
    del shown["amendments"]
    games = [game.document() for game in open_results(out).games(old)]
    assert games
    assert not any(f'"{old}{end}' in json.dumps([shown, games]) for end in '" ')
    assert verify(out).problems == []
    assert {row.name for row in rate(out)} == {row.name for row in after}
    write_site([out], tmp_path / "site", 100)
    pages = {page.name: page.read_text() for page in (tmp_path / "site").rglob("*.html")}
    assert "between was renamed &lt;b&gt;Zoë" in pages["index.html"]
    assert "&lt;b&gt;Zoë" in pages[f"{games[0]['id']}.html"]
    assert not any(f">{old}</a>" in page or "<b>Zoë" in page for page in pages.values())


def test_an_annulled_game_is_kept_and_due_and_the_others_keep_their_numbers(stored):
    games = logged(out := stored("out"))
    assert make(out, "annul", "2").game == games[1]["id"]
    assert make(out, "annul", "3").game == games[2]["id"]
    assert logged(out) == [games[0], *games[3:]]
    assert (standings(out).state, standings(out).total_games) == ("stopped", len(games))
    with reading(out) as store:
        assert [record.game() for record in store.history(2).records()] == [games[2]]
        assert {job.id for job in due(stored_schedule(store))} == {g["id"] for g in games[1:3]}
    assert verify(out).problems == []


def test_messages_keep_to_the_games_numbers_after_an_annulment(stored):
    make(out := stored("swiss"), "annul", "2")
    with pytest.raises(ArenaError, match="Annulled games are in the history"):
        make(out, "annul", "2")
    sql(out, "UPDATE games SET header = json_set(header, '$.result', 'draw') WHERE number = 5")
    assert ", number 5: " in verify(out).problems[0]


@pytest.mark.parametrize(
    ("format", "words", "error"),
    [
        ("swiss", ["disqualify", "nobody"], "no bot is named 'nobody'"),
        ("swiss", ["reinstate", "b"], "b is not disqualified"),
        ("swiss", ["disqualify", "a"], "alpha is disqualified already"),
        ("swiss", ["rename", "b", "a"], "was, the name of another bot"),
        ("swiss", ["rename", "b", "alpha"], "was, the name of another bot"),
        ("swiss", ["rename", "b", " "], "1 to 100 characters"),
        ("swiss", ["annul", "99"], "has no game '99'"),
        ("knockout", ["annul", "1"], "later games were played because of its result"),
    ],
)
def test_a_refusal_changes_nothing(stored, format, words, error):
    out = stored(format)
    if format == "swiss":
        make(out, "rename", "a", "alpha")
        make(out, "disqualify", "alpha")
    before = sql(out, "SELECT * FROM facts"), logged(out)
    with pytest.raises(ArenaError, match=error):
        make(out, *words)
    assert (sql(out, "SELECT * FROM facts"), logged(out)) == before


def test_games_that_only_the_log_has_are_not_written_over(stored):
    games = logged(out := stored("swiss"))
    sql(out, "DELETE FROM results WHERE number = 12")
    with pytest.raises(ArenaError, match="1 game that the store has lost"):
        make(out, "disqualify", "a")
    assert (logged(out), standings(out).amendments) == (games, [])


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("UPDATE facts SET value = json_remove(value, '$[0]') {}", "amendment 1 is missing"),
        ("UPDATE facts SET value = json_remove(value, '$[1]') {}", "standings.json: amendments"),
        ("DELETE FROM facts {}", "standings.json: amendments"),
        ("UPDATE facts SET value = replace(value, 'disqualify', 'reinstate') {}", "b is not"),
        ("DELETE FROM history", "the history lacks game"),
    ],
)
def test_verify_checks_them(stored, statement, words):
    make(out := stored("swiss"), "annul", "1")
    make(out, "disqualify", "b")
    sql(out, statement.format("WHERE key = 'amendments'"))
    assert any(words in problem for problem in verify(out).problems)


def ask(store, amendment):
    with store.request(amendment):
        return answer_requests(store)


def play_some(store, event, rng, most):
    terms = [entrant.player.terms for entrant in event.entrants[:2]]
    jobs = due(stored_schedule(store))
    for job in rng.sample(jobs, min(most, len(jobs))):
        assert store.amendments().counts(*job.names)
        played = Played(Ending(rng.choice(["first", "second"]), Reason.RULES, ""), [], 0, [0, 0])
        store.add([(make_record(job, FIXTURE, terms, timestamp(), played), None)])
    return bool(jobs)


def begun_meetings(schedule):
    meetings = schedule.meetings() if isinstance(schedule, InRounds) else ()
    return {(each.round, each.bots): len(each.played) for each in meetings if each.played}


@pytest.mark.parametrize("format", ["round-robin", "gauntlet", "swiss", "knockout"])
@pytest.mark.parametrize("seed", range(8))
def test_whatever_is_amended_when_every_game_keeps_its_meeting_and_the_event_ends(
    tmp_path, format, seed
):
    rng = random.Random(seed)
    event = event_of("abcdefg"[: rng.randint(2, 7)], format=format, pairs=1, seed=seed)
    with writing(tmp_path) as store:
        store.event = event_facts(event)
        store.bots = dict.fromkeys(event.names)
        for _ in range(10):
            play_some(store, event, rng, rng.randint(0, 6))
            before, results = begun_meetings(stored_schedule(store)), list(store.results())
            name, out = rng.choice(event.names), store.amendments().disqualified
            asked = Amendment("reinstate" if name in out else "disqualify", "why", name)
            if results and rng.random() < 0.4:
                asked = Amendment("annul", "why", game=rng.choice(results).id)
            made, schedule = ask(store, asked), stored_schedule(store)
            if made and asked.game:
                assert asked.game in [job.id for job in due(stored_schedule(store))]
            else:
                assert begun_meetings(schedule) == before
            if isinstance(schedule, InRounds):
                assert sum(begun_meetings(schedule).values()) == store.count_after(0)
        forecast, games = stored_schedule(store).remaining, store.count_after(0)
        while play_some(store, event, rng, 100):
            pass
        assert forecast in (None, store.count_after(0) - games)
        final = event_standings(store, stored_tally(store), stored_schedule(store))
    assert final.state == "finished"
    if final.rounds:
        places = sorted(row.place for row in final if not row.disqualified)
        assert all(place == places.index(place) + 1 for place in places)
    assert not any(row.place or row.games for row in final if row.disqualified)


@pytest.mark.parametrize("format", ["swiss", "knockout"])
def test_it_loses_an_unfinished_meeting_and_a_prompt_reinstatement_undoes_that(tmp_path, format):
    event = event_of("abcd", format=format, pairs=2)
    with writing(tmp_path) as store:
        store.event = event_facts(event)
        store.bots = dict.fromkeys(event.names)
        play_some(store, event, random.Random(1), 7)
        before = stored_schedule(store)
        meeting = next(each for each in before.meetings() if len(each.played) == 3)
        cheat, rival = sorted(meeting.bots, key=lambda n: -meeting.points[meeting.bots.index(n)])
        ask(store, Amendment("disqualify", "why", cheat))
        first, *later = stored_schedule(store).rounds
        assert [m.winner for m in first.meetings if m.forfeited_by == cheat] == [rival]
        assert later or format == "knockout"
        assert not any(cheat in (*r.byes, *(n for m in r.meetings for n in m.bots)) for r in later)
        ask(store, Amendment("reinstate", "why", cheat))
        assert stored_schedule(store).rounds == before.rounds


def amend_command(out, *words, **options):
    return arena("amend", out, *words, "--why", "a ruling", **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "edited"), [("round-robin", False), ("swiss", True), ("knockout", True)]
)
def test_a_resumed_event_follows_them(tmp_path, format, edited):
    bots, out = [steady(name) for name in "abcd"], tmp_path / "out"
    write_event(tmp_path, bots, format=format, pairs=2, concurrency=1)
    with held(tmp_path, 5):
        pass
    cheat = logged(out)[0]["first"]
    game = next(each for each in logged(out) if cheat not in (each["first"], each["second"]))
    amend_command(out, "rename", game["first"], "New name")
    amend_command(out, "annul", game["id"])
    assert "Resume the event" in amend_command(out, "disqualify", cheat).stderr
    (tmp_path / f"{cheat}.broken").touch()
    if edited:
        bots = [b | {"name": "New name"} if b["name"] == game["first"] else b for b in bots]
        bots = [bot for bot in bots if bot["name"] != cheat]
        write_event(tmp_path, bots, format=format, pairs=2, concurrency=1)
    before, done = logged(out), arena(*command(tmp_path), "--json")
    final, new = json.loads(done.stdout), logged(out)[len(before) :]
    assert f"{game['id']}  New name " in done.stderr
    assert not any(cheat in (each["first"], each["second"]) for each in new)
    assert (final["state"], final["standings"][-1]["name"]) == ("finished", cheat)
    assert {row["name"] for row in final["standings"]} == {*"abcd", "New name"} - {game["first"]}
    assert "New name" in arena("export", out, "--format", "csv").stdout
    arena("debug", out, game["id"], "--bot", "New name", "--rerun")
    arena("verify", out)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["round-robin", "swiss", "ladder"])
def test_a_running_event_follows_them(tmp_path, format):
    keys = {"pairs": None if format == "ladder" else 2000, "format": format}
    write_event(tmp_path, [steady(name) for name in "abcd"], **keys)
    out = tmp_path / "out"

    def played_by(name):
        return sum(name in (game["first"], game["second"]) for game in logged(out))

    def wait_for_games():
        count = len(logged(out))
        until(lambda: len(logged(out)) > count + 20)

    with running(*command(tmp_path), stderr=subprocess.DEVNULL) as process:
        until(lambda: played_by("a") > 2)
        make(out, "disqualify", "a")
        make(out, "rename", "b", "bee")
        wait_for_games()
        count = played_by("a")
        game = next(g for g in logged(out) if "a" not in (g["first"], g["second"]))
        make(out, "annul", game["id"])
        again = until(lambda: [g for g in logged(out) if g["id"] == game["id"] and g != game])
        assert again[0]["started_at"] > game["started_at"]
        wait_for_games()
        assert played_by("a") == count
        make(out, "reinstate", "a")
        until(lambda: played_by("a") > count)
        process.terminate()
        process.wait()
    assert verify(out).problems == []
    assert len(arena_json("standings", out)["amendments"]) == 4


@pytest.mark.slow
def test_a_run_that_began_without_a_bot_cannot_take_it_back(tmp_path):
    write_event(tmp_path, [steady(name) for name in "abc"], pairs=2000)
    with held(tmp_path, 4):
        pass
    make(out := tmp_path / "out", "disqualify", "a")
    write_event(tmp_path, [steady(name) for name in "bc"], pairs=2000)
    count = len(logged(out))
    with running(*command(tmp_path), stderr=subprocess.DEVNULL):
        until(lambda: len(logged(out)) > count)
        assert "Stop the run" in amend_command(out, "reinstate", "a", status=2).stderr


@pytest.mark.slow
def test_bots_that_were_disqualified_before_their_first_game_come_back_as_they_are_now(tmp_path):
    (tmp_path / "unbuilt").mkdir()
    (tmp_path / "unbuilt/bot.toml").write_text('build = "false"\ncommand = "./bot"')
    bots = [*map(steady, "abc"), {"name": "unbuilt", "source": "unbuilt", "sandbox": False}]
    run_event(write_event(tmp_path, bots, pairs=2000), out := tmp_path / "out", max_time=1e-9)
    make(out, "disqualify", "a")
    make(out, "disqualify", "unbuilt")
    write_event(tmp_path, [steady("a", margin_ms=777), *bots[1:]], pairs=2000)
    with running(*command(tmp_path), stderr=subprocess.DEVNULL) as process:
        until(lambda: logged(out))
        with pytest.raises(ArenaError, match="Stop the run"):
            make(out, "reinstate", "unbuilt")
        make(out, "reinstate", "a")
        until(lambda: any(game["first"] == "a" for game in logged(out)))
        process.terminate()
        process.wait()
    assert verify(out).problems == []


@pytest.mark.slow
def test_ctrl_c_takes_back_an_amendment_that_waits(stored):
    with writing(out := stored("swiss")):  # as a run of this release would have migrated it
        pass
    with locked(out), running("amend", out, "disqualify", "a", "--why", "a ruling") as process:
        assert "Waiting for the run" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "taken back" in process.communicate()[1]
    assert make(out, "disqualify", "b").number == 1


@pytest.mark.slow
def test_a_match_and_bad_words_are_refused(tmp_path):
    out = tmp_path / "out"
    arena(
        "match", "sample:random", "sample:greedy", "--pairs", 1, "--option", "size=4", "--out", out
    )
    assert "a match cannot be amended" in amend_command(out, "annul", 1, status=2).stderr
    assert "did you mean" in amend_command(out, "anul", 1, status=2).stderr
    assert "rename takes OLD NEW" in amend_command(out, "rename", "a", status=2).stderr

"""A league over a term: levels, seasons, house bots that change, erasure, privacy and the disk."""

import csv
import io
import json
import os
import random
import shutil
import sqlite3
import sys
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import pytest

import sample_bots
from arena.builds import cache
from arena.league import erasing, pruning, requests, seasons, tasks, uploads
from arena.league.folder import LeagueFolder
from arena.league.front import as_html
from arena.league.pruning import Pruner
from arena.league.settings import load_settings
from arena.league.sources import playing_sources, shared_files
from arena.model.amendment import Amendments
from arena.model.versions import Version
from arena.storage import pseudonyms
from arena.storage.bot_logs import log_path
from tests.helpers import arena, installed, logged, until
from tests.hosting import Hosted, bot_files, bot_zip, zip_of

RESIGNS = "from referee.client import Resign; return Resign()"
PUSHOVER = {"name": "pushover", "command": [sys.executable, "pushover.py"], "level": 1, "anchor": 0}
WALL = {"name": "wall", "command": "sample:greedy", "level": 2}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))


def hosted(home, *names, **keys):
    installed("bwrap")
    league = Hosted(home, *names, **{"bots": [PUSHOVER, WALL]} | keys)
    (league.path / "pushover.py").write_text(bot_files(move=RESIGNS)["bot.py"])
    return league


def command(league, name, *words, **options):
    return arena("league", name, league.path, *words, **options)


def at_rest(league):
    return json.loads(command(league, "status", "--wait", "--json").stdout)


def sheet(results):
    text = arena("standings", results, "--csv").stdout
    return {row["name"]: row for row in csv.DictReader(io.StringIO(text))}


def hand_in(league, entrant, data):
    with league.register() as register:
        return requests.submit(league.settings(), register, Amendments(), entrant, io.BytesIO(data))


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_levels_a_changed_house_bot_and_a_second_season(tmp_path):
    league = hosted(tmp_path, "Ants", "Bees", "Cats", final={"pairs": 1})
    with league.served() as server:
        ants, bees = league.client("Ants"), league.client("Bees")
        ants.hand_in(bot_zip())
        bees.hand_in(bot_zip(says="bees"))
        status = at_rest(league)
        assert [each["level"] for each in status["entrants"]] == [1, 1, 0]
        assert (status["queue"], status["activity"]["admitted"]) == ([], 2)
        assert status["activity"]["games"] >= 40
        assert min(status["disk"].values()) > 0
        until(lambda: "reached level 1" in league.browser("Ants").get("/me").text)
        assert ants.get("/api/me").json["next_level"] == 2
        assert "house bot, level 2" in league.browser().get("/").text
        server.terminate()
        server.wait()
    before = len(league.games())

    with open(league.path / "pushover.py", "a") as file:
        file.write("# another bot\n")
    with league.served():
        until(lambda: "pushover v2" in [row.name for row in league.standings() if row.games])
        standings = league.standings()
        assert [row.name for row in standings.earlier_versions] == ["pushover"]
        assert standings.anchors == {"pushover": 0}
        assert sheet(league.path)["Ants"]["level"] == "1"
        arena("amend", league.path, "disqualify", "Bees", "--why", "Late.")

        league.set(time="20/move", options={"size": 5})
        assert "Season 2 has begun" in command(league, "season").stdout
        arena("amend", league.path, "rename", "Ants", "Emmets", "--why", "They asked.")
        assert [each["level"] for each in at_rest(league)["entrants"]] == [1, 0, 0]
        assert league.client("Ants").version(1)["status"] == "playing"
        assert "seasons/1/" in league.browser().get("/").text
        until(lambda: "Emmets v1" in league.browser().get("/seasons/1/").text)
        arena("amend", league.path, "reinstate", "Bees", "--why", "Not late.")
        command(league, "close")
        assert at_rest(league)["stage"] == "finished"
        until(lambda: 'id="winner">' in league.browser().get("/").text)
        assert "You finished the final in place" in league.browser("Bees").get("/me").text
        command(league, "backup", tmp_path / "copy")

    for home in (league.path, tmp_path / "copy"):
        rows = sheet(home)
        assert [rows["Emmets"][key] for key in ("level", "season_1_level")] == ["1", "1"]
        assert (rows["Bees"]["level"], rows["Cats"]["level"]) == ("1", "0")
        assert all(rows["Emmets"][key] for key in ("elo", "final_place", "season_1_elo"))
        assert sheet(home / "seasons/1")["Bees"]["status"] == "disqualified"
        for results in ("", "final", "seasons/1"):
            arena("verify", home / results)
    assert {game["options"]["size"] for game in logged(league.path)} == {5}
    exported = list(
        csv.DictReader(io.StringIO(arena("export", league.path, "--format=csv").stdout))
    )
    assert sum(row["season"] == "1" for row in exported) == len(league.games("seasons/1")) > before
    assert len({row["id"] for row in exported}) == len(exported)
    arena("report", league.path, "--out", tmp_path / "site")
    assert "Emmets" in (tmp_path / "site/seasons/1/index.html").read_text()
    assert "How to enter" in (tmp_path / "site/index.html").read_text()


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_marks_withstand_house_bots_that_fail_or_get_another_level(tmp_path):
    crasher = {"name": "crasher", "command": [sys.executable, "crasher.py"], "level": 4}
    typo = {"name": "typo", "command": "sample:search", "params": {"nonsense": 1}, "level": 5}
    league = hosted(tmp_path, "Ants", bots=[PUSHOVER, crasher, typo])
    (league.path / "crasher.py").write_text(bot_files(move="return 'nonsense'")["bot.py"])
    with league.served():
        league.client("Ants").hand_in(bot_zip())
        status = at_rest(league)
        assert status["entrants"][0]["level"] == 1
        forfeits, broken = status["house_troubles"]
        assert forfeits.startswith("crasher has forfeited")
        assert broken.startswith("typo is not playing")
        assert "typo is not playing" in command(league, "status").stdout
        until(lambda: "crasher has forfeited" in league.browser("organiser").get("/organiser").text)
        until(lambda: "kept forfeiting" in league.browser("Ants").get("/me").text)
    league.set(bots=[PUSHOVER | {"command": "sample:greedy", "level": 3}])
    with league.served():
        assert at_rest(league)["entrants"][0]["level"] == 1
        assert league.standings().house["pushover v2"] == 3
    said = arena("amend", league.path, "disqualify", "pushover", "--why", "Too weak.").stderr
    assert "Passes against it no longer count" in said


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_an_erasure_and_older_databases_after_a_final(tmp_path):
    league = hosted(tmp_path, "Ants", "Bees", "Cats", bots=[WALL], final={"pairs": 1})
    with league.served() as server:
        for name in ("Ants", "Bees"):
            league.client(name).hand_in(bot_zip(says=name))
        at_rest(league)
        command(league, "backup", tmp_path / "before")
        league.set(deadline="2100-01-01T00:00:00Z")
        command(league, "close")
        assert at_rest(league)["stage"] == "finished"
        command(league, "erase", "Cats")
        assert (at_rest(league)["is_served"], server.poll()) == (True, None)
    command(league, "season")

    def put_back(name):
        for path in league.path.glob(f"{name}*"):
            path.unlink()
        shutil.copy(tmp_path / "before" / name, league.path)

    place = sheet(league.path)["Ants"]["season_1_final_place"]
    put_back("league.sqlite")
    command(league, "season")
    assert sheet(league.path)["Ants"]["season_1_final_place"] == place != ""
    put_back("event.sqlite")
    assert "from season 1" in command(league, "season", status=2).stderr
    assert "from season 1" in arena("standings", league.path, "--csv", status=2).stderr


def traces(word, *folders):
    """The files that hold the word, in their names, their bytes, a zip or a stored game."""
    found = []
    for path in (path for folder in folders for path in folder.rglob("*")):
        data = path.name.encode() + (path.read_bytes() if path.is_file() else b"")
        if path.is_file() and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                data += b"".join(map(archive.read, archive.namelist()))
        if path.name == "event.sqlite":
            with closing(sqlite3.connect(path)) as db:
                rows = db.execute("SELECT moves FROM games UNION ALL SELECT moves FROM history")
                data += b"".join(zlib.decompress(moves) for (moves,) in rows)
        if word.lower().encode() in data.lower():
            found.append(path)
    return found


def ratings(league, below):
    return sorted((row.elo, row.elo_low, row.points, row.place) for row in league.standings(below))


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_an_erased_person_leaves_no_trace_and_changes_no_rating(tmp_path):
    names = ("Zebedee", "Bees", "Cats", "Dogs", "Eels")
    league = hosted(
        tmp_path, *names, bots=[WALL | {"level": 1}], final={"format": "swiss", "pairs": 1}
    )
    talk = 'return Move(self.rng.choice(turn.legal), comment="Zebedee thinks")'
    with league.served():
        own, other = league.client("Zebedee"), league.client("Bees")
        own.verdict(own.hand_in(bot_zip(top="Zebedee's mistake\n")))
        own.hand_in(bot_zip(says="Zebedee was here", move=talk))
        for name in names[1:]:
            league.client(name).hand_in(bot_zip(says=name))
        at_rest(league)
        own.post("/me/practice", {"number": 2, "opponent": "Bees v1"})
        other.post("/me/practice", {"number": 1, "opponent": "Zebedee v2"})
        until(lambda: "won," in other.get("/me").text)
        game = next(each for each in league.games() if "Zebedee" in each.first)
        arena("amend", league.path, "annul", game.id, "--why", "Zebedee asked.")
        arena("amend", league.path, "rename", "Zebedee", "Xanthe", "--why", "A new name.")
        command(league, "announce", "Well done, Xanthe and Bees.")
        for season in (1, 2):
            command(league, "close")
            assert at_rest(league)["stage"] == "finished"
            if season == 1:
                command(league, "season")
                at_rest(league)
        events = ("", "final", "seasons/1", "seasons/1/final")
        before = [ratings(league, below) for below in events]
        assert traces("Zebedee", league.path) and traces("Zebedee", tmp_path / "cache")

        assert "Former entrant 1" in command(league, "erase", "Xanthe").stdout
        assert at_rest(league)["trouble"] is None
        assert own.get("/api/me").status == 401
        assert "Well done, Former entrant 1 and Bees." in league.browser().get("/").text
        theirs = next(e for e in league.games() if e.first == "Bees v1")
        assert "Bees" in other.get(f"/me/games/ladder/{theirs.id}").text
    for word in ("Zebedee", "Xanthe"):
        assert traces(word, league.path, tmp_path / "cache") == []
    assert [ratings(league, below) for below in events] == before
    for below in (*events, "practice/2"):
        arena("verify", league.path / below)
    assert not (league.path / "practice/1").exists()
    for game in league.games():
        if "Bees v1" in (game.first, game.second):
            assert log_path(league.path, "Bees v1", game.id).exists()
    row = sheet(league.path)["Former entrant 1"]
    assert (row["status"], row["initial"]) == ("erased", "")


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_a_season_or_an_erasure_that_is_cut_short_is_finished(tmp_path, monkeypatch):
    league = hosted(tmp_path, "Zebedee", "Bees", bots=[PUSHOVER])
    with league.served() as server:
        for name in ("Zebedee", "Bees"):
            league.client(name).hand_in(bot_zip(says=name))
        at_rest(league)
        server.terminate()
        server.wait()
    settings, games = league.settings(), len(league.games())

    def cut_short(ask, steps):
        """Each try gets one step further."""
        for module, name in steps:
            with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
                patch.setattr(module, name, lambda *_: 1 / 0)
                tasks.carry_out(settings, ask)

    closing_steps = ("rewrite_derived_files", "_begin_store", "timestamp")
    cut_short(
        lambda r: seasons.closing_of(settings, r), [(seasons, each) for each in closing_steps]
    )
    assert "cut short" in command(league, "backup", tmp_path / "copy", status=4).stderr
    cut_short(
        lambda register: erasing.erasure_of(settings, register, "Zebedee"),
        [
            (pseudonyms, "_in_facts"),
            *((erasing, each) for each in ("rewrite_derived_files", "_in_log", "_in_register")),
        ],
    )
    with league.served():
        assert at_rest(league)["season"] == 2
    assert traces("Zebedee", league.path) == []
    assert len(league.games("seasons/1")) == games
    arena("verify", league.path / "seasons/1")


@pytest.mark.slow
def test_going_back_outlasts_a_build_and_a_rebuild_shows_in_the_queue(tmp_path):
    league = hosted(tmp_path, "Ants", bots=[WALL])
    with league.served():
        ants = league.client("Ants")
        ants.verdict(ants.hand_in(bot_zip(build="sleep 2")))
        ants.verdict(ants.hand_in(bot_zip(says="second")))
        ants.hand_in(bot_zip(build="sleep 3"))
        ants.once(3, lambda version: version["status"] == "building")
        for build in cache.owned_by("league-"):
            cache.remove_build(build)
        assert ants.post("/me/versions/1/play").status == 303
        until(lambda: "Ants v1: joining" in command(league, "status").stdout)
        assert ants.verdict(3)["status"] == "earlier"
        assert at_rest(league)["entrants"][0]["version"] == 1


@pytest.mark.slow
def test_another_clock_needs_a_season(tmp_path):
    league = hosted(tmp_path, "Ants", bots=[WALL])
    with league.served():
        league.client("Ants").rated(league.client("Ants").hand_in(bot_zip()))
    for keys in ({"time": "9/move"}, {"time": "30/move", "options": {"size": 5}}):
        league.set(**keys)
        refusal = command(league, "serve", "--port=0", status=2).stderr
        assert "arena league season" in refusal
        assert "--out" not in refusal


@pytest.mark.slow
def test_a_private_league_shows_nothing_without_a_link(tmp_path):
    league = hosted(tmp_path, "Ants", private=True, about="# Welcome\n<b>Ants</b>")
    with league.served():
        ants, stranger = league.browser("Ants"), league.browser()
        paths = ("/", "/games.html", "/play/", "/limits", "/seasons/1/", "/nothing")
        for answer in map(stranger.get, paths):
            assert (answer.status, "Ants" in answer.text) == (401, False)
        assert (stranger.get("/join").status, stranger.get("/static/site.css").status) == (200, 200)
        front = ants.get("/")
        assert "<h3>Welcome</h3>" in front.text
        assert "private" in ", ".join(front.headers.get_all("Cache-Control"))
        assert league.client("Ants").get("/games.html").status == 200
        command(league, "revoke", "Ants")
        assert ants.get("/").status == 401


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "[a](javascript:alert(1))",
        "![a](https://example.org/a.png)",
        '[a](https://example.org/" onclick="alert(1))',
        "| a |\n|--:|\n| b |",
    ],
)
def test_markdown_runs_and_loads_nothing(text):
    html = as_html(f"**Hello**\n\n{text}")
    assert "<strong>Hello</strong>" in html
    for part in ("<script", 'href="javascript', "<img", '" onclick', "style="):
        assert part not in html


def with_data(seed, size=400_000, **how):
    return zip_of({"weights.bin": random.Random(seed).randbytes(size)} | bot_files(**how))


def test_equal_files_are_stored_once_and_every_zip_comes_back_whole(tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees")
    zips = [with_data(1, says=str(number)) for number in range(6)]
    folder = league.settings().folder
    for number, data in enumerate(zips):
        hand_in(league, ("Ants", "Bees")[number % 2], data)
    assert sum(p.stat().st_size for p in folder.uploads.rglob("*") if p.is_file()) < 420_000
    command(league, "backup", tmp_path / "copy")
    with league.register() as register:
        names = [each.upload for each in reversed(register.submissions())]
    for home in (folder, LeagueFolder(tmp_path / "copy")):
        assert [uploads.read(home, name) for name in names] == zips


def test_a_quota_drops_only_the_zips_of_failed_versions(tmp_path):
    league = Hosted(tmp_path, "Ants", quota_mb=1, contact="the lecturer")
    settings = league.settings()
    with league.register() as register:
        for seed, state in enumerate(("passed", "failed", "passed")):
            register.set_outcome(hand_in(league, "Ants", with_data(seed)), state, "", "")
        with pytest.raises(requests.Refused, match=r"quota of 1 MiB.*the lecturer"):
            hand_in(league, "Ants", with_data(9))
        hand_in(league, "Ants", with_data(0, says="a small change"))
        Pruner(settings).step(register)
        kept = [each.upload for each in reversed(register.submissions())]
    assert [bool(name) for name in kept] == [True, False, True, True]
    with zipfile.ZipFile(io.BytesIO(uploads.read(settings.folder, kept[0]))) as archive:
        assert archive.read("weights.bin") == random.Random(0).randbytes(400_000)
    assert uploads.listed(settings.folder) == sorted(filter(None, kept))
    assert sum(p.stat().st_size for p in settings.folder.uploads.rglob("*") if p.is_file()) < 2**20


def test_builds_that_nothing_uses_and_old_logs_are_pruned(tmp_path, monkeypatch):
    league = Hosted(tmp_path, "Ants")
    settings, now = league.settings(), [0]
    monkeypatch.setattr(pruning, "LOGS_KEPT", 25_000)
    others = cache.make_sources_folder() / "abc-123"
    others.mkdir()
    with league.register() as register:
        builds, logs = [], []
        for number in range(1, 5):
            version = hand_in(league, "Ants", bot_zip(says=str(number)))
            prefix = settings.builds_prefix(register.submission(version).upload)
            builds.append(cache.place_of(f"{prefix}abc", None))
            logs.append(log_path(league.path, version.name, "game"))
            os.makedirs(builds[-1]), os.makedirs(logs[-1].parent)
            logs[-1].write_bytes(b"x" * 10_000)
            if number < 4:
                register.set_outcome(version, "passed", "", "")
        register.choose(Version("Ants", 1))
        register.add_practice(Version("Ants", 2), "greedy")
        pruner = Pruner(settings, lambda: now[0])
        for left in ([True] * 4, [True, True, False, True]):
            pruner.step(register)
            assert [each.exists() for each in builds] == left
            now[0] += pruning.EVERY
    assert others.exists()
    assert [each.exists() for each in logs] == [True, False, False, True]
    assert len(uploads.listed(settings.folder)) == 4


def test_sources_are_written_by_name_and_copies_are_found(tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees", "Cats", "../Dogs", "Eels")
    starter = tmp_path / "starter"
    arena("new", "python", starter)
    given = {path.name: path.read_bytes() for path in starter.iterdir() if path.is_file()}
    search = "".join(f"value_{number} = {number}\n" for number in range(50))
    own = {"Ants": {"search.py": search}, "Bees": {"mine.py": search.replace("\n", "\r\n")}}
    own["Cats"] = {"clever.py": Path(sample_bots.__file__).with_name("search.py").read_text()}
    with league.register() as register:
        for name in ("Ants", "Bees", "Cats", "../Dogs"):
            register.choose(hand_in(league, name, zip_of(given | own.get(name, {}))))
        shared = shared_files(playing_sources(league.settings(), register))
    assert shared == [(["Ants", "Bees"], ["search.py"]), (["Cats", "a sample bot"], ["clever.py"])]
    out = tmp_path / "out"
    assert "Ants and Bees have identical" in command(league, "sources", "--out", out).stdout
    assert sorted(path.name for path in out.iterdir()) == ["Ants", "Bees", "Cats", "_._Dogs"]
    assert (out / "Ants/search.py").read_text() == search
    assert "there already" in command(league, "sources", "--out", out, status=2).stderr


@pytest.mark.parametrize(
    ("game", "first"), [("quitapon", "sample:level1"), ("go", "sample:random")]
)
def test_a_new_league_has_levels_that_play_its_game(tmp_path, game, first):
    arena("league", "init", tmp_path / "league", "--game", game)
    settings = load_settings(LeagueFolder.at(tmp_path / "league"))
    bots = settings.ladder.entrants
    assert (bots[0].command, settings.levels[bots[0].name]) == ((first,), 1)
    assert len(settings.ladder.anchors) == 1
    assert len(bots) == (1 if game == "go" else 8)

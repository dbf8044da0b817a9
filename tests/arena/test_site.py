"""The site's pages, the server and the static report. test_site_browser.py has the scripts."""

import html
import http.client
import json
import os
import re
import shutil
import socket
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import pytest
from starlette.requests import Request

from arena.errors import BadInput
from arena.model.job import pair_of
from arena.standings.compute import standings
from arena.stats.match import Match, MatchTerms
from arena.stats.pentanomial import Sprt
from arena.stats.tally import Tally
from arena.storage.live import LiveFile, read_live
from arena.storage.store import reading, writing
from arena.web import charts, replay
from arena.web.follower import Follower
from arena.web.game_list import BadQuery, game_list
from arena.web.names import Names
from arena.web.pages import NoSuchPage, Pages
from arena.web.recent import RecentGames
from arena.web.report import write_site
from arena.web.server import Site
from arena.web.written_files import FILE_NAME
from referee.games import load_rules
from tests.helpers import CASES, arena, until
from tests.sites import (
    NAMES,
    SCRIPT,
    add,
    cells,
    entries,
    new_event,
    page,
    passing,
    play_rounds,
    record,
    round_robin,
    serving,
    slug,
    snapshot_of,
    unhurried,
    words,
)


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    folder = new_event(tmp_path_factory.mktemp("league"), NAMES, name=SCRIPT)
    add(folder, round_robin(NAMES, 5))
    return folder


def test_a_report_is_whole_and_links_only_to_itself(league, tmp_path):
    site = tmp_path / "site"
    assert write_site([league], site, 20) == [(60, 20)]
    assert list(tmp_path.iterdir()) == [site]
    assert (len(list(site.glob("bots/*"))), len(list(site.glob("games/*")))) == (4, 20)
    for file in site.rglob("*.html"):
        source = file.read_text("utf-8")
        assert "SECRET" not in source
        assert SCRIPT not in source
        assert SCRIPT in words(source)
        assert "default-src 'none'" in html.unescape(source)
        for link in set(re.findall(r'(?:href|src|action)="([^"#?]+)', source)):
            target = (file.parent / link).resolve()
            assert target.is_file(), f"{file}: {link}"
            assert target.is_relative_to(site)


def test_a_report_touches_only_its_own_files(league, tmp_path):
    (tmp_path / "games").mkdir()
    theirs = [tmp_path / name for name in ("CNAME", "games/mine.html", "index.html")]
    for file in theirs:
        file.write_text("mine")
    with pytest.raises(BadInput, match=r"index\.html is there already"):
        write_site([league], tmp_path, 3)
    assert not (tmp_path / "static").exists()
    assert theirs.pop().read_text() == "mine"
    (tmp_path / "index.html").unlink()
    write_site([league], tmp_path, 3)
    with open(tmp_path / FILE_NAME, "a") as manifest:
        manifest.write("games/../CNAME\n")
    write_site([league], tmp_path, 1)
    assert len(list(tmp_path.glob("games/*"))) == 2
    assert [file.read_text() for file in theirs] == ["mine"] * 2
    with pytest.raises(BadInput, match="CNAME is a file"):
        write_site([league], tmp_path / "CNAME", 1)


def test_a_bots_address_never_changes():
    assert [slug(name) for name in ("Deep Fill", "../x", "棋")] == [
        "deep-fill-2b40b7c6",
        "x-d6b96a97",
        "bot-3213f28b",
    ]


def test_endings_and_comments_keep_secrets_and_stay_text(tmp_path):
    new_event(tmp_path, ["a", "b"])
    moves = [entries("a1")[0] | {"comment": f"{SCRIPT}\x1b\ud800", "score": 1e300}]
    for number, reason in enumerate(("absent", "disconnect", "protocol_error", "illegal_move")):
        job, _ = pair_of(1, "a", "b", number)
        detail = "b played <b>" if reason == "illegal_move" else "b said SECRET"
        add(tmp_path, [record(job, "first", reason, detail, moves)])
        source = page(tmp_path, f"games/{job.id}.html")
        assert "SECRET" not in source
        assert rf"{SCRIPT}\x1b\ud800" in words(source)
    assert "Illegal move: b played <b>" in words(source)


@pytest.mark.parametrize(
    ("fields", "detail", "shown"),
    [
        ({"fault": "late_move"}, "b ran out of time: 9 ms used", "b ran out of time: 9 ms used."),
        ({"fault": "unfinished"}, "b: SECRET", "b ran out of time, and left a message unfinished."),
        ({"fault": "of_a_later_release"}, "b: SECRET", "b ran out of time."),
        ({}, "b ran out of time, and left a message unfinished: SECRET", "b ran out of time."),
    ],
)
def test_a_loss_on_time_does_not_quote_the_bots_output(tmp_path, fields, detail, shown):
    job, _ = pair_of(1, "a", "b", 1)
    add(new_event(tmp_path, ["a", "b"]), [record(job, "first", "time", detail, **fields)])
    source = page(tmp_path, f"games/{job.id}.html")
    assert "SECRET" not in source
    assert shown in words(source)


def test_a_match_does_not_show_the_command_that_names_a_bot(tmp_path):
    command = r"./bot --key SECRET\ word"
    flags = {"bots": [{"name": each, "command": each} for each in (command, "sample:greedy")]}
    names, test = [command, "sample:greedy"], {"new": command, "elo0": 0, "elo1": 10}
    new_event(tmp_path, names, flags=flags, sprt=test)
    add(
        tmp_path, (record(j, "first", "time", f"{command} was late") for j in pair_of(1, *names, 1))
    )
    write_site([tmp_path], site := tmp_path / "site", 9)
    for file in filter(lambda path: path.is_file(), site.rglob("*")):
        assert "secret" not in f"{file.name} {file.read_text('utf-8')}".lower()
    said = words((site / "index.html").read_text("utf-8"))
    assert "NEW scored +0.0 Elo against sample:greedy" in said
    assert "NEW forfeited 1 game" in said


@pytest.mark.parametrize(
    ("name", "command", "label"),
    [
        ("./bot", " ./bot", "NEW"),
        ("./bot (new)", "./bot", "NEW"),
        ("...-key=abc", "bot --key=abc", "NEW"),
        ("bot", "./bot", "bot"),
        ("./bot, tuned", "./bot", "./bot, tuned"),
        ("feature/x", "./bot", "feature/x"),
    ],
)
def test_a_match_keeps_a_name_that_was_chosen(name, command, label):
    assert (
        Names({"match": True, "flags": {"bots": [{"name": name, "command": command}]}}).label(name)
        == label
    )


def test_a_sweep_is_shown_as_a_bound(tmp_path):
    new_event(tmp_path, ["a", "b", "idle"])
    assert "No games have been played yet." in page(tmp_path, "index.html")
    assert write_site([tmp_path], tmp_path / "site", 9) == [(0, 0)]
    add(tmp_path, map(record, pair_of(1, "a", "b", 1), ("first", "second")))
    source = page(tmp_path, "index.html")
    assert "a won every rated game" in source
    assert re.search(r"a \+\d+ above \S+ .* b \S+ below \S+ .* idle . not rated", words(source))
    assert source.count('class="unbounded"') == 2


def test_a_bots_page_has_its_time_and_forfeits(tmp_path):
    new_event(tmp_path, ["a", "b"], anchors={"a": 1500})
    one, other = pair_of(1, "a", "b", 1)
    moves = entries("a1 b2 c3 d4")
    add(tmp_path, [record(one, "second", "time", moves=moves), record(other, "draw", moves=moves)])
    source = page(tmp_path, f"bots/{slug('a')}.html")
    assert "the median move took 2.5 ms, the mean 2.5 ms, and the longest 4.0 ms" in words(source)
    assert f'href="../games/{other.id}.html#4"' in source
    for said in ("+1500 anchored", "Out of time 1 game", "As first 0 0 1 As second 0 1 0"):
        assert said in words(source)


@pytest.mark.parametrize("result", ["", "won", "lost", "draw", "first", "second"])
def test_lists_filter(league, result):
    snapshot = snapshot_of(league)
    with reading(league) as store:
        games = list(store.results())
    for opponent in ("", "ann"):
        for reason in ("", "rules", "forfeit", "time"):
            query = {"bot": slug(SCRIPT), "opponent": opponent and slug(opponent)}
            found = game_list(snapshot, query | {"result": result, "reason": reason}).entries
            assert [g.number for g in found] == passing(games, SCRIPT, opponent, result, reason)


def test_lists_page(league):
    snapshot = snapshot_of(league)
    pages = [game_list(snapshot, {"page": page}).entries for page in ("1", "2", "999")]
    assert [game.number for game in pages[0] + pages[1]] == list(range(60, 0, -1))
    assert pages[2] == pages[1]
    for query in ({"page": "0"}, {"page": "²"}, {"page": "9" * 5000}, {"bot": "Ann"}):
        with pytest.raises(BadQuery):
            game_list(snapshot, query)


def test_following_a_store_gives_what_reading_it_afresh_does(tmp_path):
    folder, games = new_event(tmp_path / "out", NAMES), list(round_robin(NAMES, 8))
    follower = Follower()

    def agrees():
        followed, fresh = snapshot_of(folder, follower), snapshot_of(folder)
        assert (followed.standings, followed.history) == (fresh.standings, fresh.history)
        assert game_list(followed, {}) == game_list(fresh, {})
        assert snapshot_of(folder, follower) is followed
        return followed

    for start, stop in ((0, 7), (7, 96)):
        add(folder, games[start:stop])
        history = agrees().history
    assert [each.games for each in history] == list(range(4, 97, 4))
    halfway = standings(Tally((), (game.result for game, _ in games[:48])))
    assert list(history[11].rows.values()) == halfway.rows
    with writing(folder) as store:
        store.supersede(["ann"])
    assert agrees().standings.games == 48
    assert "48 earlier games stopped counting" in page(folder, "index.html")
    new_event(folder, [*NAMES, "newcomer"])
    assert slug("newcomer") in agrees().slugs
    follower = Follower()
    for kept in (games[:3], games[3:9]):  # the folder is emptied, and the event played again
        shutil.rmtree(folder)
        add(new_event(folder, NAMES), kept)
        assert agrees().standings.games == len(kept)


def test_the_llr_follows_the_schedule_however_games_finish(tmp_path):
    new_event(tmp_path, ["base", "new"], sprt={"new": "new", "elo0": 0, "elo1": 20})
    games = list(round_robin(["base", "new"], 12))
    match, expected = Match(MatchTerms("new", "base", Sprt(0, 20), None), 1), [(0, 0)]
    for pair in range(12):
        for game, _ in games[2 * pair : 2 * pair + 2]:
            match.add(game.result)
        expected.append((pair + 1, match.llr))
    add(tmp_path, reversed(games))
    assert snapshot_of(tmp_path).trace == expected
    said = words(page(tmp_path, "index.html"))
    said = said.replace("\N{MINUS SIGN}", "-")
    for part in ("the test needs more games", "pass +2.94", "fail -2.94", f"LLR {match.llr:+.2f}"):
        assert part in said
    assert "2 WW {4} 1½ WD {3} 1 DD or WL {2} ½ LD {1} 0 LL {0}".format(*match.counts) in said


def test_a_test_that_failed_by_forfeits_says_so(tmp_path):
    new_event(tmp_path, ["new", "base"], sprt={"new": "new", "elo0": 0, "elo1": 20}, max_faults=0)
    add(tmp_path, (record(job, "first", "time") for job in pair_of(1, "new", "base", 1)))
    assert "FAIL: new forfeited 1 game, more than allowed." in page(tmp_path, "index.html")


def test_a_bracket_shows_what_is_still_to_come(tmp_path):
    play_rounds(tmp_path, "knockout", list("abcde"), 3)
    assert (
        "Quarter-finals a bye d 2 e 0 b bye c bye Semi-finals a 1 d 0 b 0 c 0 "
        "Final to be decided to be decided"
    ) in words(page(tmp_path, "rounds.html"))
    assert "5 e 5 1 Ratings" in words(page(tmp_path, "index.html"))


def test_a_bracket_says_why_a_level_meeting_has_a_winner(tmp_path):
    new_event(tmp_path, "ab", format="knockout", field=["a", "b"], pairs=1)
    add(tmp_path, (record(job) for n in range(1, 12) for job in pair_of(1, "a", "b", n, 1)))
    assert "Final a higher seed 11 b 11" in words(page(tmp_path, "rounds.html"))


def test_swiss_rounds_and_placings(tmp_path, league):
    play_rounds(tmp_path, "swiss", list("abc"), 4)
    said = words(page(tmp_path, "rounds.html"))
    assert re.search(r"Round 2 \w \d \w \d \w bye Round 1 \w \d \w \d \w bye", said)
    assert "Sonneborn-Berger Game points 1 a 2 " in words(page(tmp_path, "index.html"))
    with pytest.raises(NoSuchPage):
        page(league, "rounds.html")


def drawn(game, options, texts):
    """The shapes that are on the board after the last move."""
    board = replay.draw(load_rules(game, options), texts.split())
    return "".join(re.findall(r'<g data-span="\d+ \d+">(.*?)(?=<g data-span|$)', board.svg))


def test_the_last_move_its_fills_and_the_winning_path():
    svg = drawn("quadrex", {"size": 3}, "a1 b1 b2")
    assert [cells(svg, name) for name in ("stone0", "stone1", "last", "fill")] == [
        ["a1", "a2", "b2"],
        ["b1"],
        ["b2"],
        ["a2"],
    ]
    assert 'class="path"' not in svg
    won = drawn("quadrex", {"size": 3}, "a1 b1 b2 a3 c2")
    assert 'class="path" points="-14.4,20 0,20 20,20 40,20 54.4,20"' in won
    won = drawn("quadrex", {"size": 3}, "a1 c1 a2 c2 a3 c3")
    assert 'class="path" points="40,-14.4 40,0 40,20 40,40 40,54.4"' in won
    swapped = drawn("quadrex", {"size": 3}, "c1 swap")
    assert [cells(swapped, name) for name in ("stone0", "stone1", "last")] == [[], ["a3"], ["a3"]]
    assert cells(drawn("triangle-quadrex", {"size": 5}, "c3es"), "last") == ["c3", "d3", "d4"]


def reserves(svg):
    """How many dots each number of Quitapon's reserves has."""
    return sorted(dots.count("<circle") for dots in re.findall(r"scale.*?</g>(.*?)</g>", svg))


def test_quitapons_lines_removals_and_reserves():
    line = "1@a1 1@b1 8@a8 8@c8 1@c1 1@d1"
    svg = drawn("quitapon", {}, line)
    assert svg.count('class="line"') == 1
    assert reserves(svg) == [0, 2, *[4] * 14]
    svg = drawn("quitapon", {}, f"{line} xb1")
    assert ('class="line' in svg, cells(svg, "removed")) == (False, ["b1"])
    assert reserves(svg) == [1, 2, *[4] * 14]
    assert 'class="line won"' in drawn(
        "quitapon", {}, "1@a1 5@h5 8@a8 8@c8 1@b1 1@c1 7@e8 7@g8 1@d1 5@h3 xh5"
    )


def test_every_reference_game_is_drawn_as_it_ends():
    for line in (CASES / "games.jsonl").read_text().splitlines():
        case = json.loads(line)
        if case["game"] != "quitapon":
            svg, board = drawn(case["game"], case["options"], case["moves"]), "".join(case["board"])
            assert [len(cells(svg, f"stone{n}")) for n in (0, 1)] == [*map(board.count, "xo")]
            assert ('class="path"' in svg) == (case["result"] in ("first", "second"))


def replay_page(folder, game="quadrex", **fields):
    """Of a game that `a` plays as first."""
    job = next(job for job in pair_of(1, "a", "b", 1) if job.first == "a")
    add(new_event(folder, "ab", game=game, options={}), [record(job, **fields)])
    return page(folder, f"games/{job.id}.html")


def test_a_replay_names_its_game_its_seats_and_its_winner(tmp_path):
    source = replay_page(tmp_path, result="second", detail="second joined north and south")
    for said in (
        "Quadrex, game 1 How to play a first, west to east",
        "b second, north to south",
        "b won. Played out: second joined north and south.",
        "winning path + a fill for the mover - a fill for the opponent",
    ):
        assert said in words(source)
    assert '<a href="../rules.html">How to play' in source
    said = words(replay_page(tmp_path / "other", "quitapon", result="draw"))
    for part in ("a first, Blue", "Drawn.", "Red's reserve", "Blue's reserve", "winning line"):
        assert part in said


@pytest.mark.parametrize(
    ("time", "reason", "text", "took", "row", "left"),
    [
        ("10+0.1", "time", "", 9030, "3 Out of time 9.0 s", "0:00.00"),
        ("10+0.1", "illegal_move", "<z9", 1000, "3 Illegal move 1.0 s <z9", "0:07.99"),
        ("10d2", "disconnect", "", 2500, "3 Disconnected 2.5 s", "0:08.49"),
        ("none", "time", "", 60_000, "3 Out of time 60.0 s", "no clock"),
    ],
)
def test_a_forfeited_turn_has_a_row_and_runs_the_clock(
    tmp_path, time, reason, text, took, row, left
):
    tried = {"text": text, "seat": 0, "elapsed_ms": took, "clock_ms": 8999}
    fields = {"moves": entries("a1 b2"), "last_try": tried, "clocks": [{"time": time}] * 2}
    source = replay_page(tmp_path, result="second", reason=reason, **fields)
    assert row in words(source)
    assert re.search(r'class="clock">(.*?)<', source)[1] == left


def test_scores_take_a_side_only_on_a_declared_scale(tmp_path):
    """First is sure to lose, and second is sure to win."""
    scores = (0.5, 50, 0.25, 100, 0, 30_000)
    moves = [m | {"score": s} for m, s in zip(entries("a1 c1 e1 a3 c3 e3"), scores, strict=True)]
    game = {"moves": moves, "score_scales": [{"even": 0.5, "win": 1}, {"even": 0}]}
    plot = charts.sided_scores(game)
    downs = [[plot.down(y) for _, y in each.points] for each in plot.series]
    assert (downs, charts.unsided_scores(game)) == ([[50, 75, 100], [55, 60, 100]], None)
    source = replay_page(tmp_path, moves=moves)
    assert "They do not say who is ahead." in source
    assert "rule zero" not in source
    assert "thinks is ahead" not in source


@pytest.mark.parametrize("game", ["quadrex", "triangle-quadrex", "quitapon"])
def test_the_rules_are_illustrated_with_legal_games(tmp_path, game):
    source = page(new_event(tmp_path, "ab", game=game, options={}), "rules.html")
    lessons = re.findall(r'<section class="card lesson">.*?</section>', source, re.S)
    assert len(lessons) >= 4
    for lesson in lessons:
        assert "<use" in re.search(r'<svg class="board".*?</svg>', lesson)[0]
        assert ("has won" in lesson) == bool(re.search('class="(path|line won)"', lesson))


def test_a_game_that_a_stop_dropped_keeps_its_page(tmp_path):
    game = record(pair_of(1, "a", "b", 1)[0])[0].header | {"moves": entries("a1")}
    del game["result"]
    recent, path = RecentGames(), f"games/{game['id']}.html"
    new_event(tmp_path, "ab")
    for live, said in (([game], "No result yet"), ([], "Not being played"), (None, "Not finished")):
        source = page(tmp_path, path, live, recent=recent.including(live or ()))
        assert said in source
        assert (">Live<" in source) == bool(live)
    assert len(recent.including(game | {"id": str(n)} for n in range(300))) == 301
    assert len(recent.including([])) == 256


def test_a_game_keeps_its_bots_thoughts_to_itself_until_it_ends(tmp_path):
    thoughts = {"comment": "my plan", "score": 731, "nodes": 732, "depth": 733, "mate": 734}
    thoughts |= {"policy": {"d4": 735}, "said by a later release": 736}
    moves = [move | thoughts for move in entries("a1 b2")]
    del moves[0]["mate"]
    job, _ = pair_of(1, "a", "b", 1)
    stored = record(job, moves=moves, score_scales=[{"even": 0}, None])
    game = {key: value for key, value in stored[0].game().items() if key != "result"}
    site, path = unhurried(Site(new_event(tmp_path, "ab"))), f"games/{job.id}.html"

    def told(path):
        scope = {"type": "http", "path_params": {"path": path}, "query_string": b"", "headers": []}
        source = site.routes()[-1].endpoint(Request(scope)).body.decode()
        assert job.id in source or "b2" in source
        return re.findall(r"my plan|(?<=[> M])73[1-6](?=<)|own scores", source)

    LiveFile(tmp_path).write([game])
    assert told("index.html") == told(path) == []
    assert set(read_live(tmp_path)[0]["moves"][1]) == {"text", "seat", "elapsed_ms", "clock_ms"}
    LiveFile(tmp_path).close()  # a stop: the game will be played again, with the same seed
    assert told(path) == []
    add(tmp_path, [stored])
    assert {"my plan", "731", "732", "734", "own scores"} <= set(told(path))


def test_a_bots_page_links_to_its_losses_which_need_a_bot(league):
    source = page(league, f"bots/{slug('ann')}.html")
    query = dict(parse_qsl(html.unescape(re.search(r'\?([^"]*)">Its losses', source)[1])))
    snapshot = snapshot_of(league)
    (losses,) = (row.losses for row in snapshot.standings.rows if row.name == "ann")
    assert game_list(snapshot, query).total == losses > 0
    assert game_list(snapshot, {"result": "lost"}).total == 0


def test_a_game_whose_rules_are_missing_keeps_its_moves(tmp_path):
    job, _ = pair_of(1, "a", "b", 1)
    add(new_event(tmp_path, "ab", game="gone"), [record(job, moves=entries("a1 b2"))])
    said = words(page(tmp_path, f"games/{job.id}.html"))
    assert "The rules of gone are not installed here" in said
    assert "2 b2" in said
    assert "The rules of gone are not installed here" in page(tmp_path, "rules.html")


def test_the_server(tmp_path):
    folder = new_event(tmp_path / "out", NAMES)
    with serving(folder) as (url, server):

        def ask(path, method="GET", **headers):
            with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
                connection.request(method, path, headers=headers)
                response = connection.getresponse()
                return response.status, response.read().decode(), response.headers

        status, _, headers = ask("/")
        assert status == 200
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert ask("/", **{"If-None-Match": headers["ETag"]})[0] == 304
        add(folder, round_robin(NAMES, 1))
        until(lambda: "at 12 of 1,188 games" in ask("/")[1])
        refusals = {
            "/event.sqlite": 404,
            "/games/1.html": 404,
            "/games/%ff%00.html": 404,
            "/bots/ann.html": 404,
            "/static/../server.py": 404,
            "/static/%00": 404,
            "/games.html?page=-1": 400,
            "/games.html?result=%3Cb%3E": 400,
        }
        assert {path: ask(path)[0] for path in refusals} == refusals
        assert (ask("/", "POST")[0], ask("/static/site.css")[0]) == (405, 200)
        assert "Refresh" not in ask("/games/1.html")[2]
        (folder / "live.json").write_text('{"games": []}')
        os.utime(folder / "live.json", (2**32, 2**32))  # however slow the test, it stays fresh
        assert "Refresh" in ask("/games/1.html")[2]
        folder.rename(tmp_path / "moved")
        until(lambda: ask("/")[0] != 200)
        status, body, _ = ask("/")
        assert (status, str(tmp_path) in body) == (503, False)
        server.terminate()
        assert server.wait() == 130
        assert "Traceback" not in server.stderr.read()


@pytest.mark.slow
def test_the_commands_refuse_in_words(league, tmp_path):
    assert "holds no event.sqlite" in arena("serve", tmp_path / "typo", status=2).stderr
    assert "holds no" in arena("report", tmp_path, "--out", tmp_path / "site", status=2).stderr
    assert "--host is empty" in arena("serve", league, "--host", "", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = arena("serve", league, "--port", taken.getsockname()[1], status=4)
    assert "Address already in use. Choose another" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_site_changes_nothing_in_the_events_folder(league, tmp_path):
    before = {file: file.read_bytes() for file in league.iterdir()}
    write_site([league], tmp_path, 1)
    assert {file: file.read_bytes() for file in league.iterdir()} == before


def test_the_crosstable_is_made_once_for_each_change(tmp_path, monkeypatch):
    made, page = [], Pages.page
    monkeypatch.setattr(Pages, "page", lambda *given: made.append(1) or page(*given))
    site = unhurried(Site(new_event(tmp_path, "ab")))
    request = Request({"type": "http", "path_params": {"path": "crosstable.html"}, "headers": []})
    pages = []
    for job in pair_of(1, "a", "b", 1):
        add(tmp_path, [record(job)])
        for _ in range(2):
            site.catch_up()
            pages.append(site.respond(request).body)
    assert (len(made), len(set(pages))) == (2, 2)

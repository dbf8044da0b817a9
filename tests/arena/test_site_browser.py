"""The site in headless Chromium and Firefox, served and from files."""

import os
import re
import signal
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest

from arena.model.job import pair_of
from arena.storage.live import LiveFile
from arena.storage.store import reading
from arena.web.report import write_site
from referee.games import load_rules
from tests import sites
from tests.browsers import DESKTOP, PHONE, in_chromium
from tests.helpers import ROOT, arena, logged, running, sample, until, write_event

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


def shown(page):
    """The SVG of the shapes that the browser displays."""
    visible = "getComputedStyle(it).display == 'none' ? '' : it.innerHTML"
    return "".join(page.each(".board [data-span]", visible))


def report_of_one_game(folder, names, game, options, **fields):
    job, _ = pair_of(1, *names, 1)
    sites.new_event(folder, names, game=game, options=options)
    sites.add(folder, [sites.record(job, **fields)])
    write_site([folder], folder / "site", 1)
    return folder / f"site/games/{job.id}.html"


def board_shown(page, game, size):
    svg = re.sub(r'<g class="(piece|ghost).*?</g>', "", shown(page))
    if game == "quitapon":
        tiles = re.findall(r'#tile(\d)" x="(\d+)" y="(\d+)"[^>]*>(?:</use>)?<text[^>]*>(\d)', svg)
        held = {(int(x), int(y)): "br"[int(seat)] + number for seat, x, y, number in tiles}
        gap, empty = " ", ".."
    else:
        stones = re.findall(r'href="#stone(\d)" x="(\d+)" y="(\d+)"', svg)
        held = {(int(x), int(y)): "xo"[int(seat)] for seat, x, y in stones}
        gap, empty = "", "."
    places = range(0, 20 * size, 20)
    return [gap.join(held.get((x, y), empty) for x in places) for y in places]


@pytest.mark.parametrize(
    ("game", "options", "texts", "ending"),
    [
        ("quadrex", {"size": 3}, "a1 b1 b2 a3 c2", "path"),
        ("triangle-quadrex", {"size": 5}, "a1es swap d1es c4es", None),
        ("quitapon", {}, "1@a1 5@h5 8@a8 8@c8 1@b1 1@c1 7@e8 7@g8 1@d1 5@h3 xh5", "line won"),
    ],
    ids=["quadrex", "triangle-quadrex", "quitapon"],
)
def test_stepping_through_a_replay(page, tmp_path, game, options, texts, ending):
    moves, names = sites.entries(texts, game, options), [sites.SCRIPT, "../x"]
    moves[1] |= {"comment": sites.SCRIPT, "score": 1.25}
    report_of_one_game(tmp_path, names, game, options, moves=moves)
    page.open(tmp_path / "site/index.html")
    page.follow("a.score")
    assert sorted(page.texts(".player .bot")) == sorted(names)
    page.says("#place", f"{len(moves)} / {len(moves)}")
    assert not ending or f'class="{ending}"' in shown(page)

    page.press("HOME")
    page.says(".clock", "0:10.00", "0:10.00")
    position = load_rules(game, options).start()
    boards = [position.board()]
    assert board_shown(page, game, len(boards[0])) == boards[0]
    for move in moves:
        page.press("ARROW_RIGHT")
        position.play(move["text"])
        boards.append(position.board())
        assert board_shown(page, game, len(boards[0])) == boards[-1]
        clock = "0:08.99" if move["clock_ms"] >= 8990 else "0:08.98"
        assert page.texts(".clock")[move["seat"]] == clock

    page.js("(slider.value = 3, slider.dispatchEvent(new Event('input', {bubbles: true})))")
    page.click("[aria-label='Previous move']")
    until(lambda: page.js("location.hash") == "#2")
    page.driver.refresh()
    assert "1.25" in page.texts("#moves [aria-current]")[0]
    page.says("#moves [aria-current] q", sites.SCRIPT)
    assert board_shown(page, game, len(boards[0])) == boards[2]
    page.click("#moves [href='#1']")
    assert board_shown(page, game, len(boards[0])) == boards[1]


def test_a_replay_on_a_phone_with_a_long_comment_and_a_forfeit(page, tmp_path):
    moves = sites.entries("a1 c1 e1 a3 c3 e3 a5 c5", options={"size": 9})
    moves[4]["comment"] = "a long line of thought " * 80
    late = {"text": "", "seat": 0, "elapsed_ms": 9100, "clock_ms": 8993}
    fields = {"result": "second", "reason": "time", "moves": moves, "last_try": late}
    path = report_of_one_game(tmp_path, sites.ALIKE[:2], "quadrex", {"size": 9}, **fields)
    page.resize(*PHONE)
    page.open(path)
    for part in ("#result", ".board", "#slider", "[data-key=End]"):
        assert page.in_view(part), part
    assert page.js("slider.offsetWidth / document.body.offsetWidth") > 0.85
    page.says(".clock", "0:00.00", "0:08.99")
    final = shown(page)
    page.press("ARROW_LEFT")
    page.says(".to-move .clock", "0:08.99")
    assert shown(page) == final

    page.resize(*DESKTOP)
    for _ in range(3):
        page.press("ARROW_LEFT")
    page.says("#moves [aria-current] b", "c3")
    assert page.js("document.querySelector('#moves [aria-current]').offsetHeight") > 300
    assert page.in_view("#moves [aria-current] b")


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("league"), [*sites.NAMES, "W" * 100]
    sites.add(sites.new_event(folder, names), sites.round_robin(names, 7))
    write_site([folder], folder / "site", 5)
    with reading(folder) as store:
        return folder, list(store.results())


def lists(page, numbers):
    page.says(".games td:first-child", *map(str, numbers))


def test_a_static_list_filters_and_pages(page, league):
    site, games = league[0] / "site", league[1]
    page.open(site / "games.html")
    assert len(page.texts("a.score[href]")) == 5
    page.follow("[rel=last]")
    lists(page, range(40, 0, -1))
    for wanted in ({"result": "lost", "reason": "forfeit"}, {"result": "draw"}):
        page.open(f"{(site / 'games.html').as_uri()}?{urlencode(wanted)}")
        page.click(f"[name=bot] [value={sites.slug(sites.SCRIPT)}]")
        lists(page, sites.passing(games, sites.SCRIPT, **wanted))
    page.open(site / "crosstable.html")
    page.follow(f'[href$="bot={sites.slug(sites.SCRIPT)}&opponent={sites.slug("ann")}"]')
    lists(page, numbers := sites.passing(games, sites.SCRIPT, "ann"))
    page.says(".games .bot", *(name for number in numbers for name in games[number - 1][2:4]))


def test_an_arrow_key_filters_in_place_and_a_loss_needs_a_bot(page, league):
    folder, games = league
    with sites.serving(folder) as (url, _):
        for root in (f"{(folder / 'site').as_uri()}/", url):
            page.open(f"{root}games.html?result=lost")
            lists(page, [])
            assert page.in_view("#no-bot")
            page.js("(window.stayed = true, document.querySelector('[name=bot]').focus())")
            for name in ("../x", sites.SCRIPT):
                page.press("ARROW_DOWN")
                lists(page, sites.passing(games, name, result="lost"))
                assert f"bot={sites.slug(name)}" in page.js("location.search")
            assert page.js("[window.stayed, document.activeElement.name]") == [True, "bot"]
            assert page.each("#no-bot", "it.hidden") == [True]


@pytest.fixture(scope="module")
def every_kind_of_page(tmp_path_factory, league):
    folder, names = tmp_path_factory.mktemp("kinds"), [*sites.ALIKE, "x", "y"]
    sites.play_rounds(folder / "knockout", "knockout", names, 5)
    sites.play_rounds(folder / "swiss", "swiss", names, 7, seed=2)
    test = {"new": names[0], "elo0": 0, "elo1": 20}
    sites.new_event(folder / "test", names[:2], sprt=test)
    sites.add(folder / "test", sites.round_robin(names[:2], 9))
    for kind in ("knockout", "swiss", "test"):
        write_site([folder / kind], folder / kind / "site", 0)
    sites.play_rounds(folder / "final", "knockout", names[:4], 6, seed=3)
    write_site([folder / kind for kind in ("final", "knockout", "swiss")], folder / "season", 0)
    moves = [move | {"score": 0.4} for move in sites.entries("1@a1 2@b1 3@c3", "quitapon")]
    scales = [{"even": 0.5, "win": 1}, None]
    game = report_of_one_game(
        folder / "game", names[:2], "quitapon", {}, moves=moves, score_scales=scales
    )
    site = league[0] / "site"
    return [
        *sorted(site.glob("*.html")),
        *site.glob("bots/w*"),
        game,
        folder / "game/site/rules.html",
        folder / "test/site/index.html",
        folder / "season/index.html",
        folder / f"season/events/{sites.slug('League')}/index.html",
        *(folder / f"knockout/site/{stem}.html" for stem in ("rounds", "crosstable", "history")),
        *(folder / f"swiss/site/{stem}.html" for stem in ("index", "rounds")),
    ]


def test_every_page_fits_a_phone_and_cuts_no_name(page, every_kind_of_page):
    is_cut = """(function cut(box) {
        if (box == document.body) return false;
        const hides = ["hidden", "clip"].includes(getComputedStyle(box).overflowX);
        return hides && box.scrollWidth > box.clientWidth || cut(box.parentElement);
    })(it) && it.innerText"""
    page.resize(*PHONE)
    for path in every_kind_of_page:
        page.open(path)
        assert page.js("document.documentElement.scrollWidth") <= PHONE[0], path
        assert not any(page.each("main a[href*='bots/']", is_cut)), path
        assert not any(page.each(":is(#leads, #gaps) .scroll", "it.scrollWidth > it.clientWidth"))


@in_chromium
def test_axe_finds_no_fault(page, every_kind_of_page):
    found = []
    for number, path in enumerate(every_kind_of_page):
        page.resize(*(PHONE if number % 2 else DESKTOP))
        page.open(path)
        found += [f"{path}: {fault}" for fault in page.violations()]
    assert not found, "\n".join(found)


def test_the_historys_lines_differ_by_more_than_colour(page, league):
    page.open(league[0] / "site/history.html")
    dashes = page.each(".plot polyline", "getComputedStyle(it).strokeDasharray")
    assert len(set(dashes)) == 5
    assert page.each(".key line", "getComputedStyle(it).strokeDasharray") == dashes[::-1]
    assert page.texts(".key b") == sorted(page.each(".labels text", "it.textContent")) == [*"ABCDE"]


def test_a_report_works_from_a_sub_path_of_a_plain_server(page, tmp_path):
    sites.add(sites.new_event(tmp_path, sites.NAMES), sites.round_robin(sites.NAMES, 1))
    write_site([tmp_path], tmp_path / "www/my league", 12)
    statuses = set()

    class Files(SimpleHTTPRequestHandler):
        def log_request(self, code):
            statuses.add(code)

    files = partial(Files, directory=tmp_path / "www")
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.open(f"http://127.0.0.1:{server.server_port}/my%20league/")
            page.follow("[href='crosstable.html']")
            page.follow(".cross td a")
            page.says("#found", "2 games, page 1 of 1")
            page.follow("a.score")
            page.press("ARROW_LEFT")
            page.says("#place", "1 / 2")
        finally:
            server.shutdown()
    assert statuses <= {200, 304}


def test_a_live_list_follows_the_game_unless_it_is_being_read(page, tmp_path):
    job, _ = pair_of(1, "a", "b", 1)
    cells = [f"{column}{row}" for column in "acegikmoq" for row in range(1, 19, 2)]
    moves = sites.entries(" ".join(cells))
    game = sites.record(job)[0].header
    sites.new_event(tmp_path, "ab", options={})

    def reach(count):
        LiveFile(tmp_path).write([game | {"moves": moves[:count]}])
        os.utime(tmp_path / "live.json", (2**32, 2**32))  # however slow the test, it stays fresh

    reach(60)
    with sites.serving(tmp_path) as (url, _):
        page.open(f"{url}games/{job.id}.html")
        for count, reader in ((64, None), (68, 40), (72, 9999)):
            if reader:
                page.js(f"moves.scrollTop = {reader}")
            reach(count)
            page.says("#place", f"{count} / {count}")
            assert page.in_view("#moves [aria-current]") == (reader != 40)
            assert (page.js("moves.scrollTop") == 40) == (reader == 40)


@contextmanager
def prompted_run(folder):
    """Two games at 3x3, whose moves wait for `prompt`."""
    command = [sys.executable, "-S", str(ROOT / "tests/bots/prompted.py")]
    bots = [{"name": name, "command": command} for name in (sites.SCRIPT, "b")]
    keys = {"options": {"size": 3}, "opening_moves": 0, "concurrency": 1, "transport": "json"}
    event, out = write_event(folder, bots, time="600/move", **keys), folder / "out"
    with running("run", event, "--out", out) as run:
        until((out / "live.json").exists)
        with sites.serving(out) as (url, server):
            yield run, url, server


def prompt(folder, *moves):
    for move in moves:
        (folder / move).touch()


def test_a_live_game_moves_on_and_becomes_the_finished_game(page, tmp_path):
    with prompted_run(tmp_path) as (run, url, server):
        page.open(url)
        page.says("#status .live", "Live")
        prompt(tmp_path, "1.a1")
        page.says("#playing small", "1 move")
        assert sites.SCRIPT in page.texts("#playing a")[0]
        if page.name == "chromium":
            assert page.violations() == []
        page.follow("#playing a")
        prompt(tmp_path, "2.b1", "3.b2")
        page.says("#place", "3 / 3")
        assert board_shown(page, "quadrex", 3) == ["xo.", "xx.", "..."]
        page.press("ARROW_LEFT")
        prompt(tmp_path, "4.a3")
        page.says("#place", "2 / 4")
        assert board_shown(page, "quadrex", 3) == ["xo.", "...", "..."]
        page.press("END")
        prompt(tmp_path, "5.c2")
        first = page.texts(".player .bot")[0]
        page.says("#result span b", f"{first} won.")
        page.says("#place", "5 / 5")
        assert 'class="path"' in shown(page)
        assert run.wait() == 0
        page.open(url)
        page.says("#status", "Finished after 2 games")
        server.kill()
        page.find("html.offline")


def test_a_suspended_server_and_a_stopped_run_are_not_shown_as_live(page, tmp_path):
    with prompted_run(tmp_path) as (run, url, server):
        page.open(url)
        page.follow("#playing a")
        assert page.in_view("h1 .live")
        server.send_signal(signal.SIGSTOP)
        page.find("html.offline")
        assert not any(page.each(".live", "it.checkVisibility()"))
        assert "Not updating" in page.each("#status", "getComputedStyle(it, ':before').content")[0]
        server.send_signal(signal.SIGCONT)
        page.find("html:not(.offline)")
        page.driver.refresh()  # or it would rest for as long as a slow server deserves
        run.terminate()
        page.says(".outcome b", "Not finished.")
        page.driver.refresh()
        page.says(".outcome b", "Not finished.")
        assert page.texts(".live") == []


@in_chromium
def test_a_run_of_a_plug_in_game_shows_up_as_it_plays(page, tmp_path, monkeypatch):
    manual = (ROOT / "docs/reference/game-files.md").read_text("utf-8")
    (tmp_path / "nim.py").write_text(re.search(r"```python .*?\n(.*?)```", manual, re.S)[1])
    (package := tmp_path / "nim-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: nim\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[quarena.games]\nnim = nim:Nim\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    bots, out = [sample(sites.SCRIPT, env={"KEY": "SECRET"}), sample("../x")], tmp_path / "out"

    def run(pairs):
        event = write_event(tmp_path, bots, game="nim", pairs=pairs, concurrency=1)
        arena("run", event, "--out", out)

    run(1)
    with sites.serving(out) as (url, _):
        page.open(url)
        page.says("#status", "Finished after 2 games")
        run(3)
        page.says("#status", "Finished after 6 games")
        assert len(page.texts("#latest tbody tr")) == 6
        page.follow(f"#ratings [href*={sites.slug(sites.SCRIPT)}]")
        page.says("h1", sites.SCRIPT)
        for secret in ("KEY", "sample:", str(tmp_path), sys.executable):
            assert secret not in page.driver.page_source
        page.open(f"{url}rules.html")
        assert len(sites.cells(shown(page), "stone0")) == 21
        page.open(f"{url}games/{logged(out)[0]['id']}.html#1")
        assert page.texts("#place")[0].startswith("1 /")
        taken = int(logged(out)[0]["moves"][0]["text"][1])
        assert len(sites.cells(shown(page), "stone0")) == 21 - taken
        assert len(sites.cells(shown(page), "changed")) == taken

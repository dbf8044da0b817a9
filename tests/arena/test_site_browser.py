"""The site in headless Chromium."""

import os
import re
import shutil
import sys
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest

from arena.model.job import pair_of
from arena.storage.store import reading
from arena.web.report import write_site
from referee.games import load_rules
from tests import sites
from tests.helpers import ROOT, arena, logged, running, sample, until, write_event

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    return expect


@pytest.fixture
def page(browser):
    """Any script's error, breach of the content policy, alert or foreign request fails the test."""
    trouble = []
    with closing(browser.new_page()) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: "Security Policy" in said.text and trouble.append(said))
        own = ("file:", "http://127.0.0.1:")
        page.on("request", lambda sent: sent.url.startswith(own) or trouble.append(sent.url))
        yield page
    assert trouble == []


def shown(page):
    """The SVG of the shapes that the browser displays."""
    return page.locator(".board [data-span]").evaluate_all(
        "all => all.filter(g => getComputedStyle(g).display != 'none').map(g => g.innerHTML).join()"
    )


def board_shown(page, game, size):
    svg = re.sub(r'<g class="(reserve|ghost).*?</g>', "", shown(page))
    if game == "quitapon":
        tiles = re.findall(r'class="number on(\d)" x="(\d+)" y="(\d+)">(\d)', svg)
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
def test_stepping_through_a_replay(page, expect, tmp_path, game, options, texts, ending):
    job, _ = pair_of(1, sites.SCRIPT, "../x", 1)
    moves = sites.entries(texts, game, options)
    moves[1] |= {"comment": sites.SCRIPT, "score": 1.25}
    sites.new_event(tmp_path, job.names, game=game, options=options)
    sites.add(tmp_path, [sites.record(job, moves=moves)])
    write_site(tmp_path, tmp_path / "site", 1)
    page.goto((tmp_path / "site/index.html").as_uri())
    page.click("a.score")
    page.wait_for_url("**/games/*.html")  # until then, no script listens to the keys
    expect(page.locator(".player .bot")).to_have_text(list(job.names))
    expect(page.locator("#place")).to_have_text(f"{len(moves)} / {len(moves)}")
    assert not ending or f'class="{ending}"' in shown(page)

    page.keyboard.press("Home")
    expect(page.locator(".clock")).to_have_text(["0:10.00"] * 2)
    position = load_rules(game, options).start()
    boards = [position.board()]
    assert board_shown(page, game, len(boards[0])) == boards[0]
    for move in moves:
        page.keyboard.press("ArrowRight")
        position.play(move["text"])
        boards.append(position.board())
        assert board_shown(page, game, len(boards[0])) == boards[-1]
        expect(page.locator(".clock").nth(move["seat"])).to_have_text(
            "0:08.99" if move["clock_ms"] >= 8990 else "0:08.98"
        )

    page.locator("#slider").fill("3")
    page.get_by_label("Previous move").click()
    expect(page).to_have_url(re.compile("#2$"))
    page.reload()
    expect(page.locator("#moves [aria-current]")).to_contain_text("1.25")
    expect(page.locator("#moves [aria-current] q")).to_have_text(sites.SCRIPT)
    assert board_shown(page, game, len(boards[0])) == boards[2]
    page.locator("#moves a").nth(1).click()
    assert board_shown(page, game, len(boards[0])) == boards[1]


def test_a_static_list_filters_and_pages_and_every_page_fits_a_phone(page, expect, tmp_path):
    names = [*sites.NAMES, "W" * 100]
    sites.add(sites.new_event(tmp_path, names), sites.round_robin(names, 7))
    write_site(tmp_path, out := tmp_path / "site", 5)
    with reading(tmp_path) as store:
        games = list(store.results())
    page.set_viewport_size({"width": 360, "height": 700})
    for path in (*out.glob("*.html"), *out.glob("bots/w*"), *out.glob("games/*")):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path

    def lists(numbers):
        expect(page.locator(".games td:first-child")).to_have_text([*map(str, numbers)])

    page.goto((out / "games.html").as_uri())
    expect(page.locator("a.score[href]")).to_have_count(5)
    page.click("[rel=last]")
    lists(range(40, 0, -1))
    for wanted in ({"result": "lost", "reason": "forfeit"}, {"result": "draw"}):
        page.goto(f"{(out / 'games.html').as_uri()}?{urlencode(wanted)}")
        page.select_option("[name=bot]", label=sites.SCRIPT)
        lists(sites.passing(games, sites.SCRIPT, **wanted))
    page.goto((out / "crosstable.html").as_uri())
    page.click(f'[href$="bot={sites.slug(sites.SCRIPT)}&opponent={sites.slug("ann")}"]')
    lists(numbers := sites.passing(games, sites.SCRIPT, "ann"))
    expect(page.locator(".games .bot")).to_have_text(
        [name for number in numbers for name in games[number - 1][2:4]]
    )


def test_a_report_works_from_a_sub_path_of_a_plain_server(page, expect, tmp_path):
    sites.add(sites.new_event(tmp_path, sites.NAMES), sites.round_robin(sites.NAMES, 1))
    write_site(tmp_path, tmp_path / "www/my league", 12)
    statuses = set()
    page.on("response", lambda response: statuses.add(response.status))
    files = partial(SimpleHTTPRequestHandler, directory=tmp_path / "www")
    with ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/my%20league/")
            page.get_by_role("link", name="Crosstable").click()
            page.locator(".cross td a").first.click()
            expect(page.locator("#found")).to_have_text("2 games, page 1 of 1")
            page.locator("a.score").first.click()
            page.wait_for_url("**/games/*.html")
            page.keyboard.press("ArrowLeft")
            expect(page.locator("#place")).to_have_text("1 / 2")
        finally:
            server.shutdown()
    assert statuses <= {200, 304}


def test_a_live_game_moves_on_and_becomes_the_finished_game(page, expect, tmp_path):
    command = [sys.executable, "-S", str(ROOT / "tests/bots/prompted.py")]
    bots = [{"name": name, "command": command} for name in (sites.SCRIPT, "b")]
    keys = {"options": {"size": 3}, "opening_moves": 0, "concurrency": 1, "transport": "json"}
    event, out = write_event(tmp_path, bots, time="600/move", **keys), tmp_path / "out"

    def prompt(*moves):
        for move in moves:
            (tmp_path / move).touch()

    with running("run", event, "--out", out) as run:
        until((out / "live.json").exists)
        with sites.serving(out) as (url, server):
            page.goto(url)
            expect(page.locator("#status")).to_contain_text("Live")
            prompt("1.a1")
            expect(page.locator("#playing a")).to_contain_text("1 move")
            page.locator("#playing a", has_text=sites.SCRIPT).click()
            page.wait_for_url("**/games/*.html")
            prompt("2.b1", "3.b2")
            expect(page.locator("#place")).to_have_text("3 / 3")
            assert board_shown(page, "quadrex", 3) == ["xo.", "xx.", "..."]
            page.keyboard.press("ArrowLeft")
            prompt("4.a3")
            expect(page.locator("#place")).to_have_text("2 / 4")
            assert board_shown(page, "quadrex", 3) == ["xo.", "...", "..."]
            page.keyboard.press("End")
            prompt("5.c2")
            expect(page.locator("#result")).to_contain_text("first joined west and east")
            expect(page.locator("#place")).to_have_text("5 / 5")
            assert 'class="path"' in shown(page)
            assert run.wait() == 0
            page.goto(url)
            expect(page.locator("#status")).to_have_text("2 games")
            server.kill()
            expect(page.locator("html")).to_have_class("offline")


def test_a_run_of_a_plug_in_game_shows_up_as_it_plays(page, expect, tmp_path, monkeypatch):
    manual = (ROOT / "docs/adding-a-game.md").read_text("utf-8")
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
        page.goto(url)
        expect(page.locator("#status")).to_have_text("2 games")
        run(3)
        expect(page.locator("#status")).to_have_text("6 games")
        expect(page.locator("#latest tbody tr")).to_have_count(6)
        page.locator("#ratings .bot", has_text=sites.SCRIPT).click()
        expect(page.locator("h1")).to_have_text(sites.SCRIPT)
        for secret in ("KEY", "sample:", str(tmp_path), sys.executable):
            assert secret not in page.content()
        page.goto(f"{url}games/{logged(out)[0]['id']}.html#1")
        expect(page.locator("#place")).to_have_text(re.compile("^1 /"))
        taken = int(logged(out)[0]["moves"][0]["text"][1])
        assert shown(page).count(">x</text>") == 21 - taken
        assert len(sites.cells(shown(page), "changed")) == taken

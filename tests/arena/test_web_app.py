"""What every site shares: the page cache, the background threads, and the refresh in a browser."""

import threading
from itertools import count

import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request

from arena import log
from arena.web.background import repeat
from arena.web.follower import Follower
from arena.web.page_cache import PageCache
from arena.web.pages import Pages
from arena.web.server import Site
from tests.helpers import needs_bubblewrap, until
from tests.hosting import Hosted, bot_zip
from tests.sites import add, new_event, round_robin, unhurried


def get(site, path, query=""):
    scope = {"type": "http", "path_params": {"path": path}, "headers": []}
    return site.respond(Request(scope | {"query_string": query.encode()})).body.decode()


def test_a_leagues_crosstable_is_rendered_only_when_it_has_changed(tmp_path, monkeypatch):
    rendered, page = [], Pages.page
    monkeypatch.setattr(Pages, "page", lambda *given: rendered.append(1) or page(*given))
    extras = {"links": [("Your page", "/me")], "notice": "Entries are open."}
    site = unhurried(Site(new_event(tmp_path, "ab"), lambda: dict(extras)))
    for number in range(5):
        site.catch_up()
        assert "Entries are open." in get(site, "crosstable.html", f"unused={number}")
    assert len(rendered) == 1
    extras["notice"] = "Entries have closed."
    assert "Entries have closed." in get(site, "crosstable.html")
    add(tmp_path, round_robin("ab", 1))
    site.catch_up()
    assert "<small>/2</small>" in get(site, "crosstable.html")
    assert len(rendered) == 3


def test_a_page_that_keeps_changing_is_shared_by_its_readers():
    now, versions = [0.0], count()
    cache, begun, may_end = PageCache(lambda: now[0]), threading.Event(), threading.Event()

    def read(render):
        return cache.get("page", lambda: next(versions), render)

    def slowly():
        begun.set()
        may_end.wait()
        return "second"

    assert read(lambda: "first") == read(lambda: "too soon") == "first"
    now[0] = 1
    renderer = log.thread(read, slowly)
    begun.wait()
    assert read(lambda: "meanwhile") == "first"
    may_end.set()
    renderer.join()
    assert read(lambda: "too soon") == "second"


def test_a_failed_update_is_logged_once_and_shown_and_the_pages_recover(tmp_path, monkeypatch):
    site, said, other_steps = unhurried(Site(new_event(tmp_path, "ab"))), [], []
    assert "at 0 of" in get(site, "index.html")
    add(tmp_path, round_robin("ab", 1))
    monkeypatch.setattr(Follower, "_sum_up", lambda *_: 1 / 0)

    def between_rounds(seconds):
        if len(other_steps) == 4:
            raise KeyboardInterrupt
        with pytest.raises(HTTPException, match="503"):
            get(site, "index.html")
        if len(other_steps) == 3:
            monkeypatch.undo()

    steps = [site.catch_up, lambda: other_steps.append(1)]
    with log.shown_by(said.append), pytest.raises(KeyboardInterrupt):
        repeat(lambda: steps, sleep=between_rounds)
    assert ["ZeroDivisionError" in each for each in said] == [True]
    assert "at 2 of" in get(site, "index.html")


@pytest.mark.slow
@needs_bubblewrap
def test_a_refresh_keeps_the_organisers_focus_and_typing(page, tmp_path):
    league = Hosted(tmp_path, "Bees", "Crows", "Deer")
    with league.served():
        page.open(f"{league.url}join#{league.tokens['organiser']}")
        page.says("#entrants .name", "Bees", "Crows", "Deer")
        page.find("#invite textarea").send_keys("Foxes")
        (limit := page.find("[name=submissions_a_day]")).clear()
        limit.send_keys("100")
        key = page.js("invite.querySelector('form').action")
        page.js("document.querySelectorAll('#entrants button')[1].focus()")
        focus = "(it => [it.innerText, it.form.elements.name.value])(document.activeElement)"

        other = league.browser("organiser")
        other.post("/organiser/terms", {"submissions_a_day": 3, "practice_a_day": 4})
        other.post("/organiser/invite", {"names": "Ants"})
        page.says("#entrants .name", "Ants", "Bees", "Crows", "Deer")
        assert page.js(focus) == ["New link", "Crows"]
        assert page.each("textarea, [type=number]", "it.value") == ["", "Foxes", "100", "4"]
        assert page.js("invite.querySelector('form').action") == key

        rename = {
            "action": "rename",
            "subject": "Crows",
            "new_name": "Adders",
            "why": "They asked.",
        }
        assert other.post("/organiser/amend", rename).status == 303
        page.says("#entrants .name", "Adders", "Ants", "Bees", "Deer")
        assert page.js(focus) == ["New link", "Adders"]


@pytest.mark.slow
@needs_bubblewrap
def test_a_refresh_keeps_the_chosen_practice_opponent(page, tmp_path):
    league = Hosted(tmp_path, "Ants", "Bees")
    with league.served():
        ants, bees = league.client("Ants"), league.client("Bees")
        bees.verdict(bees.hand_in(bot_zip()))
        page.open(f"{league.url}join#{league.tokens['Bees']}")
        page.click("[name=opponent] [value=random]")
        ants.verdict(ants.hand_in(bot_zip()))
        bees.verdict(bees.hand_in(bot_zip(says="new")))
        until(lambda: {"Ants v1", "Bees v2"} <= set(page.each("option", "it.value")), 60)
        assert page.each("#practice select", "it.value") == ["2", "random"]

"""Playing a bot in headless Chromium and Firefox, by mouse, touch and keyboard."""

import json
import random

import pytest

from tests import sites
from tests.browsers import PHONE, in_chromium
from tests.helpers import until
from tests.playing import PROMPTED, pick, playing, turns_are

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


def marked(page, symbol):
    return sites.cells(page.js("board.innerHTML"), symbol)


def offered(page):
    centres = page.each("#hints .legal", "[it.cx.baseVal.value, it.cy.baseVal.value]")
    return sorted(f"{chr(97 + x // 20)}{y // 20 + 1}" for x, y in centres)


def test_quadrex_by_mouse_with_a_fill_an_undo_a_reload_and_a_replay(page, tmp_path):
    with playing(page, tmp_path, *PROMPTED, "--option", "size=3", replies="2.b1 4.a3") as (url, _):
        assert len(offered(page)) == 9
        pick(page, "a1")
        turns_are(page, "a1", "b1")
        pick(page, "b1", "b2")  # the first is taken
        turns_are(page, "a1", "b1", "b2+", "a3")
        assert (marked(page, "fill"), marked(page, "last")) == (["a2"], ["a3"])
        assert offered(page) == ["b3", "c1", "c2", "c3"]
        page.click("#undo")
        turns_are(page, "a1", "b1")
        page.driver.refresh()
        turns_are(page, "a1", "b1")
        page.find("#move").send_keys("a1")
        page.press("ENTER")
        page.says("#refusal", "Not played: a1 is occupied.")
        pick(page, "b2")
        turns_are(page, "a1", "b1", "b2+", "a3")
        pick(page, "c2")
        page.says("#result", "1\N{EN DASH}0 You won. Played out: first joined west and east.")
        page.says("#place", "5 / 5")
        until(lambda: page.each("#moves [aria-current]", "1"))
        page.press("ARROW_LEFT")
        page.says("#place", "4 / 5")
        page.follow("#undo")
        turns_are(page, "a1", "b1", "b2+", "a3")
        page.open(url)
        page.says("#own-games small", "Your move · 4 moves")


def test_triangle_quadrex_by_keyboard_with_a_swap_and_a_resignation(page, tmp_path):
    game = ("--game", "triangle-quadrex", "--option", "size=7", "--seat", "second")
    with playing(page, tmp_path, *PROMPTED, *game, replies="1.a1es 3.g7nw 5.g1sw"):
        turns_are(page, "a1es")
        page.find('[data-pick="swap"]').send_keys(" ")
        turns_are(page, "a1es", "swap", "g7nw")
        assert page.js("document.activeElement.id") == "board"
        for key in ("ARROW_LEFT", "ENTER", "ESCAPE", "ARROW_RIGHT", "ENTER"):
            page.press(key)
        assert offered(page) == ["c4", "d3", "d5", "e4"]
        for key in ("ARROW_DOWN", "SPACE", "ARROW_LEFT"):
            page.press(key)
        assert page.js("spoken.textContent") == "c5, empty, can be chosen"
        assert page.each(".preview", "it.getAttribute('href')").count("#stone1") == 2
        page.press("ENTER")
        turns_are(page, "a1es", "swap", "g7nw", "d4sw", "g1sw")
        page.js("window.confirm = () => false")
        page.click("#resign")
        assert page.js("(window.confirm = () => true, play.dataset.version)") == "6"
        page.click("#resign")
        page.says("#result", "1\N{EN DASH}0 Your bot won. You resigned.")


@in_chromium
def test_quitapon_by_touch_on_a_phone_with_a_removal_by_each_side(page, tmp_path):
    page.resize(*PHONE)
    replies = "3.1@a8 4.1@b8 7.xc3 8.1@c8 9.1@d8"
    with playing(page, tmp_path, *PROMPTED, "--game", "quitapon", replies=replies):
        where = page.js("board.getBoundingClientRect().top")
        assert page.in_view("#board")
        assert page.in_view("#picks")
        for each in ('#board [data-pick="3"]', '[data-pick="a1"]', '[data-pick="b3"]'):
            page.touch(each)
        page.says("#news", "Tap b3 again, or Play, to play 3@b3.")
        page.touch('[data-pick="b3"]')
        turns_are(page, "3@b3")
        page.touch('[data-pick="c3"]')  # either may come first
        page.touch('#picks [data-pick="4"]')
        turns_are(page, "3@b3 4@c3", "1@a8 1@b8")
        pick(page, "5", "d3")  # the tile in the reserve
        turns_are(page, "3@b3 4@c3", "1@a8 1@b8", "5@d3")
        page.driver.switch_to.active_element.send_keys("6")
        pick(page, "e3")
        turns_are(page, "3@b3 4@c3", "1@a8 1@b8", "5@d3 6@e3", "xc3 1@c8 1@d8")
        assert marked(page, "removed") == ["c3"]
        assert page.texts("#news")[0].endswith("Remove one of its tiles, or you lose.")
        assert offered(page) == ["a8", "b8", "c8", "d8"]
        assert page.violations() == []
        pick(page, "b8")
        until(lambda: marked(page, "removed") == ["b8"])
        assert page.js("board.getBoundingClientRect().top + scrollY") == where
        assert page.js("document.body.scrollWidth") <= PHONE[0]


@in_chromium
def test_the_pages_are_accessible_and_say_when_the_site_has_gone(page, tmp_path):
    with playing(page, tmp_path, "sample:random", "--game", "chess") as (url, server):
        rng = random.Random(1)
        for count in (2, 4):
            pick(page, *rng.choice(json.loads(page.js("play.dataset.choices"))["ways"])[1])
            until(lambda count=count: len(page.texts("#moves li")) == count)
        assert page.violations() == []
        page.js("window.confirm = () => true")
        page.click("#resign")
        page.find("#result")
        for address in (page.driver.current_url, f"{url}rules.html", f"{url}nothing", url):
            page.open(address)
            assert page.violations() == []
        page.follow("#begin")
        server.kill()
        server.wait()
        pick(page, "e2", "e4")
        page.says("#refusal", "The site did not answer. Try again.")
        page.find(".offline")

"""Playing with a finger that misses the centre and taps twice, on screens of 320 to 390 pixels."""

import re
import signal

import pytest

from arena.exercises import Attempt, exercises_of
from tests.browsers import in_chromium
from tests.helpers import until
from tests.playing import PROMPTED, pick, playing, turns_are

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300), in_chromium]
SMALL, LARGE = (320, 568), (390, 664)
QUITAPON = (*PROMPTED, "--game", "quitapon")
TRIANGLE = (*PROMPTED, "--game", "triangle-quadrex")


def at(name):
    return f'#board [data-pick="{name}"]'


def chosen(page):
    return page.each("#places .chosen", "it.dataset.pick")


def news(page):
    return page.texts("#news")[0]


def type_moves(page, *moves):
    for move in moves:
        before = page.js("play.dataset.version")
        until(lambda: "Your move" in news(page))
        page.js("(move.value = arguments[0], typed.requestSubmit())", move)
        until(lambda before=before: page.js("play.dataset.version") != before)
    until(lambda: "Your move" in news(page))


@pytest.mark.parametrize("screen", [SMALL, (360, 640), LARGE])
def test_a_tap_beside_a_reserve_tile_plays_nothing_unasked(page, tmp_path, screen):
    page.resize(*screen)
    with playing(page, tmp_path, *QUITAPON):
        for off in (13, -13):
            page.touch(at("d4"))
            page.touch(at("3"), off=(off, 0), times=2)
            until(lambda: re.match(r"Tap ([234]) again.* to play \1@d4", news(page)))
            assert page.texts("#moves li") == []
            assert page.each("#hints text", "it.textContent") == [news(page)[4]]
            page.press("ESCAPE")
        page.touch(at("3"))
        page.touch(at("d4"), off=(3, 3))  # the cell may be large enough, but the tile was not
        until(lambda: "to play 3@d4" in news(page))
        assert page.in_view("#typed button")
        page.touch("#typed button", times=2)
        turns_are(page, "3@d4")
        assert page.texts("#refusal") == [""]


def test_a_removal_names_its_line_and_a_double_tap_on_it_chooses_nothing(page, tmp_path):
    page.resize(390, 844)
    with playing(page, tmp_path, *QUITAPON, replies="3.1@a8 4.1@b8 7.1@c8 8.1@d8"):
        type_moves(page, "3@b3", "4@c3", "8@h1", "2@a1")
        page.touch(at("b8"), off=(8, -8), times=2)
        until(lambda: page.texts("#moves li")[-1] == "xb8")
        assert chosen(page) == []
        page.touch('#picks [data-pick="5"]', times=2)
        assert (chosen(page), page.texts("#moves li")[-1]) == (["5"], "xb8")
        page.touch("#undo", times=2)
        turns_are(page, "3@b3 4@c3", "1@a8 1@b8", "8@h1 2@a1", "1@c8 1@d8")
        assert "Red has a line from a8 to d8. Remove one of its tiles" in news(page)
        page.touch(at("b3"))
        page.says("#refusal", "Not played: b3 holds no tile of Red's.")
        colour = page.js("getComputedStyle(document.querySelector('#board g.piece1')).fill")
        red, green, blue = map(int, re.findall(r"\d+", colour))
        assert red > 180 > 60 > max(green, blue)


@pytest.mark.parametrize("screen", [SMALL, LARGE])
def test_the_board_stays_still_from_a_swap_to_a_confirmation(page, tmp_path, screen):
    page.resize(*screen)
    with playing(page, tmp_path, *TRIANGLE, "--seat", "second", replies="1.b1es 3.m13es"):
        turns_are(page, "b1es")
        where = page.js("board.getBoundingClientRect().top")
        type_moves(page, "swap")
        assert "You swapped, so the tile on b1, c1, c2 is now yours, on a2, a3, b3." in news(page)
        for cell in ("a2", "h8", "i8", "i9"):
            assert page.js("board.getBoundingClientRect().top") == where
            assert page.js("news.scrollHeight <= news.clientHeight")
            page.touch(at(cell), off=(3, -3), times=2)
        assert "to play h8es" in news(page)
        assert page.js("board.getBoundingClientRect().top") == where
        assert page.in_view("#board")
        page.touch(at("i9"), off=(-3, 3))
        page.says("#moves li", "b1es", "swap", "m13es", "h8es")
        assert page.js("document.documentElement.scrollWidth") <= screen[0]


def test_a_refused_tap_is_explained_as_the_typed_move_is(page, tmp_path):
    page.resize(*SMALL)
    with playing(page, tmp_path, *PROMPTED, "--option", "size=5", replies="2.swap"):
        page.touch(at("d1"))
        until(lambda: "swapped, so your stone on d1 is now theirs, on a4." in news(page))
        page.touch(at("a4"))
        page.says("#refusal", "Not played: a4 is occupied.")
        assert page.in_view("#refusal")
        page.touch(at("c3"))
        until(lambda: "is thinking" in news(page))
        page.touch(at("b2"))
        page.says("#refusal", "It is not your turn.")


def test_a_tile_that_would_make_a_deadlock_is_explained_and_can_be_mended(page, tmp_path):
    with playing(page, tmp_path, *TRIANGLE, "--option", "size=7", replies="2.g7nw"):
        type_moves(page, "b2en")
        pick(page, "c3", "b3")  # b3 could also start another tile
        until(lambda: "would complete a deadlock in the square b2-c3" in page.texts("#refusal")[0])
        assert chosen(page) == ["c3"]
        pick(page, "d3", "d4")
        page.says("#moves li", "b2en", "g7nw", "c3es+-")


def test_a_move_that_hangs_is_shown_and_then_given_up(page, tmp_path):
    page.resize(*SMALL)
    with playing(page, tmp_path, *PROMPTED, "--option", "size=5", replies="2.a1") as (_, server):
        page.js("(real => AbortSignal.timeout = ms => real(ms / 5))(AbortSignal.timeout)")
        server.send_signal(signal.SIGSTOP)
        try:
            page.touch(at("c3"))
            assert news(page) == "Sending c3…"
            page.says("#refusal", "The site did not answer. Try again.")
            assert chosen(page) == []
        finally:
            server.send_signal(signal.SIGCONT)
        page.js("(move.value = 'c3', play.dataset.version == 1 && typed.requestSubmit())")
        turns_are(page, "c3", "a1")


def test_the_rules_are_in_words_and_lead_back_to_the_game(page, tmp_path):
    page.resize(*SMALL)
    with playing(page, tmp_path, *QUITAPON):
        game = page.driver.current_url
        page.follow('nav [href^="rules.html"]')
        assert not re.search("max_moves|after_line|placements", page.texts("main")[0])
        assert page.in_view("#back")
        assert page.js("document.documentElement.scrollWidth") <= SMALL[0]
        page.follow("#back")
        assert page.driver.current_url == game


def test_a_double_tap_starts_one_game_and_a_hint_can_be_taken_and_reviewed(page, tmp_path):
    page.resize(*SMALL)
    with playing(page, tmp_path, "--option", "size=4") as (url, _):
        page.open(url)
        page.js("(begin.form.requestSubmit(), begin.form.requestSubmit())")
        page.find("#play")
        assert page.in_view("#hint")
        page.touch("#hint", times=2)
        hint = until(lambda: page.js("play.dataset.hint"))
        assert (chosen(page), f"would play {hint}." in news(page)) == ([hint], True)
        assert page.violations() == []
        page.touch("#typed button")
        until(lambda: page.texts("#moves li")[1:])
        assert page.texts("#moves li")[0] == hint
        page.js("window.confirm = () => true")
        page.touch("#resign")
        page.follow("#review")
        until(lambda: re.search("turned", page.texts("#turning")[0]))
        assert page.violations() == []
        page.open(url)
        assert len(page.texts("#own-games li")) == 2


def test_a_hint_is_no_part_of_a_move_that_the_person_makes(page, tmp_path):
    with playing(page, tmp_path, *QUITAPON):
        page.click("#hint")
        until(lambda: "hint" in news(page).lower())
        page.click(at("1"))
        hint = until(lambda: page.js("play.dataset.hint"))
        assert (chosen(page), page.js("move.value")) == (["1"], hint)
        page.driver.refresh()
        cell = "a1" if hint.endswith("h8") else "h8"
        until(lambda: page.js("performance.now() > 700"))
        page.click(at(cell))
        assert (chosen(page), page.js("move.value")) == ([cell], hint)
        page.click(at("2"))
        turns_are(page, f"2@{cell}")
        assert page.js("move.value") == ""


def test_an_exercise_is_reached_from_the_rules_refuted_and_solved(page, tmp_path):
    exercise = next(each for each in exercises_of("quadrex") if each.theme == "ladder")
    wrong = next(m for m in exercise.position().legal_moves() if m not in exercise.steps[""].right)
    refutation = exercise.steps[""].refutation(wrong)
    page.resize(*SMALL)
    with playing(page, tmp_path, "sample:random"):
        page.follow('nav [href^="rules.html"]')
        page.follow("#to-exercises")
        assert page.violations() == []
        page.follow(f'[href="exercise-{exercise.name}"]')
        assert page.in_view("#board")
        assert page.violations() == []
        page.touch(at(wrong), off=(9, 9))
        page.says("#place", f"{len(refutation) + 1} / {len(refutation) + 1}")
        assert ", ".join(refutation) in page.texts("#result")[0]
        assert page.violations() == []
        page.follow("#again")
        *first, last = Attempt(exercise).solution().answers
        for move in first:
            page.touch(at(move), off=(-9, 9), times=2)
            until(lambda move=move: news(page).startswith(f"{move} is right. The opponent played"))
            assert page.texts("#refusal") == [""]
        page.touch(at(last))
        until(lambda: "Solved." in "".join(page.texts("#result")))
        page.follow("#next")
        page.find("#play")

"""A league from end to end in a real browser, on a desktop's width and on a phone's."""

import os
import zipfile

import pytest

from tests.browsers import DESKTOP, PHONE
from tests.helpers import arena, needs_bubblewrap, until
from tests.hosting import Hosted, bot_files, zip_of
from tests.sites import SCRIPT

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400), needs_bubblewrap]
NAME = "<b>Ann & Bo"


def sign_in(page, link, heading):
    page.open(link)
    page.says("h1", heading)
    assert "#" not in page.driver.current_url


def hand_in(page, path, files):
    path.write_bytes(zip_of(files))
    page.find("#hand-in [name=file]").send_keys(str(path))
    page.follow("#hand-in button")


def shows(page, selector, words):
    until(lambda: any(words in text for text in page.texts(selector)), 100)


@pytest.mark.parametrize(
    ("window", "size"),
    [("chromium", PHONE), ("firefox", DESKTOP)],
    indirect=["window"],
    ids=["chromium-phone", "firefox-desktop"],
)
def test_from_an_invitation_to_a_game_against_the_entrant(page, size, tmp_path):
    def looks_right():
        assert page.js("document.body.scrollWidth") <= size[0]
        assert page.name != "chromium" or page.violations() == []

    league = Hosted(tmp_path, name="Spring league")
    page.resize(*size)
    with league.served():
        organiser = f"{league.url}join#{league.tokens['organiser']}"
        sign_in(page, organiser, "Organiser")
        page.find("#invite textarea").send_keys(NAME)
        page.follow("#invite button")
        (link,) = page.texts("#links code")
        page.follow("[href='/organiser']")
        page.follow("[action='/leave'] button")

        sign_in(page, link, NAME)
        with zipfile.ZipFile(page.download("[href='/kit.zip']", tmp_path)) as starter:
            files = {name: starter.read(name) for name in starter.namelist()}
        (bot,) = (name for name in files if name == "python-bot/bot.py")
        hand_in(page, tmp_path / "1.zip", files | {bot: f"raise SystemExit({SCRIPT!r})"})
        shows(page, "#v1 .state", "failed")
        shows(page, "#latest pre", SCRIPT)
        looks_right()

        talks = "print('a game begins', file=__import__('sys').stderr); self.rng ="
        hand_in(
            page,
            tmp_path / "2.zip",
            files | {bot: files[bot].decode().replace("self.rng =", talks)},
        )
        shows(page, "#v2 .state", "playing")
        shows(page, "#summary", "Version 2 is in place")
        assert page.texts("#v2 b")[0].lstrip("+\N{MINUS SIGN}").replace(",", "").isdigit()
        page.follow("#v2 .actions a")
        looks_right()
        page.follow(".actions a + a")
        assert page.texts("pre") == ["a game begins"]
        page.follow(".top [href='/me']")
        page.follow("[action='/leave'] button")

        page.open(league.url)
        shows(page, "#ratings .bot", f"{NAME} v2")
        page.follow("[href='/play/']")
        until(lambda: page.driver.refresh() or f"{NAME} v2" in page.each("option", "it.value"))
        page.js("opponent.value = arguments[0]", f"{NAME} v2")
        page.follow("#begin")
        while not page.texts("#result"):
            version = page.js("play.dataset.version")
            page.click("#places .open")
            until(
                lambda seen=version: (
                    page.texts("#result")
                    or page.each("#play[data-thinking='0']", "it.dataset.version")
                    not in ([], [seen], None)
                )
            )
        assert "Played out" in page.texts("#result")[0]
        assert page.texts(".player p")[1].startswith(f"{NAME} v2")
        assert "a game begins" not in page.driver.page_source

        sign_in(page, organiser, "Organiser")
        shows(page, "#failures a", f"{NAME} v1 failed")
        shows(page, "#entrants .state", "playing")
        looks_right()
        page.follow("#entrants [href^='/organiser/revoke']")
        page.says("h1", f"Revoke the link of {NAME}?")
        looks_right()
        page.follow("#question button")
        shows(page, "#entrants td", "link revoked")
    assert {game.reason for game in league.games()} == {"rules"}
    assert all("person" not in (game.first, game.second) for game in league.games())


def double_click(page, selector):
    """The second click comes while the first is being answered."""
    page.js(
        "(it => { window.left = true; it.click(); setTimeout(() => it.click(), 5) })(arguments[0])",
        page.find(selector),
    )
    until(lambda: page.js("!window.left && document.readyState == 'complete'"))


@pytest.mark.parametrize(
    ("window", "size"),
    [("chromium", DESKTOP), ("firefox", PHONE)],
    indirect=["window"],
    ids=["chromium-desktop", "firefox-phone"],
)
def test_the_forms_and_the_downloads_behind_tls(page, size, tmp_path):
    def looks_right():
        assert page.js("document.body.scrollWidth") <= size[0]
        assert page.name != "chromium" or page.violations() == []

    def saved(selector, name):
        page.driver.browser.set_download_behavior(allowed=True, destination_folder=tmp_path)
        page.click(selector)
        until(lambda: (tmp_path / name).exists() and (tmp_path / name).stat().st_size)
        return tmp_path / name

    arena("certificate", "127.0.0.1", "--out", tmp_path)
    tls = {"tls_cert": "../arena-cert.pem", "tls_key": "../arena-key.pem"}
    league = Hosted(tmp_path, max_upload_mb=1, private=True, **tls)
    page.resize(*size)
    with league.served():
        assert league.url.startswith("https://")
        organiser = f"{league.url}join#{league.tokens['organiser']}"
        sign_in(page, organiser, "Organiser")
        page.find("#invite textarea").send_keys("Ann\nBo\nANN")
        page.follow("#invite button")
        shows(page, "#refusal", "line 3: 'ANN' looks too much like 'Ann' (line 1)")
        assert page.each("textarea", "it.value") == ["Ann\nBo\nANN\n"]
        looks_right()
        page.js("document.querySelector('textarea').value = 'Ann\\nBo'")
        double_click(page, "#invite button")
        page.says("#links td:first-child", "Ann", "Bo")
        ann, bo = page.texts("#links code")
        assert saved("#download", "links.csv").read_text("utf-8-sig").split() == [
            *("name,link", f"Ann,{ann}", f"Bo,{bo}")
        ]
        looks_right()
        page.follow("[href='/organiser']")
        double_click(page, "#entrants button")
        (ann,) = page.texts("#links code")
        page.driver.refresh()
        page.says("#links code", ann)
        page.follow("[href='/organiser']")
        page.follow("[action='/leave'] button")

        sign_in(page, ann, "Ann")
        assert zipfile.is_zipfile(saved("[href='/kit.zip']", "python-bot.zip"))
        files = {"bot/env/a": os.urandom(9 << 20), "bot/bot.py": ""}
        (large := tmp_path / "large.zip").write_bytes(zip_of(files))
        page.find("#hand-in [name=file]").send_keys(str(large))
        page.click("#hand-in button")
        shows(
            page, "#too-large", "a zip may have up to 1 MiB. Its largest parts are env/ (9.0 MiB)"
        )
        looks_right()
        hand_in(page, tmp_path / "1.zip", bot_files(top="def move(:\n"))
        shows(page, "#latest .warnings", "Ann v1 has a syntax error in bot.py, line 1")
        files = bot_files(move="1 / self.is_checked")
        noted = "self.is_checked = start.opponent == 'checker'; self.rng ="
        files["bot.py"] = files["bot.py"].replace("self.rng =", noted)
        (tmp_path / "2.zip").write_bytes(zip_of(files))
        page.find("#hand-in [name=file]").send_keys(str(tmp_path / "2.zip"))
        double_click(page, "#hand-in button")
        shows(page, "#forfeits", "Ann v2 crashed in bot.py, line 12: ZeroDivisionError")
        assert page.each("#versions tbody tr", "it.id") == ["v2", "v1"]
        looks_right()
        assert '"reason":"disconnect"' in saved("[href$='result=lost']", "losses.jsonl").read_text()
        page.follow("[href='/limits']")
        shows(page, "#limits td", "2,048 MiB")
        looks_right()
        page.follow(".top [href='/me']")
        page.follow("[action='/leave'] button")

        sign_in(page, organiser, "Organiser")
        page.follow("[href='/organiser/close']")
        page.says("h1", "Close the entries now?")
        double_click(page, "#question button")
        shows(page, "#notice", "Entries closed")

"""The manual takes a new game from one file to a league with levels, replays and browser play."""

import os
import re
import signal
from contextlib import suppress

import pytest

from arena import open_results
from tests.browsers import PHONE, in_chromium
from tests.helpers import ROOT, installed, logged, until
from tests.playing import pick
from tests.test_docs import blocks, follow

GUIDE = "docs/reference/adding-a-game.md"


def test_the_guide_quotes_the_example():
    quoted = [text for kind, name, text in blocks(ROOT / GUIDE) if (kind, name) == ("python", "")]
    example = (ROOT / "sample_bots/game/race.py").read_text("utf-8")
    assert len(quoted) == 2
    assert all(text in example for text in quoted)


@pytest.mark.slow
@pytest.mark.timeout(600)
@in_chromium
def test_from_one_file_to_a_hosted_league(tmp_path, monkeypatch, page):
    installed("bwrap")
    monkeypatch.setenv("ARENA_CACHE", str(tmp_path / "cache"))
    home = tmp_path / "race"
    try:
        assert any("20 games: everything agrees" in each for each in follow(GUIDE, tmp_path))
        url = (home / "address.txt").read_text().split()[0]
        games = until(lambda: [g for g in logged(home / "autumn") if g["first"] == "Ants v1"], 200)
        names = {row.name for row in open_results(home / "autumn").standings()}
        assert names == {"random", "mcts-20", "mcts-100", "mcts-500", "Ants v1"}
        assert {game["reason"] for game in logged(home / "autumn")} == {"rules"}
        page.resize(*PHONE)
        look_at_a_replay(page, f"{url}games/{games[0]['id']}.html#2")
        play_a_level(page, f"{url}play/")
    finally:
        with suppress(OSError):
            os.kill(int((home / "serve.pid").read_text()), signal.SIGTERM)


def cards(page, within):
    """Their faces, Hare's first."""
    placed = page.each(f"{within} .number", "[it.getBoundingClientRect(), it.textContent]")
    return "".join(face for box, face in sorted(placed, key=lambda c: c[0]["x"]) if box["width"])


def look_at_a_replay(page, address):
    page.open(address)
    hare, fox = cards(page, ".table")
    assert (hare + fox).isdecimal()
    for seat, seen in (("0", f"{hare}?"), ("1", f"?{fox}")):
        page.click(f'[data-viewer="{seat}"]')
        assert cards(page, ".table") == seen
        assert not any("card" in text for text in page.texts("#moves li"))
    assert page.violations() == []


def play_a_level(page, lobby):
    page.open(lobby)
    assert page.texts("#opponent optgroup:first-child option")[-1] == "Level 4 · the hardest"
    page.follow("#begin")
    assert re.fullmatch(r"\d\?", cards(page, "#board"))
    assert page.in_view("#picks")
    while not page.texts("#result"):
        if "Your move" in "".join(page.texts("#news")):
            played = len(page.texts("#moves li"))
            page.js("new Promise(done => setTimeout(done, 700))")  # or it is half a double click
            pick(page, "run")
            until(lambda: len(page.texts("#moves li")) > played)  # noqa: B023
    assert "reached the goal" in page.texts("#result")[0]

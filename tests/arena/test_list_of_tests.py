"""The list of tests that `arena serve` and `arena report` make of local matches."""

import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from arena.standings.listed import ListedTest
from arena.storage.store import writing
from arena.web.found_tests import FoundTests
from arena.web.list_of_tests import list_values
from tests.helpers import arena, running, until
from tests.hosting import Visitor

QUICK = ("--option", "size=4", "--transport", "pipe", "--nodes", 20, "--quiet")


@pytest.fixture(scope="module")
def matches(tmp_path_factory):
    """Two tests of the same name, which passed and failed."""
    home = tmp_path_factory.mktemp("matches")
    for status, bots in enumerate([("greedy", "random"), ("random", "greedy")]):
        words = [f"sample:{bot}" for bot in bots]
        flags = ("--sprt", "0,300", "--name", "A <change>", "--out", home / "runs" / str(status))
        arena("match", *words, *QUICK, *flags, status=status)
    return home / "runs"


def links(page):
    """Each test's verdict, by its address."""
    return dict(re.findall(r'(?s)href="(events/\w+/).*?class="state is-(\w+)', page))


@pytest.mark.slow
def test_a_test_keeps_its_address_when_others_are_added_or_it_is_moved(matches, tmp_path):
    site = tmp_path / "site"
    shutil.copytree(matches / "1", tmp_path / "runs/moved")
    arena("report", tmp_path / "runs", "--out", site)
    alone = links((site / "index.html").read_text())
    arena("report", matches / "0", matches / "1", "--out", site)
    page = (site / "index.html").read_text()
    assert list(alone.values()) == ["fail"]
    assert alone.items() < links(page).items()
    assert ("A &lt;change&gt;" in page, "[0, 300]" in page, "2nd" in page) == (True, True, False)
    for address, verdict in links(page).items():
        assert verdict.upper() in (site / address / "index.html").read_text()


@pytest.mark.slow
def test_a_served_folder_shows_new_tests_and_passes_over_a_damaged_one(matches, tmp_path):
    with running("serve", tmp_path, "--port", 0, stdout=subprocess.PIPE) as server:
        visitor = Visitor(SimpleNamespace(url=server.stdout.readline().strip()))
        assert "no test here yet" in visitor.get("/").text
        (tmp_path / "damaged").mkdir()
        (tmp_path / "damaged/event.sqlite").write_text("no database")
        shutil.copytree(matches, tmp_path / "ann")
        shutil.copytree(matches / "0", tmp_path / "a copy")
        until(lambda: sorted(links(visitor.get("/").text).values()) == ["fail", "pass"])
        ((address, verdict),) = links(visitor.get("/?q=CHANGE&status=pass").text).items()
        assert (verdict, "PASS" in visitor.get(f"/{address}").text) == ("pass", True)
        assert "No test fits" in visitor.get("/?q=nothing&page=x").text
        assert visitor.get("/events/0123/").status == 404


@pytest.mark.slow
def test_a_test_of_an_earlier_release_keeps_its_address_when_it_is_resumed(tmp_path):
    match = ("match", "sample:random", "sample:random", *QUICK, "--out", tmp_path / "old")
    arena(*match, "--pairs", 1)
    with writing(tmp_path / "old") as store:
        store.origin = None
    (before,) = FoundTests([tmp_path], None).tests
    arena(*match, "--pairs", 2, "--name", "renamed")
    (after,) = FoundTests([tmp_path], None).tests
    assert (after.address, after.date) == (before.address, before.date)
    assert (after.name, after.figures.games) == ("renamed", 4)


def test_a_long_list_is_shown_a_page_at_a_time():
    tests = [
        ListedTest(f"{n}/", f"test {n}", "Ann", "2027", "match", {"a": f"c{n}f"}, None, "finished")
        for n in range(60)
    ]
    assert list_values(tests, {"page": "99"})["tests"] == tests[50:]
    assert list_values(tests, {"q": "ann C17F"})["tests"] == [tests[17]]
    assert list_values(tests, None)["tests"] == tests

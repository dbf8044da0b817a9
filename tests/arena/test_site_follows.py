"""That a site which followed a run equals a fresh one, and that its links lead somewhere."""

import html
import random
import re
from pathlib import Path

import pytest

from arena.formats.schedule import Request
from arena.model.amendment import Amendment
from arena.runner.amend import amend
from arena.standings.of_event import stored_schedule
from arena.stats.spsa import Tuned
from arena.storage.store import reading, writing
from arena.web.follower import Follower
from arena.web.game_list import game_list
from arena.web.pages import GameWithdrawn, Pages
from arena.web.report import write_site
from tests import sites

FOUR = ["a", "b", "c", "d"]
TUNED = [Tuned("weight", 1.0, 0.0, 2.0, whole=False)._asdict()]
EVENTS = {
    "round-robin": (FOUR, {"pairs": 2}),
    "gauntlet": (FOUR, {"pairs": 2, "challengers": ["a"]}),
    "swiss": (FOUR, {"pairs": 2}),
    "knockout": (FOUR, {"pairs": 1}),
    "ladder": (FOUR, {"pairs": 1}),
    "selfplay": (["a"], {"pairs": 6}),
    "tune": (["a"], {"pairs": 12, "tuned": TUNED, "flags": None}),
    "match": (["a", "b"], {"format": "round-robin", "pairs": 6, "match": True}),
    "sprt": (["a", "b"], {"format": "round-robin", "sprt": {"new": "a", "elo0": 0, "elo1": 20}}),
}


def begin(folder, kind, **more):
    names, facts = EVENTS[kind]
    return sites.new_event(folder, names, **{"format": kind, "field": names} | facts | more)


def play(folder, games, after_each=lambda: None):
    """Up to three games are out at once, and they end in any order."""
    rng, out = random.Random(1), []
    with writing(folder) as store:
        schedule = stored_schedule(store)
        for _ in range(games):
            while len(out) < 3 and (job := schedule.take(Request(schedule.plan.field))):
                out.append(job)
            if schedule.done:
                return
            job = out.pop(rng.randrange(len(out)))
            game = sites.record(job, rng.choice(["first", "second", "draw"]))
            store.add([game])
            schedule.add(game[0].result)
            after_each()


def every_page(folder, follower):
    with reading(folder) as store:
        pages = Pages(store, follower.catch_up(store))
        stems = [*pages.sections, *(f"bots/{slug}" for slug in pages.snapshot.slugs)]
        return {stem: pages.page(f"{stem}.html") for stem in stems}


@pytest.mark.parametrize("kind", EVENTS)
def test_a_site_that_followed_a_run_equals_a_fresh_one(tmp_path, kind):
    follower = Follower()

    def compare():
        followed, fresh = sites.snapshot_of(tmp_path, follower), sites.snapshot_of(tmp_path)
        assert followed.standings.document() == fresh.standings.document()

    begin(tmp_path, kind)
    compare()
    play(tmp_path, 24, compare)
    assert sites.snapshot_of(tmp_path, follower).standings.games >= 6
    assert every_page(tmp_path, follower) == every_page(tmp_path, Follower())


def test_a_site_that_followed_a_disqualification_equals_a_fresh_one(tmp_path):
    follower = Follower()
    play(begin(tmp_path, "round-robin", pairs=6), 50)
    amend(tmp_path, Amendment("disqualify", "copied", "a"))
    play(tmp_path, 99, lambda: sites.snapshot_of(tmp_path, follower))
    play(tmp_path, 99)
    assert every_page(tmp_path, follower) == every_page(tmp_path, Follower())


@pytest.mark.parametrize("kind", EVENTS)
def test_no_link_is_dead(tmp_path, kind):
    play(begin(tmp_path / "out", kind), 6)
    write_site([tmp_path / "out"], tmp_path / "site", 1)
    links = {
        (page.parent / link).resolve()
        for page in (tmp_path / "site").rglob("*.html")
        for link in re.findall(r'href="([^"#?:]+)["#?]', html.unescape(page.read_text()))
    }
    assert len(links) > 3
    assert [*filter(Path.exists, links)] == [*links]


def test_the_bracket_ticks_no_disqualified_champion(tmp_path):
    sites.play_rounds(tmp_path, "knockout", FOUR, 6)

    def ticked():
        source = sites.page(tmp_path, "rounds.html")
        return [sites.words(each)[0] for each in re.findall('(?s)class="winner">(.*?)</p>', source)]

    assert ticked() == ["a", "b", "a"]
    amend(tmp_path, Amendment("disqualify", "copied", "a"))
    assert ticked() == ["b"]
    assert sites.words(sites.page(tmp_path, "rounds.html")).count("a disqualified") == 2


def test_a_list_marks_the_games_that_do_not_count(tmp_path):
    play(begin(tmp_path, "round-robin"), 24)
    amend(tmp_path, Amendment("disqualify", "copied", "a"))
    assert sites.page(tmp_path, "games.html").count("Does not count") == 12


def test_a_bots_lists_hold_the_games_that_its_page_counts(tmp_path):
    play(begin(tmp_path, "round-robin"), 24)
    amend(tmp_path, Amendment("disqualify", "copied", "a"))
    own = sites.page(tmp_path, f"bots/{sites.slug('b')}.html")
    assert "from 8 games" in own
    assert "Does not count" not in own
    snapshot = sites.snapshot_of(tmp_path)
    for query, total in (({"bot": "b"}, 8), ({"bot": "b", "opponent": "a"}, 4), ({"bot": "a"}, 12)):
        assert game_list(snapshot, {k: sites.slug(v) for k, v in query.items()}).total == total


def test_an_annulled_game_is_not_blamed_on_a_stop(tmp_path):
    play(begin(tmp_path, "round-robin"), 4)
    with reading(tmp_path) as store:
        game = store.find("1").game()
    amend(tmp_path, Amendment("annul", "power cut", game=game["id"]))
    for recent in ({}, {game["id"]: game}):
        with pytest.raises(GameWithdrawn, match="was annulled, and does not count: power cut"):
            sites.page(tmp_path, f"games/{game['id']}.html", recent=recent)


def test_a_game_that_an_update_replaced_says_so(tmp_path):
    play(begin(tmp_path, "round-robin"), 4)
    with writing(tmp_path) as store:
        game = store.find("1").game()
        store.supersede([game["first"]])
    with pytest.raises(GameWithdrawn, match="one of its bots has been updated"):
        sites.page(tmp_path, f"games/{game['id']}.html", recent={game["id"]: game})

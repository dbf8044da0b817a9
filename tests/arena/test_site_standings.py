"""The site says of the standings what the terminal says, and nothing private."""

import re
from contextlib import contextmanager
from itertools import combinations, permutations

import pytest

from arena import open_results
from arena.model.job import pair_of
from arena.model.notice import Notice
from arena.reports.blocks import as_markdown
from arena.reports.summary import full_report
from arena.reports.wording import PLAIN
from arena.storage.folder import locked
from arena.storage.store import writing
from arena.web.follower import Follower
from arena.web.report import write_site
from tests.sites import add, new_event, page, play_rounds, record, slug, snapshot_of, words


def said(folder, path="index.html", part="", **more):
    """The words of a page, or of its section with this id, with the terminal's minus sign."""
    source = page(folder, path, **more)
    if part:
        source = re.search(rf'<(\w+)[^>]* id="{part}">.*?</\1>', source, re.S)[0]
    return words(source).replace("\N{MINUS SIGN}", "-")


@contextmanager
def running_in(folder):
    with locked(folder), writing(folder) as store:
        store.open = True
        yield


def meeting(one, other, wins, games):
    """`one` wins so many of the games, and loses the rest."""
    jobs = [job for number in range(games // 2) for job in pair_of(1, one, other, number + 1)]
    for number, job in enumerate(jobs):
        yield record(job, "first" if (job.first == one) == (number < wins) else "second")


def test_each_lead_has_its_own_interval(tmp_path):
    """The winner's interval overlaps the runner-up's, whom it beat 25-5."""
    new_event(tmp_path, "abcd", pairs=15)
    for one, other in combinations("abcd", 2):
        add(tmp_path, meeting(one, other, {"ab": 25, "cd": 16, "bc": 29}.get(one + other, 30), 30))
    standings = snapshot_of(tmp_path).standings
    a, b, c, _ = standings.rows
    assert a.elo_low < b.elo_high
    lead = said(tmp_path, part="lead")
    assert lead == f"Finished after 180 games {PLAIN.lead(standings)}"
    assert "a finished first, and is clearly the strongest" in lead
    leads = said(tmp_path, part="leads")
    for row, places in ((a, "1"), (c, "3 to 4")):
        gap = f"{row.gap:+.0f} {row.gap_low:+.0f} to {row.gap_high:+.0f} {PLAIN.chance(row.los)}"
        assert f"{row.name} {gap} {places} " in leads
    pairs = permutations(standings.rows, 2)
    cells = re.findall(r'<td class="share\d( strong)?">(.*?)</td>', page(tmp_path, "gaps.html"))
    for (clear, cell), (one, other) in zip(cells, pairs, strict=True):
        gap = " ".join(PLAIN.gap(standings, one, other))
        assert words(cell).replace("\N{MINUS SIGN}", "-") == gap
        assert bool(clear) == ({one.name, other.name} != {"c", "d"})
        assert f"{other.name} {gap}" in said(tmp_path, f"bots/{slug(one.name)}.html", "gaps")
    assert "Place by strength 3 to 4" in said(tmp_path, f"bots/{slug('c')}.html")


def test_a_large_field_has_the_leaders_gaps_in_one_table_and_the_rest_by_bot(tmp_path):
    names = [f"n{number:02}" for number in range(30)]
    new_event(tmp_path, names)
    add(tmp_path, (game for name in names[1:] for game in meeting(names[0], name, 1, 2)))
    source = page(tmp_path, "gaps.html")
    assert (source.count('scope="row"'), "the 24 highest rated" in source) == (24, True)
    assert said(tmp_path, f"bots/{slug('n29')}.html", "gaps").count(" 50.0% ") == 29


def test_level_bots_share_a_place(tmp_path):
    new_event(tmp_path, "abc", pairs=2)
    for one, other, wins in (("a", "b", 2), ("a", "c", 4), ("b", "c", 4)):
        add(tmp_path, meeting(one, other, wins, 4))
    assert "a and b share first place." in said(tmp_path, part="lead")
    assert re.findall(r"(\d) ([abc]) [+-]", said(tmp_path, part="ratings")) == [
        ("1", "a"),
        ("1", "b"),
        ("3", "c"),
    ]
    assert "Place 1 of 3, shared with 1 other " in said(tmp_path, f"bots/{slug('b')}.html")


def test_every_page_says_whether_the_event_is_over(tmp_path):
    games, follower = list(meeting("a", "b", 4, 6)), Follower()
    add(new_event(tmp_path, "ab", pairs=3), games[:2])
    for path in ("index", "gaps", "crosstable", "history", "games", f"bots/{slug('a')}"):
        assert said(tmp_path, f"{path}.html", "status") == "Stopped at 2 of 6 games"
    assert '<progress max="6" value="2"' in page(tmp_path, "index.html")
    assert snapshot_of(tmp_path, follower).standings.state == "stopped"
    with running_in(tmp_path):
        assert snapshot_of(tmp_path, follower).standings.state == "running"
        assert said(tmp_path, part="status", live=[]) == "Live Running at 2 of 6 games"
        written = said(tmp_path, replays=())
        assert "Running at 2 of 6 games when this page was written" in written
        assert "Live" not in written
    assert snapshot_of(tmp_path, follower).standings.state == "stopped"
    add(tmp_path, games[2:])
    assert said(tmp_path, part="status") == "Finished after 6 games"
    assert "<progress" not in page(tmp_path, "index.html")


def test_a_stopped_swiss_event_does_not_look_final(tmp_path):
    play_rounds(tmp_path, "swiss", list("abcdef"), 8)
    assert said(tmp_path, "rounds.html", "status").startswith("Stopped in round 2 of 3, at 8 ")
    assert said(tmp_path, part="placings").startswith("Placings so far")
    assert "Place so far " in said(tmp_path, f"bots/{slug('a')}.html")


def test_a_knockout_has_one_winner_whatever_the_ratings_say(tmp_path):
    """`a` goes through its level meetings as the higher seed, and `b` is anchored above it."""
    anchors = {"a": 1500, "b": 1600}
    new_event(tmp_path, "abcd", format="knockout", field=[*"abcd"], pairs=1, anchors=anchors)

    def level(other, round):
        return (record(job) for n in range(1, 12) for job in pair_of(1, "a", other, n, round))

    add(tmp_path, [*level("d", 1), *map(record, pair_of(1, "b", "c", 1, 1), ("first", "second"))])
    assert "No winner yet" in said(tmp_path, part="lead")
    assert "Place - still in" in said(tmp_path, f"bots/{slug('a')}.html")
    add(tmp_path, level("b", 2))
    assert snapshot_of(tmp_path).standings.rows[0].name == "b"
    assert "a finished first, but" in said(tmp_path, part="lead")
    assert re.search(r"^Final placings .* 1 a 1 - 2 b 2 2 ", said(tmp_path, part="placings"))
    assert "Ratings, which decide no place Bot Elo" in said(tmp_path, part="ratings")
    assert not re.search(
        r'<td class="dim">\d+</td>\s*<td class="name winner">', page(tmp_path, "index.html")
    )
    assert "Place 1 of 4 Elo" in said(tmp_path, f"bots/{slug('a')}.html")


def test_a_match_without_a_test_shows_its_result(tmp_path):
    add(new_event(tmp_path, ["new", "base"], match=True, pairs=10), meeting("new", "base", 14, 20))
    index, match = said(tmp_path), snapshot_of(tmp_path).standings.match
    assert f"match 2 bots Finished after 20 games {PLAIN.strength(match)}" in index
    assert re.search(r"new scored \+147\.\d Elo against base over 20 games", index)
    assert "2 WW 7 " in index
    assert not re.search("round robin|LLR|INCONCLUSIVE|Ratings", index)
    assert "Points new 20 14 0 6 14 base 20 6 0 14 6" in index
    assert "gaps" not in page(tmp_path, "index.html") + page(tmp_path, f"bots/{slug('new')}.html")


def test_a_report_during_a_test_gives_no_verdict_and_a_sweep_no_number(tmp_path):
    new_event(tmp_path, ["new", "base"], sprt={"new": "new", "elo0": 0, "elo1": 5})
    add(tmp_path, meeting("new", "base", 8, 8))
    with running_in(tmp_path):
        lead = said(tmp_path, part="lead", replays=())
    assert "RUNNING: no verdict yet. new won all 8 games against base" in lead
    assert not re.search("INCONCLUSIVE|1199", lead)
    assert "STOPPED: no verdict yet" in said(tmp_path, part="lead")


@pytest.mark.parametrize("match", [False, True])
def test_warnings_are_shown_without_what_is_private(tmp_path, match):
    add(new_event(tmp_path, "ab", match=match), meeting("a", "b", 3, 4))
    with writing(tmp_path) as store:
        bots = store.bots
        bots["a"] |= {"params": {"SECRET": "2"}, "commit": "SECRET"}
        notices = [Notice("a", "The folder of a changed.", "In it, /SECRET changed.")]
        broken = {} if match else {"typo": "exited with SECRET"}
        store.bots = bots
        store.notices = notices
        store.broken = broken
    assert said(tmp_path).count("The folder of a changed.") == 1
    made = open_results(tmp_path).standings()
    assert "SECRET" not in str((made.match or made).warnings)
    assert as_markdown(full_report("", made)).count("In it, /SECRET changed.") == 1
    if not match:
        assert "typo did not start - not rated" in said(tmp_path, part="ratings")
        assert "did not start" in said(tmp_path, f"bots/{slug('typo')}.html")
    write_site([tmp_path], site := tmp_path / "site", 9)
    for file in site.rglob("*.*"):
        assert "SECRET" not in file.read_text("utf-8"), file

"""Several events on one site, and what keeps one event's report from replacing another's."""

import re
import shutil
from dataclasses import replace
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from arena import rate
from arena.errors import BadInput
from arena.model.amendment import Amendment
from arena.model.job import pair_of
from arena.standings.season import SeasonEvent, season
from arena.storage.store import writing
from arena.web.report import write_site
from arena.web.wording import ordinal
from arena.web.written_files import FILE_NAME
from tests.helpers import arena, until
from tests.sites import SCRIPT, add, new_event, play_rounds, record, serving, slug, words


def event(places, state="finished", renames=(), **rows):
    """`places` is such as "a bc d", where b and c share second. A rename is (time, old, new)."""
    base, made = rate([("a", "b", "draw")]), []
    for group in places.split():
        made += [replace(base[0], name=name, place=len(made) + 1) for name in group]
    made = [replace(row, **rows.get(row.name, {})) for row in made]
    amendments = [Amendment("rename", "", old, new, time=time) for time, old, new in renames]
    return SeasonEvent(replace(base, rows=made, state=state, amendments=amendments))


def table(*events):
    return [(row.place, row.name, row.points) for row in season(events).rows]


def test_a_place_in_a_small_final_is_worth_as_much_as_in_its_qualifier():
    assert table(event("a b c d e f"), event("b d ac")) == [
        (1, "b", 5 + 6),
        (2, "a", 6 + 3.5),
        (3, "d", 3 + 5),
        (4, "c", 4 + 3.5),
        (5, "e", 2),
        (6, "f", 1),
    ]


def test_a_bot_that_won_only_by_absences_has_a_place_behind_the_rated_ones():
    absent = {"first": "c", "second": "d", "result": "first", "reason": "absent"}
    made = replace(rate([("a", "b", "first"), absent]), state="finished")
    assert (made[2].name, made[2].elo, made[2].best_place) == ("c", None, None)
    assert table(SeasonEvent(made)) == [(1, "a", 4), (2, "b", 3), (3, "c", 2), (None, "d", 0)]


def test_equal_points_share_a_place():
    assert table(event("a b c"), event("b a c")) == [(1, "a", 5), (1, "b", 5), (3, "c", 2)]


@pytest.mark.parametrize("state", ["running", "stopped"])
def test_an_unfinished_event_changes_no_points_unless_it_is_endless(state):
    unfinished = event("c b a", state)
    assert table(event("a b"), unfinished) == [(1, "a", 2), (2, "b", 1), (None, "c", 0)]
    assert table(unfinished._replace(endless=True)) == [(1, "c", 3), (2, "b", 2), (3, "a", 1)]


def test_a_bot_that_was_disqualified_or_never_started_gets_nothing_there():
    first = event("a b c", b={"broken": "why", "games": 0}, c={"place": None, "disqualified": "x"})
    assert table(first, event("c a")) == [(1, "a", 5), (2, "c", 3), (None, "b", 0)]


@pytest.mark.parametrize(
    ("events", "entered"),
    [
        ([("y a", [("1", "x", "y")]), ("x a", []), ("y a", [])], {"y": "yxy"}),
        ([("x a", []), ("z a", [("1", "x", "y"), ("2", "y", "z")]), ("y a", [])], {"z": "xzy"}),
        ([("z a", [("2", "x", "z")]), ("y a", [("1", "x", "y")])], {"z": "zy"}),
        ([("y a", [("1", "x", "y")]), ("z a", [("2", "y", "z")]), ("x a", [])], {"z": "yzx"}),
        ([("y a", [("1", "x", "y")]), ("x a", [("2", "y", "x")])], {"x": "yx"}),
        ([("y a", [("1", "x", "y")]), ("x y a", [])], {"y": "yy", "x": "x"}),
    ],
)
def test_a_renamed_bot_is_one_row_under_its_latest_name(events, entered):
    rows = season([event(places, renames=renames) for places, renames in events]).rows
    assert entered == {
        row.name: "".join(each.standing.name for _, each in sorted(row.finishes.items()))
        for row in rows
        if row.name != "a"
    }


def test_ordinals():
    said = " ".join(map(ordinal, (1, 2, 3, 4, 11, 13, 21, 112)))
    assert said == "1st 2nd 3rd 4th 11th 13th 21st 112th"


@pytest.fixture
def folders(tmp_path):
    """A finished knockout, and one of the same name in which a semi-final has been played."""
    play_rounds(tmp_path / "one", "knockout", ["a", "b", "c", SCRIPT], 6)
    play_rounds(tmp_path / "two", "knockout", ["b", "a", "C", "e"], 2, seed=2)
    return [tmp_path / "one", tmp_path / "two"]


def rename(folder, old, new):
    with writing(folder) as store:
        store.amend(Amendment("rename", "asked", old, new, number=1))


def front(site):
    return words((site / "index.html").read_text("utf-8"))


def test_a_seasons_report_is_whole_and_links_only_to_itself(folders, tmp_path):
    rename(folders[1], "a", "Ann")
    site = tmp_path / "site"
    assert write_site(folders, site, 1, SCRIPT) == [(6, 1), (2, 1)]
    said = front(site)
    assert "1 of 2 events finished Ann leads overall. c and C are counted as two bots." in said
    assert "League League (2) not finished 1 Ann also as a 4 1st 4 points still in 2 b" in said
    assert "Finished after 6 games. Ann finished first" in said
    assert "3 c 1½ =3rd 1½ points not entered" in said
    assert "e 0 not entered 3rd so far" in said
    for file in site.rglob("*.html"):
        source = file.read_text("utf-8")
        assert "SECRET" not in source
        assert SCRIPT not in source
        links = set(re.findall(r'(?:href|src|action)="([^"#?]+)', source))
        targets = {(file.parent / link).resolve() for link in links}
        assert site / "index.html" in targets
        assert all(target.is_file() and target.is_relative_to(site) for target in targets), file
    assert str(tmp_path) not in (site / FILE_NAME).read_text()


def test_a_season_hides_the_command_that_names_a_bot(folders, tmp_path):
    names = ["./bot --key SECRET", "a"]
    flags = {"bots": [{"name": each, "command": each} for each in names]}
    play_rounds(tmp_path / "match", "knockout", names, 2, seed=3, flags=flags)
    write_site([*folders, tmp_path / "match"], tmp_path / "site", 0)
    assert "secret" not in (tmp_path / "site/index.html").read_text("utf-8").lower()
    assert "NEW 4 not entered not entered 1st" in front(tmp_path / "site")


def test_no_event_counts_twice(folders, tmp_path):
    for again in (folders[0], shutil.copytree(folders[0], tmp_path / "copy")):
        with pytest.raises(BadInput, match="hold the same event"):
            write_site([*folders, again], tmp_path / "site", 0)


def week(folder, day, **facts):
    """Weeks differ only by when they were played."""
    started = f"2026-03-{day:02}T12:30:00.000Z"
    new_event(folder, ["a", "b"], **facts)
    add(folder, (record(job, started_at=started) for job in pair_of(1, "a", "b", 1)))
    return folder


def as_first_released(site):
    text = (site / FILE_NAME).read_text()
    (site / FILE_NAME).write_text(re.sub("#.*\n", "", text))


def contents(site):
    return {path: path.is_file() and path.read_bytes() for path in site.rglob("*")}


def test_a_site_that_names_no_event_is_replaced_only_on_request(tmp_path):
    write_site([one := week(tmp_path / "one", 1)], site := tmp_path / "site", 2)
    as_first_released(site)
    with pytest.raises(BadInput, match="--replace"):
        write_site([one], site, 2)
    assert write_site([one], site, 2, replace=True) == [(2, 2)]


@pytest.mark.parametrize(("replays", "name"), [(0, "A & B"), (2, "A & B"), (0, "Other")])
def test_a_report_replaces_only_its_own_event(tmp_path, replays, name):
    one, two = week(tmp_path / "one", 1, name="A & B"), week(tmp_path / "two", 8, name=name)
    write_site([one], site := tmp_path / "site", replays)
    before = contents(site)
    with pytest.raises(BadInput, match=r"holds the site of 'A & B'.* --replace"):
        write_site([two], site, replays)
    assert contents(site) == before
    add(one, map(record, pair_of(1, "a", "b", 2)))
    assert write_site([one.rename(tmp_path / "moved")], site, 0) == [(4, 0)]
    assert write_site([two], site, 0, replace=True) == [(2, 0)]


def test_an_event_may_be_reported_before_its_games_and_played_afresh(tmp_path):
    write_site([new_event(folder := tmp_path / "out", ["a", "b"])], site := tmp_path / "site", 9)
    for day in (1, 2):
        shutil.rmtree(folder)
        assert write_site([week(folder, day)], site, 9) == [(2, 2)]
    shutil.rmtree(folder)
    with pytest.raises(BadInput, match="holds the site of 'League'"):
        write_site([week(folder, 3, seed=2)], site, 9)


def test_a_site_grows_into_a_season_and_drops_no_event_unasked(folders, tmp_path):
    write_site(folders[:1], site := tmp_path / "site", 9)
    alone = contents(site)
    write_site(folders, site, 9)
    assert {path.name for path in site.iterdir()} == {FILE_NAME, "events", "index.html", "static"}
    with pytest.raises(BadInput, match="holds the site of 'League', which"):
        write_site(folders[:1], site, 9)
    write_site(folders[:1], site, 9, replace=True)
    assert contents(site) == alone


@pytest.mark.slow
def test_the_commands_take_several_events(folders, tmp_path):
    def get(path):
        with urlopen(url + path) as response:
            return response.read().decode()

    below = f"events/{slug('League (2)')}"
    with serving(*folders, "--title", "Spring") as (url, _):
        assert words(get("")).startswith("Spring")
        assert "Stopped in round 1" in get(below)
        assert "All events" in get(f"{below}/games.html?result=draw")
        assert get(f"{below}/static/site.css") == get("static/site.css")
        for path in ("games.html", "events/other/index.html", f"{below}/none.html"):
            with pytest.raises(HTTPError, match="404") as refusal:
                get(path)
            refusal.value.close()
        rename(folders[1], "a", "Ann")
        until(lambda: "Ann leads overall" in get("index.html"))
    out = ("--out", tmp_path / "site")
    assert "8 games in 2 events" in arena("report", *folders, *out).stderr
    assert "--replace" in arena("report", folders[1], *out, status=2).stderr
    arena("report", folders[1], *out, "--replace")

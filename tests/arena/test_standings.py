"""What the standings say of who is ahead, how surely, and whether it is over."""

import json
import re
import threading
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from arena import open_results, rate, run_event, run_match
from arena.reports.blocks import as_markdown
from arena.reports.summary import full_report
from arena.reports.wording import PLAIN
from arena.tools.verify import verify
from tests.helpers import arena, arena_json, sample, write_event
from tests.leagues import held, steady


def games(*meetings):
    """Each meeting is two bots and their wins, with the seats taken in turn."""
    for one, other, wins, losses in meetings:
        for number, winner in enumerate([one] * wins + [other] * losses):
            first, second = (one, other) if number % 2 else (other, one)
            yield first, second, "first" if winner == first else "second"


def report(standings):
    return as_markdown(full_report("Event", standings)).replace("\\", "")


def test_a_lead_is_clear_though_the_two_intervals_overlap():
    made = rate(games(("a", "b", 25, 5), ("a", "c", 30, 0), ("b", "c", 29, 1), ("c", "d", 29, 1)))
    a, b, _, d = made
    assert a.elo_low < b.elo_high
    assert a.gap == pytest.approx(a.elo - b.elo, abs=0.002)
    assert 0 < a.gap_low < a.gap < a.gap_high
    assert (a.place, a.best_place, a.worst_place, a.los > 0.999) == (1, 1, 1, True)
    assert (d.place, d.gap, d.gap_low, d.gap_high, d.los) == (4, None, None, None, None)
    assert PLAIN.lead(made).startswith("a leads, and is clearly the strongest: its gap to b is +2")


def test_a_gap_is_the_rating_that_an_anchor_gives():
    played = list(games(("a", "b", 7, 5), ("a", "c", 8, 4), ("b", "c", 6, 4)))
    made, anchored = rate(played), rate(played, anchor={"c": 0})[0]
    gap, back = made.gap("a", "c"), made.gap("c", "a")
    assert (gap.gap, gap.gap_low, gap.gap_high) == pytest.approx(
        (anchored.elo, anchored.elo_low, anchored.elo_high), abs=0.002
    )
    assert (back.gap_high, back.los) == pytest.approx((-gap.gap_low, 1 - gap.los))
    assert [(row.best_place, row.worst_place) for row in made] == [(1, 3)] * 3
    assert "a leads, but the games do not show that it is stronger than b" in report(made)


@pytest.mark.parametrize("prior", [1, "field"])
def test_level_bots_share_a_place(prior):
    made = rate(games(("b", "a", 4, 4), ("a", "c", 6, 2), ("b", "c", 6, 2)), prior=prior)
    assert [(row.name, row.place) for row in made] == [("a", 1), ("b", 1), ("c", 3)]
    assert (made[0].gap, made[0].los) == (0, 0.5)
    assert PLAIN.lead(made) == "a and b share the lead."


@pytest.mark.parametrize("prior", [1, "field"])
def test_groups_that_never_met_have_no_gap(prior):
    made = rate(games(("a", "b", 38, 2), ("c", "d", 6, 4)), prior=prior)
    assert (made[0].name, made[0].gap, made[0].worst_place) == ("a", None, 3)
    assert "a leads, but no rated games link it to" in report(made)
    assert "not comparable" in report(made)
    close = rate(games(("a", "b", 7, 3), ("c", "d", 6, 4)), prior=prior)
    assert PLAIN.lead(close) == "a leads, but no rated games link it to c."


@pytest.mark.slow
def test_the_table_of_any_two(tmp_path):
    rows = games(("a", "b", 7, 5), ("a", "c", 8, 4), ("b", "c", 6, 4))
    (path := tmp_path / "games.csv").write_text("\n".join(map(",".join, rows)))
    document = arena_json("rate", path, "--gaps")
    assert [each["name"] + each["against"] for each in document["gaps"]] == ["ab", "ac", "bc"]
    assert document["gaps"][0]["gap_low"] == document["standings"][0]["gap_low"]
    assert "| c | a | -" in arena("rate", path, "--gaps-of", "c", "--markdown").stdout
    assert arena_json("rate", path, "--prior", "field")["prior"] == "field"
    for flags in (["--gaps-of", "z"], ["--prior", "wide"], ["--json", "--markdown"]):
        assert flags[0] in arena("rate", path, *flags, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "progress"),
    [
        ("round-robin", r"at \d of 24 games"),
        ("swiss", r"in round 1 of 2, at \d of 16 games"),
        ("knockout", r"in round 1 of 2, at \d games"),
    ],
)
def test_running_then_stopped_then_finished(tmp_path, format, progress):
    path = write_event(tmp_path, map(steady, "abcd"), format=format, pairs=2, concurrency=1)
    out = tmp_path / "out"
    with held(tmp_path, 3):
        assert re.search(f"Running {progress}", report(open_results(out).standings()))
        assert json.loads((out / "standings.json").read_text())["state"] == "running"
    stopped = report(open_results(out).standings())
    assert re.search(f"Stopped {progress}", stopped)
    assert "Final" not in stopped
    assert "finished first" not in stopped
    made = run_event(path, out).standings()
    assert json.loads((out / "standings.json").read_text()) == made.document()
    assert (made.state, made.total_games) == ("finished", made.games)
    assert made.prior == (1 if format == "round-robin" else "field")
    assert f"Finished after {made.games} games" in report(made)
    assert verify(out).problems == []
    if format == "knockout":
        (champion,) = (row for row in made if row.place == 1)
        assert champion.name == made.placings[0].name
        assert PLAIN.lead(made).startswith(f"{champion.name} finished first")
        assert report(made).count("\n| 1 |") == 1


@pytest.mark.slow
def test_a_test_that_is_under_way_has_no_verdict(tmp_path):
    write_event(tmp_path, map(steady, "ab"), pairs=500, sprt={"elo0": 0, "elo1": 5})
    with held(tmp_path, 4):
        made = open_results(tmp_path / "out").standings()
    assert (made.match.verdict, made.match.stopped_by) == (None, "running")
    assert "of at most 1,000 games\n\n**RUNNING: no verdict yet." in report(made)
    assert "STOPPED: no verdict yet" in report(open_results(tmp_path / "out").standings())


@pytest.mark.slow
def test_a_matchs_reports_show_its_result_and_the_params_that_differ(tmp_path):
    params = ["--new-param", "depth=3", "--new-param", "same=1", "--base-param", "same=1"]
    files = ["--out", "out", "--junit", "junit.xml", "--markdown", "summary.md"]
    names = ["--new-name", "new", "--base-name", "old", "--option", "size=4", "--pairs", 5]
    done = arena("match", *["sample:random"] * 2, *names, *params, *files, cwd=tmp_path)
    texts = [
        done.stdout,
        (tmp_path / "summary.md").read_text(),
        ElementTree.parse(tmp_path / "junit.xml").findtext(".//system-out"),
        arena("standings", tmp_path / "out").stdout,
        arena("standings", tmp_path / "out", "--markdown").stdout,
    ]
    for text in texts:
        assert done.stdout.splitlines()[0] in text
        assert text.count("new has depth=3") == text.count("old has depth unset") == 1
        assert "same" not in text.replace("the same score", "")
    document = arena_json("standings", tmp_path / "out")
    assert document["match"]["params"] == {"new": {"depth": "3"}, "old": {}}


@pytest.mark.slow
def test_verify_checks_a_matchs_result(tmp_path):
    stop = threading.Event()
    keys = {"options": {"size": 4}, "sprt": (0, 5), "on_game": lambda _: stop.set(), "stop": stop}
    run_match("sample:random", "sample:random", out=tmp_path, **keys)
    assert verify(tmp_path).problems == []
    path = tmp_path / "standings.json"
    path.write_text(path.read_text().replace('"inconclusive"', '"pass"'))
    assert "match.verdict is pass" in verify(tmp_path).problems[0]


@pytest.mark.slow
def test_a_bot_that_did_not_start_and_a_notice_are_each_told_once(tmp_path):
    bots = [steady("a"), sample("A"), {"name": "c", "command": "false"}]
    made = run_event(write_event(tmp_path, bots, on_broken="skip")).standings()
    text = report(made)
    assert "| c | - | not rated |" in text
    assert text.count("c was left out: it ") == text.count("'a' and 'A' are two bots") == 1
    assert "only by case" in text
    assert "only by case" not in " ".join(made.warnings)


def test_anchors_make_no_lead_clear_and_link_their_groups():
    made = rate(games(("a", "b", 0, 2)), anchor={"a": 100, "b": 0})
    assert PLAIN.lead(made) == "a leads, but its gap to b is set by their anchors, not by games."
    assert PLAIN.gap(made, *made) == ("+100", "anchored", "-")
    made = rate(games(("a", "b", 6, 4), ("c", "d", 6, 4)), anchor={"a": 100, "c": 0})
    assert made.gap("b", "d")
    assert "never met" not in report(made)


def test_a_gap_between_groups_has_no_end_that_no_point_sets():
    made = rate(games(("a", "b", 5, 3), ("c", "d", 7, 5), ("a", "c", 2, 0)), prior="field")
    a, b, c, d = sorted(made, key=lambda row: row.name)
    assert " to " in PLAIN.gap(made, a, b)[1]
    assert PLAIN.gap(made, b, d)[1].startswith("above")
    assert PLAIN.gap(made, c, b)[1].startswith("below")


def test_nobody_is_clearly_above_an_unbeaten_bot():
    made = rate(games(("a", "c", 60, 2), ("c", "d", 60, 2), ("d", "e", 60, 2), ("b", "e", 2, 0)))
    assert "a leads, but the games do not show that it is stronger than b" in PLAIN.lead(made)
    assert {row.name for row in made if row.best_place == 1} == {"a", "b"}


def test_a_clear_lead_says_nothing_of_bots_without_a_rating():
    made = rate(games(("a", "b", 25, 5)))
    unrated = replace(made[1], name="c", place=None, elo=None)
    assert "clearly the strongest rated bot:" in PLAIN.lead(replace(made, rows=[*made, unrated]))

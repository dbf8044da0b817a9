"""Clocks that are scaled by a machine's speed."""

import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.builds.identity import differences
from arena.config.load import load_event
from arena.errors import BadInput, CannotRun
from arena.model.clock_factor import scaled
from arena.storage import store as stores
from arena.storage.store import reading
from arena.tools.verify import against_event
from arena.workers.speed import clock_factor, measure_speed
from referee.core.clock import TimeControl
from tests.helpers import ROOT, arena, logged, noted, rogue, sample, write_event


@pytest.mark.parametrize(
    ("text", "factor", "expected"),
    [
        ("10+0.1", 1.25, "12.5+0.125"),
        ("1:30+2", 1, "90+2"),
        ("40/60", 0.5, "40/30"),
        ("60d2", 10, "600d20"),
        ("0.5/move", 0.33, "0.165/move"),
        ("0.05+0.0005", 1, "0.05+0.0005"),
        ("0.1+0.001", 1.25, "0.125+0.00125"),
        ("0.001+0.000001", 0.1, "0.001+0.000001"),
        ("604800", 2, "604800"),
        ("none", 2, "none"),
    ],
)
def test_every_kind_of_clock_is_scaled(text, factor, expected):
    assert scaled(TimeControl.parse(text), factor) == TimeControl.parse(expected)


@given(st.integers(10, 10**7), st.integers(0, 10**5), st.integers(10, 1000))
def test_a_scaled_clock_is_within_a_microsecond(base, increment, hundredths):
    control = TimeControl.parse(f"{base / 1000}+{increment / 1000}")
    made = scaled(control, hundredths / 100)
    assert abs(made.base - control.base * hundredths / 100) <= 1
    assert abs(made.increment - control.increment * hundredths / 100) <= 1


def test_a_slower_machine_gets_more_time_within_limits():
    assert (clock_factor(100, 80), clock_factor(100, 300)) == (1.25, 0.33)
    for speed in (9, 1100):
        with pytest.raises(CannotRun, match="reference_speed is 100"):
            clock_factor(100, speed)


def test_games_from_before_the_key_were_not_scaled(tmp_path):
    with reading(shutil.copytree(ROOT / "tests/formats/1/out", tmp_path / "out")) as store:
        event = store.event
    assert list(differences(event, event | {"skip_openings": 0, "reference_speed": None})) == []
    assert list(differences(event, event | {"reference_speed": 90})) == [
        "reference_speed was null and is now 90"
    ]


@pytest.mark.parametrize(
    ("value", "bot", "words"),
    [
        (0, sample("b"), "reference_speed"),
        (True, sample("b"), "must be a number"),
        (90, {"name": "b", "remote": True}, "cannot be used with remote bots"),
    ],
)
def test_a_reference_that_cannot_work_is_refused(tmp_path, value, bot, words):
    with pytest.raises(BadInput, match=words):
        load_event(write_event(tmp_path, [sample("a"), bot], reference_speed=value))


def test_a_gtp_engine_keeps_a_whole_second_at_any_factor(tmp_path):
    def load(time):
        bots = [{"name": name, "command": "true", "transport": "gtp"} for name in "ab"]
        return load_event(write_event(tmp_path, bots, game="go", time=time, reference_speed=90))

    assert [load(time).reference_speed for time in ("10/move", "none")] == [90, 90]
    with pytest.raises(BadInput, match=r"GTP.*at least 10"):
        load("9/move")


def test_a_python_without_bz2_says_that_it_cannot_measure(monkeypatch):
    monkeypatch.setitem(sys.modules, "bz2", None)
    with pytest.raises(CannotRun, match="bz2"):
        measure_speed(1)


@pytest.mark.slow
def test_a_run_without_a_cluster_scales_its_clocks_and_verify_checks_them(tmp_path):
    notes, out = tmp_path / "notes", tmp_path / "event-results"
    bots = [rogue("a", "good", notes=notes), sample("b", time="none")]
    keys = {"time": "100+1", "concurrency": 1, "reference_speed": round(measure_speed(1), 1)}
    said = arena("run", write_event(tmp_path, bots, **keys)).stderr
    game = next(game for game in logged(out) if game["first"] == "a")
    factor = game["clock_factor"]
    assert f"its clocks are multiplied by {factor:g}." in said
    time = f"{100 * factor:g}+{factor:g}"
    assert [clock["time"] for clock in game["clocks"]] == [time, "none"]
    assert time in str(noted(notes, "heard"))
    arena("verify", out)
    arena("report", out, "--out", tmp_path / "site")
    assert "clocks scaled to speed" in (tmp_path / "site/index.html").read_text()

    with stores.reading(out) as store:
        event, identities = store.event, store.bots
    plain = {key: value for key, value in game.items() if key != "clock_factor"}
    for forged, facts, words in [
        (game | {"clock_factor": factor + (0.01 if factor < 1 else -0.01)}, event, "its clock of"),
        (game | {"clock_factor": 1e300}, event, "does not allow its clock_factor"),
        (game, event | {"reference_speed": None}, "does not allow its clock_factor"),
        (plain, event, "were not scaled"),
    ]:
        assert words in " ".join(against_event(forged, facts, identities))

    write_event(tmp_path, bots, **keys | {"reference_speed": None, "pairs": 2})
    assert "reference_speed was" in arena("run", tmp_path / "event.toml", status=2).stderr

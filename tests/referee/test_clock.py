import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.core.clock import GRACE, STALL, TICK, Clock, Stopwatch, TimeControl
from referee.core.game import Terms

S = 1_000_000


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("60", (60 * S, 0, 0, 0, False)),
        ("10+0.1", (10 * S, S // 10, 0, 0, False)),
        ("1:30 + 2", (90 * S, 2 * S, 0, 0, False)),
        ("40/60", (60 * S, 0, 0, 40, False)),
        ("40/60+1", (60 * S, S, 0, 40, False)),
        ("60D2", (60 * S, 0, 2 * S, 0, False)),
        ("0.5/move", (S // 2, 0, 0, 0, True)),
        ("None", (0, 0, 0, 0, False)),
    ],
)
def test_time_controls(text, fields):
    assert TimeControl.parse(text) == TimeControl(text, *fields)


@pytest.mark.parametrize(
    "text",
    ["", "0", "0+1", "-5", "1 0", "10s", "1e9", "nan", "0/60", "4/1/move", "1+1d1", "700000"],
)
def test_bad_time_controls(text):
    with pytest.raises(ValueError, match=r"time control|below|limit|0 moves"):
        TimeControl.parse(text)


@given(st.text("0123456789.:+/dmove ", max_size=14) | st.text())
def test_any_text_is_a_control_that_fits_the_protocol_or_an_error(text):
    try:
        clock = Clock(TimeControl.parse(text))
    except ValueError as error:
        assert repr(text.strip()[:40])[:-1] in str(error)
    else:
        assert 0 <= clock.budget // 1000 < 2**31


@pytest.mark.parametrize(
    ("text", "spent", "left", "budget", "moves_to_go"),
    [
        ("10", [3, 4], 3, 3, 0),
        ("10+2", [3, 4], 7, 7, 0),
        ("10+2", [10.02], 2, 2, 0),  # a clock without a grace owes nothing
        ("10", [10.02], 0, 0.001, 0),
        ("10d2", [1, 5], 7, 9, 0),
        ("2/10", [3], 7, 7, 1),
        ("2/10", [3, 4], 13, 13, 2),
        ("5/move", [1, 4], 5, 5, 1),
        ("none", [50], 0, 0, 0),
    ],
)
def test_clock_arithmetic(text, spent, left, budget, moves_to_go):
    clock = Clock(TimeControl.parse(text))
    for seconds in spent:
        clock.charge(round(seconds * S))
    assert (clock.left, clock.budget, clock.moves_to_go) == (left * S, budget * S, moves_to_go)


@pytest.mark.parametrize(
    ("text", "spent_ms", "left_ms", "debt_ms"),
    [
        ("1+0.1", [1023], 80, 0),
        ("1+0.005", [1023], 0, 15),
        ("1+0.005", [1023, 3, 3], 0, 5),
        ("1+0.005", [1023, 0, 0], 1, 0),
        ("1", [1003, 3, 3], 0, 0),
        ("1", [1023, 1], 0, 18),
        ("1d1", [2023, 500, 1013], 0, 27),
        ("2/1", [1023, 3], 980, 0),
        ("1/move", [1023, 1023], 1000, 0),
    ],
)
def test_an_overrun_beyond_the_grace_is_owed(text, spent_ms, left_ms, debt_ms):
    clock = Clock(TimeControl.parse(text), 3000)
    for spent in spent_ms:
        clock.charge(spent * 1000)
    assert (clock.left, clock.debt) == (left_ms * 1000, debt_ms * 1000)


@given(
    st.sampled_from(["0.05+0.0005", "0.01", "0.01d0.002", "3/0.01"]),
    st.integers(0, 100),
    st.lists(st.floats(0, 1)),
)
def test_whatever_is_owed_a_move_within_its_budget_is_in_time(text, margin_ms, shares):
    terms = Terms("", TimeControl.parse(text), margin_ms)
    clock = Clock(terms.time, GRACE)
    for share in shares:
        clock.charge(round(share * terms.allowance(clock)))
        assert terms.allowance(clock) >= max(clock.budget, min(GRACE, margin_ms * 1000))


def test_overlapping_waits_are_charged_as_the_longest():
    watch, now = Stopwatch(0), 0
    for ticks in (4, 1, 6):
        for _ in range(ticks):
            watch.look(now := now + TICK)
        watch.overlap(now)
    assert (watch.elapsed, watch.stall) == (6 * TICK, 0)


def test_a_stall_is_measured_and_not_charged():
    watch = Stopwatch(1000)
    for now in (6000, 13_000, 2_013_000, 2_014_000):
        watch.look(now)
    assert (watch.elapsed, watch.stall, watch.lag) == (13_000, 2 * S, 2000)


def test_a_hung_bot_runs_out_of_time_even_if_every_look_is_late():
    watch = Stopwatch(0)
    for look in range(1, 102):
        watch.look(look * 2 * STALL)
    assert watch.elapsed == 100 * TICK
    assert watch.elapsed + watch.stall == 202 * STALL


def test_an_answer_sent_ahead_earns_no_time():
    assert Stopwatch(1000).look(400) == 0

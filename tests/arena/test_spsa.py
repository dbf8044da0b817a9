"""The tuner's sums and its schedule, and the lines that say what to tune. No bot plays here."""

import random
import statistics

import pytest

from arena.errors import BadInput
from arena.formats import schedule_for
from arena.formats.plan import Plan
from arena.formats.schedule import Request
from arena.formats.tuning_lines import read_lines, what_to_tune
from arena.model.record import Result
from arena.reports.wording import PLAIN
from arena.stats.spsa import Tuned, Tuner
from benchmarks.tuning import CUSTOM, LANDSCAPES, simulate
from referee.core.params import Declared, declared_in
from referee.v1.referee_pb2 import Hello, Param

DECLARED = {
    "depth": Declared("3", (1, 9), True),
    "rate": Declared("0.5", (0, 2), False),
    "book": Declared("", None, False),
}


def tuned(*texts, declared=None, given=None, is_uci=False):
    return what_to_tune(read_lines(texts), declared or {}, given or {}, is_uci)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a=5,0,10", Tuned("a", 5, 0, 10, True, None, None, 0.5)),
        ("a = 5.0, 0, 10", Tuned("a", 5, 0, 10, False)),
        ("Value[1][2],-5,-10,0,0.4,0.0020", Tuned("Value[1][2]", -5, -10, 0, True, 0.4, 0.002)),
        ("a, int, 5.0, 0.0, 10.0, 0.4, 0.002", Tuned("a", 5, 0, 10, True, 0.4, 0.002, 0.5)),
        ("a, float, 5, 0, 10, 0.4, 2e-3", Tuned("a", 5, 0, 10, False, 0.4, 0.002)),
        (
            'Name;Start;Min;Max;C_end;R_end\r\n;;;\r\n# a note\r\n"a b";5;0;10;1;0.002;\r\n',
            Tuned("a b", 5, 0, 10, True, 1, 0.002),
        ),
        ("a\t5\t0\t10\t1\t0.002", Tuned("a", 5, 0, 10, True, 1, 0.002)),
    ],
)
def test_lines_are_read_as_pasted(text, expected):
    assert tuned(text) == [expected]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a=1,2", "write NAME, "),
        ("=1,0,2", "write NAME, "),
        ("a=5,10,0", "MIN must be below"),
        ("a=50,0,10", "start of 50 is not from 0 to 10"),
        ("a=nan,0,1", "'nan' is not a number"),
        ("a=1,0,1e99", "'1e99' is not a number"),
        ("a;5;0;10;0,5;0,002", "'0,5' is not a number"),
        ("a,5,0,10,1,0", "must be above 0"),
        ("a,int,1,0.5,2,1,1", "it is whole"),
        ("a=1,0,2\na=1,0,3", "a is given twice"),
        ("\n".join(f"p{n}" for n in range(1001)), "over the limit of 1,000"),
    ],
)
def test_bad_lines_are_refused(text, words):
    with pytest.raises(ValueError, match=words):
        read_lines([text])


def test_what_the_bot_declares_completes_the_lines():
    depth, rate = Tuned("depth", 3, 1, 9, True, least_c=0.5), Tuned("rate", 0.5, 0, 2, False)
    assert tuned(declared=DECLARED) == [depth, rate]
    assert tuned(declared=DECLARED, given={"depth": "4"}) == [rate]
    assert tuned("depth", declared=DECLARED, given={"depth": "4"}) == [depth._replace(start=4)]
    assert tuned("rate=1", declared=DECLARED) == [rate._replace(start=1)]
    assert tuned("depth=3.0,1.0,9.0", declared=DECLARED) == [depth]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dpeth=3,1,9", "did you mean 'depth'"),
        ("depth=3,1,20", "from 1 to 9 as depth, not '20'"),
        ("depth=2,1.5,4", "it is whole"),
        ("book", "declares no range for book"),
    ],
)
def test_a_line_must_suit_the_bot(text, words):
    with pytest.raises(BadInput, match=words):
        tuned(text, declared=DECLARED)


def test_an_engines_memory_and_threads_are_not_tuned_unasked():
    names = ("Hash", "Threads", "Move Overhead", "UCI_Elo", "SyzygyProbeDepth", "Margin")
    options = dict.fromkeys(names, Declared("2", (1, 9), True))
    assert [each.name for each in tuned(declared=options, is_uci=True)] == ["Margin"]
    assert [each.name for each in tuned("hash", declared=options, is_uci=True)] == ["Hash"]


def test_pasted_gains_follow_fishtests_formulas():
    total, theta, rng = 300, 190.0, random.Random(1)
    tuner = Tuner([Tuned("a", theta, 0, 200, False, 10, 0.05)], total, 1)
    for k in range(1, total + 1):
        c = 10 * (total / k) ** 0.101
        a = 0.05 * 10**2 * ((total / 10 + total) / (total / 10 + k)) ** 0.602
        (plus,), (minus,) = tuner.sides(k)
        sign, lead = 1 if plus > minus else -1, rng.randint(-2, 2)
        assert (plus, minus) == pytest.approx([min(theta + c * s, 200) for s in (sign, -sign)])
        tuner.add(k, lead)
        theta = min(theta + a / c * lead * sign, 200)
    assert tuner.values[0] == pytest.approx(theta)


def test_a_real_effect_that_the_games_missed_is_not_called_chance():
    tuning = simulate(LANDSCAPES["the same, twice as far"], 100, 1).result()
    assert "may have moved by chance" in PLAIN.without_effect(tuning)


def test_a_step_far_below_its_range_is_not_rounded_away():
    plan = Plan("tune", 1, ["bot"], 1, tuned=tuned("a, float, 0.77, 0, 1e4, 0.05, 0.002"))
    schedule = schedule_for(plan, [])
    job = schedule.take(Request({"bot"}))
    assert {dict(side)["a"] for side in job.params} == {"0.72", "0.82"}
    assert schedule.tuner.result().params == {"a": 0.77}


def test_whole_values_are_rounded_without_bias_and_always_differ():
    tuner = Tuner(tuned("a=2,0,4"), 2000, 1)
    tuner.add(1, 2)
    sides = [tuner.sides(number) for number in range(1000, 2000)]
    assert all(plus[0] != minus[0] and plus[0] % 1 == 0 for plus, minus in sides)
    middle = statistics.mean((plus[0] + minus[0]) / 2 for plus, minus in sides)
    assert middle == pytest.approx(tuner.values[0], abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize("name", [each for each in LANDSCAPES if "already" not in each])
def test_the_usual_gains_beat_the_custom(name):
    land = LANDSCAPES[name]
    runs = [simulate(land, 2000, seed) for seed in range(5)]
    lost = statistics.mean(land.loss(each.values) for each in runs)
    assert lost < land.loss(simulate(land, 2000, 0, CUSTOM).values) / 4
    assert lost < 3 or "steep" in name or "twice" in name
    seen = [each.effect_seen for run in runs for each in run.result().parameters[4:]]
    assert sum(seen) <= len(seen) / 5


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("format", ["tune", "selfplay"])
def test_any_order_of_voids_and_restarts_plays_each_game_once(format, seed):
    rng = random.Random(seed)
    field = ["a"] if format == "tune" else ["a", "b"]
    plan = Plan(format, seed, field, rng.randint(1, 15), tuned=tuned("x=5.0,0,10", "y=1,0,9"))
    schedule, stored, out = schedule_for(plan), [], []
    while not schedule.done:
        step = rng.random()
        if step < 0.5 and (job := schedule.take(Request(field))):
            out += filter(None, [job, schedule.take_mate(job) if step < 0.2 else None])
        elif step > 0.95:
            before, schedule, out = schedule, schedule_for(plan, stored), []
            assert schedule.remaining == before.remaining
            assert format != "tune" or schedule.tuner.result() == before.tuner.result()
        elif out and step > 0.85:
            schedule.put_back(out.pop(rng.randrange(len(out))))
        elif out:
            job = out.pop(rng.randrange(len(out)))
            assert all(job.params) == (format == "tune")
            outcome = rng.choice(["first", "second", "draw"])
            stored.append(Result(job.id, job.pair, *job.names, outcome, "rules"))
            schedule.add(stored[-1])
    assert len({each.id for each in stored}) == len(stored) == 2 * plan.pairs
    assert format != "tune" or schedule.tuner.pairs == plan.pairs


def test_fishtests_fractional_starts_and_lines_without_a_step():
    declared = declared_in(Hello(params=[Param(name=n, min=0, max=99, whole=True) for n in "ab"]))
    lines = read_lines(["a,17.62,0,40,2,0.002\nb,0,0,0,0,0.002"])
    (tuned,) = what_to_tune(lines, declared, {}, is_uci=True)
    assert (tuned.name, tuned.start, tuned.text(tuned.start)) == ("a", 17.62, "18")
    assert Tuner([tuned], 10, 1).result().parameters[0].start == 18

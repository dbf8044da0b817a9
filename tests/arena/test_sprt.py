"""The sequential test and a match's bookkeeping, without games."""

import json
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.model.job import pair_of
from arena.model.record import Result
from arena.stats.match import Match, MatchTerms, forecast
from arena.stats.pentanomial import MODELS, Sprt, strength
from benchmarks.error_rates import trials
from tests.helpers import CASES, arena, arena_json


def cases(name):
    return json.loads((CASES / name).read_text())["cases"]


@pytest.mark.parametrize("case", cases("sprt.json"))
def test_the_llr_matches_fishtest(case):
    sprt = Sprt(case["elo0"], case["elo1"], model=case["model"])
    assert sprt.llr(case["pentanomial"]) == pytest.approx(case["llr"], abs=0.001)


@pytest.mark.parametrize("case", cases("match_elo.json"))
def test_the_elo_matches_fishtest(case):
    for key, value in strength(case["pentanomial"])._asdict().items():
        assert value == pytest.approx(case[key], abs=0.001)


@given(
    st.lists(st.sampled_from([0, 1, 7, 10**9]), min_size=5, max_size=5),
    st.integers(-200, 199),
    st.integers(1, 400),
    st.sampled_from(MODELS),
)
def test_any_counts_give_a_finite_llr_that_mirrors(counts, low, width, model):
    high = min(200, low + width)
    llr = Sprt(low, high, model=model).llr(counts)
    assert math.isfinite(llr)
    assert Sprt(-high, -low, model=model).llr(counts[::-1]) == pytest.approx(
        -llr, rel=1e-3, abs=0.01
    )


@pytest.mark.parametrize("draws", [0, 0.6])
def test_error_rates_and_the_forecast(draws):
    sprt = Sprt(0, 100)
    null, other = trials(sprt, 0, draws, 300), trials(sprt, 100, draws, 300)
    most = 0.05 + 2 * math.sqrt(0.05 * 0.95 / 300)
    assert null.passed < most > 1 - other.passed
    assert null.mean_games == pytest.approx(forecast(sprt, [], draws)["elo0"], rel=0.5)


def games(number, winners, reason="rules", fingerprint=None):
    for job, winner in zip(pair_of(1, "new", "base", number), winners, strict=True):
        result = {job.first: "first", job.second: "second"}.get(winner, "draw")
        yield Result(job.id, job.pair, *job.names, result, reason, fingerprint or number)


def judged(results, sprt=Sprt(0, 100), max_faults=None):  # noqa: B008
    return Match(MatchTerms("new", "base", sprt, max_faults), 1, results)


def test_the_verdict_is_that_of_the_schedules_order():
    won = [game for number in range(1, 21) for game in games(number, ["new"] * 2)]
    lost = [game for number in range(21, 99) for game in games(number, ["base"] * 2)]
    assert not judged(lost + won[1:]).over
    shuffled = random.Random(1).sample(won + lost, len(won + lost))
    assert judged(shuffled).result().document() == judged(won).result().document()
    assert judged(shuffled).result().document()["verdict"] == "pass"
    assert judged(won).counts == [0, 0, 0, 0, 12]


def test_only_twenty_repeats_in_a_row_end_a_test():
    marks = [*[1] * 20, 2, *[1] * 20]
    results = [
        g for n, mark in enumerate(marks, 1) for g in games(n, ["new", None], fingerprint=mark)
    ]
    assert not judged(results[:-2]).over
    document = judged(results).result().document()
    assert (document["verdict"], document["stopped_by"]) == ("inconclusive", "repeats")
    assert (document["pentanomial"], document["repeated"], document["games"]) == (
        [0, 0, 0, 2, 0],
        39,
        4,
    )


def test_faults_fail_the_new_bot_however_well_it_scores():
    results = [game for number in range(2, 40) for game in games(number, ["new"] * 2)]
    results += games(1, ["base", "new"], reason="time")
    assert judged(results, max_faults=1).result().document()["verdict"] == "pass"
    document = judged(results, max_faults=0).result().document()
    assert (document["verdict"], document["faults"]) == ("fail", {"new": 1, "base": 1})


@pytest.mark.slow
def test_the_command():
    document = arena_json("sprt", "310,820,1490,905,375", "--sprt", "0,5", "--model", "normalized")
    assert (document["verdict"], document["games"]) == ("pass", 7800)
    assert document["llr"] == pytest.approx(3.2824, abs=0.001)
    assert (
        arena_json("sprt", "310,820,1490,905,375", "--sprt", "0,5", "--alpha", "0.001")["verdict"]
        == "inconclusive"
    )
    assert arena_json("sprt", "0,0,0,0,0")["verdict"] is None
    assert "25,596 games" in arena("sprt", "--sprt", "-5,0").stdout
    for words in (["1,2,3"], ["1,2,3,4,nan"], ["--sprt", "5,0"], ["--sprt", "0,nan"], []):
        assert arena("sprt", *words, status=2).stderr.startswith("error: ")

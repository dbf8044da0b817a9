"""The sequential test and a match's bookkeeping, without games."""

import json
import math
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.model.job import pair_of
from arena.model.record import Result
from arena.reports import verdict
from arena.reports.wording import PLAIN
from arena.stats.match import Match, MatchTerms, forecast, from_counts
from arena.stats.pentanomial import MODELS, Sprt, strength
from benchmarks.coverage import match_coverage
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
    """Where pairs are few or alike, its interval is too narrow, and ours is wider."""
    found = strength(counts := case["pentanomial"])
    assert found.elo == pytest.approx(case["elo"], abs=0.001)
    if sum(counts) - max(counts) >= 30:
        assert found == pytest.approx([case[key] for key in found._fields], abs=0.001)
    else:
        assert found.elo_high - found.elo_low > case["elo_high"] - case["elo_low"]


@pytest.mark.parametrize("pairs", [1, 3, 10, 30])
def test_the_interval_holds_with_few_or_alike_pairs(pairs):
    assert min(match_coverage(pairs, runs=2000)) >= 0.93


@pytest.mark.parametrize("counts", [[0, 0, 0, 0, 50], [0, 0, 1, 0, 50], [5000, 0, 100, 0, 0]])
def test_a_lopsided_sample_does_not_shorten_the_forecast(counts):
    assert forecast(Sprt(0, 20), counts, 0)["elo0"] == pytest.approx(1600, rel=0.02)


def test_the_forecast_is_not_shorter_than_a_test_can_be():
    sprt = Sprt(0, 20)
    pairs = next(n for n in range(1, 99) if sprt.llr([0, 0, n, 0, 0]) < sprt.lower)
    assert forecast(sprt, [0, 0, 5000, 0, 0], 0)["elo0"] == pytest.approx(2 * pairs, rel=0.05)


def test_the_forecast_takes_the_draws_from_the_counts():
    drawn = [40, 240, 440, 240, 40]  # as 60% of draws make them
    expected = forecast(Sprt(0, 20), [0] * 5, 0.6)
    assert forecast(Sprt(0, 20), drawn, 0) == pytest.approx(expected, rel=0.01)


@given(st.lists(st.sampled_from([0, 1, 7, 10**4, 10**9]), min_size=5, max_size=5))
def test_no_report_has_minus_zero_or_the_end_of_the_scale(counts):
    result = from_counts(counts, Sprt(-0.0, 20))
    said = " ".join([*verdict.lines(result), PLAIN.match_so_far(result)])
    assert not re.search(r"-0(\.0+)?(?![.\d])|1199\.8|1200", said)
    assert result.elo_low <= result.elo <= result.elo_high


def test_json_marks_the_end_of_the_scale():
    sweeps = ([0, 0, 0, 0, 40], [40, 0, 0, 0, 0], [10, 0, 20, 0, 10])
    bounds = [from_counts(counts, None).document()["bound"] for counts in sweeps]
    assert bounds == ["lower", "upper", None]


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

import json
import random
from itertools import combinations, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from arena.model.record import Result
from arena.standings.compute import standings
from arena.stats.one_thread import one_thread
from arena.stats.tally import Tally
from benchmarks.coverage import LEAGUES, League, coverage
from benchmarks.ladder import Field, claims_of, simulate
from tests.helpers import CASES

REFERENCE = json.loads((CASES / "ratings.json").read_text())["cases"]


def pairs(a, b, outcomes, fingerprint=None):
    """Each outcome is `a`'s two games of a pair, such as "WD"."""
    for number, (one, two) in enumerate(outcomes):
        pair = f"{a}{b}{number}"
        as_first = {"W": "first", "D": "draw", "L": "second"}[one]
        as_second = {"W": "second", "D": "draw", "L": "first"}[two]
        yield Result(f"{pair}a", pair, a, b, as_first, "rules", fingerprint)
        yield Result(f"{pair}b", pair, b, a, as_second, "rules", fingerprint)


def rated(*results, names=(), **options):
    document = standings(
        Tally(names, [each for group in results for each in group]), **options
    ).document()
    json.dumps(document, allow_nan=False)
    return document, {row["name"]: row for row in document["standings"]}


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: case["name"])
@pytest.mark.parametrize(("model", "within"), [("no_advantage", 0.01), ("fitted_advantage", 0.5)])
def test_the_fit_matches_ordo(case, model, within):
    results = [
        Result("", f"{n}{key}{i}", row["first"], row["second"], result, "rules")
        for n, row in enumerate(case["pairings"])
        for key, result in {"first_wins": "first", "draws": "draw", "second_wins": "second"}.items()
        for i in range(row[key])
    ]
    document, rows = rated(results, prior=0, advantage=model == "fitted_advantage")
    elo = {name: row["elo"] for name, row in rows.items()}
    assert elo == pytest.approx(case[model]["ratings"], abs=within)
    assert document["first_move_advantage"] == pytest.approx(
        case[model]["first_move_advantage"], abs=within
    )
    assert list(elo) == sorted(elo, key=elo.get, reverse=True)


@pytest.mark.parametrize("league", ["60% draws", "lopsided openings", "four bots, 3 pairs"])
@pytest.mark.slow
def test_intervals_cover_the_truth(league):
    assert 0.93 <= coverage(LEAGUES[league], runs=600)["ratings"] <= 0.97


def test_gaps_likelihoods_and_places_hold():
    claims = coverage(LEAGUES["four bots, 3 pairs"], runs=250)
    assert 0.93 <= claims["gaps"] <= 0.97
    assert min(claims["signs"], claims["places"], claims["leader"]) >= 0.95


def test_one_of_two_equal_bots_looks_stronger_as_often_as_the_likelihood_says():
    assert 0.93 <= coverage(League(6, 4, spread=0), runs=200)["signs"] <= 0.97


@pytest.mark.parametrize(
    ("format", "deviation", "games"),
    [("swiss", 50, None), ("swiss", 400, None), ("knockout", 400, None), ("ladder", 600, 174)],
)
@pytest.mark.slow
def test_intervals_hold_where_results_decide_the_pairing(format, deviation, games):
    claims = claims_of(format, Field(deviation, 1), range(1000, 1150), games)
    assert 0.93 <= claims["ratings"] <= 0.97
    assert min(claims["gaps"], claims["signs"], claims["places"]) >= 0.93


@pytest.mark.parametrize(("bots", "pairs"), [(30, 1), (8, 2)])
@pytest.mark.slow
def test_swiss_intervals_hold_in_a_field_of_two_distant_classes(bots, pairs):
    claims = claims_of("swiss", Field(50, pairs, bots=bots, split=700), range(1000, 1150))
    assert min(claims["ratings"], claims["gaps"]) >= 0.92


def test_doubt_about_classes_widens_intervals_and_moves_no_rating(monkeypatch):
    tally = Tally(results=simulated("swiss", **{f"bot{number}": 700 for number in range(8)}))
    wide = standings(tally, "field")
    monkeypatch.setattr("arena.stats.field_prior._doubt_of_classes", lambda *_: 0)
    for row, narrow in zip(wide, standings(tally, "field"), strict=True):
        assert row.elo_low <= narrow.elo_low < row.elo == narrow.elo
    assert wide.rows != standings(tally, "field").rows


def test_a_fit_keeps_to_one_thread_and_leaves_the_programs_setting():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        with one_thread():
            assert 1 in threads()
        assert threads() == {2}


def simulated(format, bots=16, seed=1, **strengths):
    field, rng = Field(50, 2, bots=bots), random.Random(seed)
    return list(simulate(format, field.strengths(rng) | strengths, field, rng))


def test_the_field_does_not_hold_back_a_bot_that_is_far_from_it():
    events = (simulated("swiss", seed=seed, bot0=400) for seed in range(20))
    rows = [rated(results, prior="field")[1]["bot0"] for results in events]
    assert sum(row["elo_high"] > 400 * 15 / 16 for row in rows) >= 18


def test_anchors_in_a_fit_to_the_field():
    results = simulated("swiss")
    free = standings(Tally(results=results), "field")
    _, one = rated(results, prior="field", anchors={"bot3": 1500})
    for name, row in one.items():
        gap = free.gap(name, "bot3")
        assert (row["elo"], row["elo_low"]) == pytest.approx(
            (1500 + gap.gap, 1500 + gap.gap_low), abs=0.01
        )
    _, two = rated(results, prior="field", anchors={"bot3": 1500, "bot4": 1600})
    assert [two["bot4"][key] for key in ("elo", "elo_low", "elo_high")] == [1600] * 3
    assert two["bot3"]["elo"] == 1500
    assert (
        one["bot5"]["elo_high"] - one["bot5"]["elo"] > two["bot5"]["elo_high"] - two["bot5"]["elo"]
    )


@pytest.mark.parametrize("outcome", ["WW", "DD", "WL"])
def test_the_fit_to_the_field_takes_many_alike_games(outcome):
    chain = [pairs(a, b, [outcome] * 300) for a, b in ("ab", "bc", "cd", "de")]
    document, rows = rated(*chain, prior="field")
    assert all(
        -9999 < row["elo_low"] < row["elo"] < row["elo_high"] < 9999 for row in rows.values()
    )
    assert (document["standings"][0]["gap"] > 500) == (outcome == "WW")


def test_a_long_run_of_wins_leaves_the_field_in_doubt():
    _, rows = rated(
        *(pairs(a, b, ["WW"] * 1000) for a, b in combinations("abcd", 2)), prior="field"
    )
    assert all(row["elo_high"] - row["elo"] > 200 for row in rows.values())


@pytest.mark.parametrize(
    ("format", "prior"), [("swiss", "field"), ("knockout", "field"), ("round-robin", 1)]
)
def test_the_pairings_decide_the_prior(format, prior):
    for seed in range(5):
        tally = Tally(results=simulated(format, seed=seed))
        assert standings(tally, None) == standings(tally, prior)


def test_a_ladder_on_which_all_have_met_is_fitted_to_the_field():
    field, rng = Field(300, 1, bots=8), random.Random(1)
    truth = field.strengths(rng)
    results = [*islice(simulate("ladder", truth, field, rng), 400)]
    results += simulate("round-robin", truth, field, rng, seed=2)
    assert standings(Tally(results=results), None).prior == "field"


@pytest.mark.parametrize("met", ["ab ac ad", "ac ad ae bc bd be", "ab ac bc de df ef", "ab"])
def test_gauntlets_and_separate_round_robins_take_the_plain_prior(met):
    results = [game for a, b in met.split() for game in pairs(a, b, ["WD", "LW"])]
    assert standings(Tally(results=results), None).prior == 1


@pytest.mark.parametrize(("versions", "reach"), [(4, 1), (6, 1), (12, 1), (12, 2), (20, 3)])
def test_a_chain_of_versions_takes_the_plain_prior(versions, reach):
    results = [
        game
        for old, new in combinations(range(versions), 2)
        if new - old <= reach
        for game in pairs(f"v{new}", f"v{old}", ["WW", "WL", "WL", "DW"])
    ]
    assert standings(Tally(results=results), None).prior == 1


def test_a_game_against_itself_is_not_rated():
    games = list(pairs("a", "b", ["WD", "LW"]))
    document, rows = rated(games, pairs("a", "a", ["WW"] * 5))
    assert (document["games"], rows) == (14, rated(games)[1])


@pytest.mark.parametrize("prior", [0, 1])
def test_a_sweep_is_a_finite_and_labelled_bound(prior):
    document, rows = rated(pairs("a", "b", ["WW"] * 10), prior=prior)
    assert (rows["a"]["bound"], rows["b"]["bound"]) == ("lower", "upper")
    # 20 wins in 20 games put the exact lower limit at 83.2%, a gap of 278 Elo.
    assert 0 < rows["a"]["elo_low"] - rows["b"]["elo_high"] < 278
    assert "a won every rated game" in document["warnings"][0]
    assert any("default prior" in warning for warning in document["warnings"]) == (prior == 0)


def test_two_won_pairs_prove_nothing():
    assert rated(pairs("a", "b", ["WW"] * 2))[1]["a"]["elo_low"] < 0


@pytest.mark.parametrize(("outcome", "words"), [("DD", "was drawn"), ("WL", "by the first player")])
def test_games_that_tell_nothing_still_leave_an_interval(outcome, words):
    document, rows = rated(pairs("a", "b", [outcome] * 10))
    assert rows["a"]["elo"] == 0
    assert rows["a"]["elo_high"] > 15
    assert words in document["warnings"][0]


def test_no_games_and_groups_that_never_met():
    document, rows = rated(names="ab")
    assert (document["games"], rows["a"]["elo"]) == (0, None)
    assert document["warnings"] == ["No games have been played yet."]
    document, rows = rated(pairs("a", "b", ["WD", "LW"]), pairs("c", "d", ["WW", "DL"]))
    assert "2 groups never met" in document["warnings"][0]
    assert rows["a"]["elo"] == -rows["b"]["elo"] > 0


def test_repeated_pairs_score_points_but_change_no_rating():
    _, once = rated(pairs("a", "b", ["WD"], fingerprint=1))
    document, often = rated(pairs("a", "b", ["WD"] * 50, fingerprint=1))
    assert (document["repeated"], often["a"]["points"]) == (49, 75)
    for key in ("elo", "elo_low", "elo_high"):
        assert often["a"][key] == once["a"][key]


def test_an_absent_game_scores_points_but_is_not_rated():
    absent = [Result("x", "x", "a", "c", "first", "absent")]
    _, before = rated(pairs("a", "b", ["WL", "DL"]))
    _, after = rated(pairs("a", "b", ["WL", "DL"]), absent)
    assert (after["a"]["elo"], after["a"]["points"]) == (before["a"]["elo"], 2.5)
    assert (after["c"]["elo"], after["c"]["forfeits"]) == (None, {"absent": 1})


OUTCOMES = st.lists(st.text("WDL", min_size=2, max_size=2), max_size=6)


@given(st.tuples(*[OUTCOMES] * 4), st.sampled_from([0, 1, "field"]), st.integers(0, 3))
def test_any_results_give_finite_numbers_whatever_their_order(outcomes, prior, cut):
    met = zip(("ab", "bc", "cd", "ac"), outcomes, strict=True)
    results = [game for (a, b), each in met for game in pairs(a, b, each)][cut:]
    document, rows = rated(results, prior=prior)
    random.Random(1).shuffle(results)
    assert rated(results, prior=prior)[0] == document
    assert all(row["elo_low"] < row["elo"] < row["elo_high"] for row in rows.values())
    assert sum(row["elo"] for row in rows.values()) == pytest.approx(0, abs=0.01)


def test_an_anchor_that_lost_every_game_bounds_nobody():
    games = [("a", "b"), ("a", "zero"), ("b", "zero")]
    tally = Tally(results=[Result("", "", *names, "first", "rules") for names in games])
    assert (
        "The anchor zero lost every rated game: measured from it, "
        "the others' true ratings may be any amount higher."
    ) in standings(tally, anchors={"zero": 0}).warnings

"""The test of a level, and how a ladder leads versions through the levels, without processes."""

import random
from collections import Counter

import pytest

from arena.formats import schedule_for
from arena.formats.plan import Plan
from arena.formats.schedule import Request
from arena.stats.level_test import CLEAR_SCORE, LUCKY_PASS, UNLUCKY_FAIL, LevelTest
from benchmarks.levels import outcome_of, pair_odds
from tests.leagues import result_of

HOUSE = {"easy": 1, "fair": 2, "hard": 3, "filler": None}
STRENGTH = {"easy": 0, "fair": 1000, "hard": 2000, "filler": 500}


@pytest.mark.slow
@pytest.mark.parametrize(
    "odds",
    [pair_odds(0.5), {0.5: 0.2, 1: 0.6, 1.5: 0.2}, {0: 0.5, 2: 0.5}, {0: 0.2, 1: 0.6, 2: 0.2}],
    ids=["plain", "drawn", "alike in a pair", "a lopsided opening"],
)
def test_no_number_of_uploads_buys_an_equal_bot_a_pass(odds):
    chances = [outcome_of(attempt, odds).passes for attempt in (1, 2)]
    assert all(0 < chance <= LUCKY_PASS / (n * (n + 1)) for n, chance in enumerate(chances, 1))
    assert sum(1 / LevelTest(attempt).bar for attempt in range(1, 10_000)) < LUCKY_PASS


@pytest.mark.parametrize("attempt", [1, pytest.param(50, marks=pytest.mark.slow)])
def test_a_clearly_stronger_bot_passes_at_any_attempt(attempt):
    assert outcome_of(attempt, pair_odds(CLEAR_SCORE)).passes > 1 - UNLUCKY_FAIL


def test_repeated_pairs_prove_nothing():
    test = LevelTest(1)
    for _ in range(1000):
        test.add(2, is_repeat=True)
    assert (test.verdict, test.pairs) == ("failed", test.most_pairs)


def play(ladder, strengths, played, rng, enough=2):
    """Until the ladder rests."""
    while job := ladder.take(Request(strengths, enough_games=enough)):
        gap = strengths[job.first] - strengths[job.second]
        winner = job.names[rng.random() > 1 / (1 + 10 ** (-gap / 400))]
        played.append(result_of(job, winner))
        ladder.add(played[-1])


def new_ladder(played=(), house=HOUSE):
    return schedule_for(Plan("ladder", 1, list(HOUSE), 1, house=house), played)


def verdicts(ladder, bot):
    return {r.level: r.verdict for r in ladder.summary(str, {})["levels"] if r.bot == bot}


def test_each_version_climbs_until_a_level_is_out_of_reach():
    ladder, played = new_ladder(), []
    bots = STRENGTH | {"Weak v1": -1000, "Middling v1": 500, "Strong v1": 3000}
    play(ladder, bots, played, random.Random(1))
    assert verdicts(ladder, "Strong v1") == {1: "passed", 2: "passed", 3: "passed"}
    assert [*verdicts(ladder, "Middling v1").values()][:2] == ["passed", "failed"]
    assert verdicts(ladder, "Weak v1")[1] == "failed"
    met = Counter(frozenset((each.first, each.second)) for each in played)
    assert max(met[frozenset((bot, "hard"))] for bot in ("Weak v1", "Middling v1")) <= 2
    assert {each.bot for each in ladder.summary(str, {})["levels"]}.isdisjoint(HOUSE)
    assert new_ladder(played).summary(str, {}) == ladder.summary(str, {})


def test_a_near_miss_does_not_hide_the_next_level():
    ladder = new_ladder()
    play(ladder, STRENGTH | {"fair": -1000, "Ants v1": -20}, [], random.Random(3))
    assert [*verdicts(ladder, "Ants v1").values()][:2] == ["failed", "passed"]


def test_attempts_are_counted_for_the_entrant_across_versions_of_both_bots():
    ladder, rng = new_ladder(house=HOUSE | {"easy v2": 1}), random.Random(1)
    for bots in (("easy", "Ants v1"), ("easy", "Ants v2"), ("easy v2", "Ants v2", "Bees v1")):
        play(ladder, dict.fromkeys(bots, -1000) | {bots[0]: 0}, [], rng)
    assert [(r.bot, r.opponent, r.attempt) for r in ladder.summary(str, {})["levels"]] == [
        ("Ants v1", "easy", 1),
        ("Ants v2", "easy", 2),
        ("Ants v2", "easy v2", 3),
        ("Bees v1", "easy v2", 1),
    ]


@pytest.mark.parametrize("share", [1, 0.3])
def test_a_level_that_forfeits_gives_no_pass_and_hides_no_other(share):
    ladder, rng = new_ladder(), random.Random(1)
    while job := ladder.take(Request(["easy", "fair", "Ants v1"], enough_games=2)):
        if "easy" in job.names and "Ants v1" in job.names:
            is_forfeit = rng.random() < share
            result = result_of(job, "Ants v1" if is_forfeit or job.first != "easy" else "easy")
            ladder.add(result._replace(reason="disconnect" if is_forfeit else "rules"))
        else:
            ladder.add(result_of(job, "Ants v1" if "Ants v1" in job.names else None))
    assert verdicts(ladder, "Ants v1")[1] in (["void"] if share == 1 else ["void", "failed"])
    assert verdicts(ladder, "Ants v1")[2] == "passed"


def test_levels_leave_pairs_for_the_ratings():
    ladder, jobs = new_ladder(), []
    bots = [*HOUSE, *(f"Team {number} v1" for number in range(40))]
    while len(jobs) < 80:
        jobs.append(ladder.take(Request(bots)))
    assert 16 <= sum("easy" not in job.names for job in jobs) <= 20
